package resolve

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// List returns the codes that the tenant sees, within its selection.
func (r *Resolver) List(ctx context.Context, tenantID, valueSet string, q reftype.ListQuery) (reftype.Page[reftype.ResolvedCode], error) {
	var none reftype.Page[reftype.ResolvedCode]
	order := cmp.Or(q.Sort, reftype.SortByOrder)
	if order != reftype.SortByOrder && order != reftype.SortByLabel {
		return none, refuse.Invalid("sort", "must be %s or %s", reftype.SortByOrder, reftype.SortByLabel)
	}
	if q.Roots && q.Parent != "" {
		return none, refuse.Invalid("parent", "cannot be given together with roots")
	}
	p, err := paging.Open(q.Paging, string(order), 0)
	if err != nil {
		return none, err
	}
	v, f, err := r.openScope(ctx, scope{tenant: tenantID, set: valueSet, options: q.Options, parent: q.Parent, where: q.Where})
	if err != nil {
		return none, err
	}
	byParent := q.Roots || q.Parent != ""
	keep := func(m layer.Match) bool { return (!byParent || m.Main().Parent == q.Parent) && f.accepts(m) }
	place := layer.PlaceByOrder
	if order == reftype.SortByLabel {
		place = placeByLabel(v)
	}
	var matches []layer.Match
	var next string
	switch {
	case f.narrow && order == reftype.SortByOrder && q.Paging == (reftype.Paging{}):
		// Without pages no code needs a place, which is a third of the work: see BenchmarkWhere.
		matches = slices.DeleteFunc(f.candidates(v), func(m layer.Match) bool { return !keep(m) })
		slices.SortFunc(matches, layer.CompareByOrder)
	case f.narrow:
		matches, next = layer.Take(p, layer.NoHits, hitsOf(f.candidates(v), place, keep))
	case order == reftype.SortByLabel:
		matches, next = v.Walk(r.labelOrder(v, place), place, keep, p)
	case byParent:
		matches, next = v.ByOrder(&q.Parent, p, keep)
	case len(q.Where) > 0:
		matches, next = v.Walk(f.rarest.Rows, place, keep, p)
	default:
		matches, next = v.ByOrder(nil, p, nil)
	}
	return reftype.Page[reftype.ResolvedCode]{Items: v.ResolveAll(matches), NextCursor: next}, nil
}

func hitsOf(matches []layer.Match, place func(layer.Match) paging.Position, keep func(layer.Match) bool) []layer.Hit {
	hits := make([]layer.Hit, 0, len(matches))
	for _, m := range matches {
		if keep(m) {
			hits = append(hits, layer.Hit{Match: m, At: place(m)})
		}
	}
	return hits
}

// requireCode refuses a code, if one is given, that the tenant has never had.
func requireCode(v *layer.View, code string) error {
	if code != "" && v.Match(code).State == reftype.ReasonUnknownCode {
		return refuse.UnknownCode(v.Set.Key, code)
	}
	return nil
}

// placeByLabel returns a function that one goroutine may use.
func placeByLabel(v *layer.View) func(layer.Match) paging.Position {
	collator := collate.New(language.Make(v.Chain.Tag))
	var keys collate.Buffer
	return func(m layer.Match) paging.Position {
		return paging.Position{Label: collator.KeyFromString(&keys, v.Label(m).Label), Code: m.Main().Code}
	}
}

// labelOrder returns the table's rows by label.
func (r *Resolver) labelOrder(v *layer.View, place func(layer.Match) paging.Position) []int32 {
	key := cache.DerivedKey{Kind: "label order", Table: v.ID, Name: v.Chain.Tag + " " + v.Set.DefaultLocale}
	return cache.Build(r.cache, key, func() ([]int32, int) {
		labels := make([][]byte, len(v.Rows))
		for i := range v.Rows {
			labels[i] = place(layer.Match{Base: &v.Rows[i]}).Label
		}
		index := layer.Indexes(len(v.Rows))
		slices.SortFunc(index, func(a, b int32) int { return cmp.Or(bytes.Compare(labels[a], labels[b]), cmp.Compare(a, b)) })
		return index, 4 * len(index)
	})
}
