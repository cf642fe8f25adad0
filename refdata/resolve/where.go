package resolve

import (
	"context"
	"slices"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// condition finds the table's rows that have a value, from an index that is built on first use.
func (r *Resolver) condition(v *layer.View, attribute, value string) layer.Condition {
	c := layer.Condition{Attribute: attribute, Value: value}
	table := v.Table
	key := cache.DerivedKey{Kind: "attribute index", Table: table.ID, Name: attribute}
	index, built := cache.Kept[*layer.AttributeIndex](r.cache, key)
	if !built {
		// Callers can make up any number of attributes. Those cost neither a scan nor room.
		known := cache.Build(r.cache, cache.DerivedKey{Kind: "attributes", Table: table.ID}, table.Attributes)
		if !known[attribute] {
			if value == "" {
				c.Rows = table.Order()
			}
			return c
		}
		index = cache.Build(r.cache, key, func() (*layer.AttributeIndex, int) { return table.IndexAttribute(attribute) })
	}
	c.Rows = index.Rows(value)
	return c
}

// fewRows is the most that are worth sorting anew for each page.
const fewRows = 512

// A filter is a checked Where. The zero filter accepts every code.
type filter struct {
	rarest layer.Condition // the one that the fewest rows meet
	// narrow says that the codes that meet it are few, and come from candidates.
	narrow bool
	rest   []layer.Condition // what accepts has to check
}

// A scope is the part of a set that a list or a search goes through.
type scope struct {
	tenant, set string
	options     reftype.Options
	parent      string
	where       reftype.Where
}

func (r *Resolver) openScope(ctx context.Context, s scope) (*layer.View, filter, error) {
	v, err := r.cache.Open(ctx, s.tenant, s.set, s.options)
	if err != nil {
		return nil, filter{}, err
	}
	if err := requireCode(v, s.parent); err != nil {
		return nil, filter{}, err
	}
	f, err := r.filterOf(v, s.where)
	return v, f, err
}

func (r *Resolver) filterOf(v *layer.View, where reftype.Where) (f filter, err error) {
	if len(where) > limits.Conditions {
		return f, refuse.Invalid("where", "must name at most %d attributes", limits.Conditions)
	}
	first := true
	for attribute, value := range where {
		if err := checkAttribute("where", attribute); err != nil {
			return f, err
		}
		c := r.condition(v, attribute, value)
		if first || len(c.Rows) < len(f.rarest.Rows) {
			c, f.rarest = f.rarest, c
		}
		if !first {
			f.rest = append(f.rest, c)
		}
		first = false
	}
	f.narrow = f.rarest.Value != "" && len(f.rarest.Rows) <= fewRows
	if len(where) > 0 && !f.narrow {
		f.rest = append(f.rest, f.rarest)
	}
	return f, nil
}

func checkAttribute(field, attribute string) error {
	if attribute == "" {
		return refuse.Invalid(field, "must name an attribute")
	}
	if problem := refuse.TextProblem(attribute, limits.Attribute); problem != "" {
		return refuse.Invalid(field, "an attribute's name %s", problem)
	}
	return nil
}

// candidates returns the listed codes that meet the rarest condition of a narrow filter.
func (f filter) candidates(v *layer.View) []layer.Match {
	matches := v.AppendMeeting(make([]layer.Match, 0, len(f.rarest.Rows)), f.rarest)
	return slices.DeleteFunc(matches, func(m layer.Match) bool { return !v.Selects(m) })
}

func (f filter) accepts(m layer.Match) bool {
	for _, c := range f.rest {
		if !layer.HasValue(m.Metadata(), c.Attribute, c.Value) {
			return false
		}
	}
	return true
}
