package layer

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/reftype"
)

// Row is one period of a baseline or tenant code, as it is stored and held in
// memory. Rows in a cache are shared and never change.
type Row struct {
	// What resolving a code reads comes first, to share cache lines.
	Code       string
	Parent     string
	Labels     []reftype.Label // by locale
	Metadata   reftype.JSON
	From, To   Instant
	Deprecated Instant // never while it is not
	SortOrder  int32
	Heading    bool
	// InheritsOrder says that an override has no sort order of its own. SortOrder is
	// then what its baseline code had when it was written.
	InheritsOrder bool
	// WholeLabels marks an override from the first release, where a label without
	// a description hides the baseline's description.
	WholeLabels bool
	ID          uuid.UUID

	Provenance    reftype.Provenance
	Origin        uuid.UUID // the import that created a baseline row; the row that a tenant's overrides
	Successor     uuid.UUID
	SuccessorCode string
	Created       Instant
	Updated       Instant
	Version       int64

	merged *atomic.Pointer[mergedMetadata] // on a cached override that has metadata
}

// BlankRow is a code with nothing said about it.
func BlankRow(code string) Row {
	return Row{Code: code, Metadata: EmptyObject, From: Earliest, To: Never, Deprecated: Never, Created: Earliest, Updated: Earliest}
}

// IsDeprecated reports whether the row has been deprecated, at whatever time.
func (r *Row) IsDeprecated() bool { return r.Deprecated != Never }

// IsOverride tells a tenant's overrides from its extensions.
func (r *Row) IsOverride() bool { return r.Origin != uuid.Nil }

// Overlaps reports whether the row's window shares an instant with [from, to).
func (r *Row) Overlaps(from, to Instant) bool { return r.From < to && from < r.To }

// Detached is a copy that keeps no table alive: a table's index holds its rows' labels.
func (r *Row) Detached() *Row {
	own := *r
	own.Labels = slices.Clone(r.Labels)
	return &own
}

// Restore lifts the deprecation and clears the successor.
func (r *Row) Restore() {
	r.Deprecated = Never
	r.Successor = uuid.Nil
	r.SuccessorCode = ""
}

// stateAt says why the row is not in force at t, or nothing if it is.
func (r *Row) stateAt(t Instant) reftype.Reason {
	switch {
	case t >= r.Deprecated:
		return reftype.ReasonDeprecated
	case t < r.From:
		return reftype.ReasonNotYetValid
	case t >= r.To:
		return reftype.ReasonExpired
	}
	return ""
}

// LabelIn returns the label in exactly that locale, or nil.
func (r *Row) LabelIn(locale string) *reftype.Label {
	for i := range r.Labels {
		if r.Labels[i].Locale == locale {
			return &r.Labels[i]
		}
	}
	return nil
}

// Differences has one bit for each attribute in which two rows differ.
func Differences(a, b *Row) (bits uint) {
	for bit, differs := range [...]bool{
		a.Parent != b.Parent,
		!slices.Equal(a.Labels, b.Labels) || a.hidesDescriptions() != b.hidesDescriptions(),
		a.Metadata != b.Metadata,
		a.SortOrder != b.SortOrder || a.InheritsOrder != b.InheritsOrder,
		a.From != b.From,
		a.To != b.To,
		a.IsDeprecated() != b.IsDeprecated(),
		a.Successor != b.Successor,
		a.Heading != b.Heading,
	} {
		if differs {
			bits |= 1 << bit
		}
	}
	return bits
}

// SameValue reports whether two rows give the same answers.
func SameValue(a, b *Row) bool { return Differences(a, b) == 0 && a.Deprecated == b.Deprecated }

func (r *Row) period(setID uuid.UUID) reftype.Period {
	return reftype.Period{
		ID: r.ID, ValueSetID: setID, Code: r.Code, Parent: r.Parent, Labels: slices.Clone(r.Labels),
		SortOrder: r.SortOrder, InheritsSortOrder: r.InheritsOrder, Metadata: r.Metadata, Heading: r.Heading,
		ValidFrom: r.From.Time(), ValidTo: r.To.Time(), DeprecatedAt: r.Deprecated.Time(),
		Version: r.Version, CreatedAt: r.Created.Time(), UpdatedAt: r.Updated.Time(),
	}
}

// AsCode returns a baseline row in its public form.
func (r *Row) AsCode(setID uuid.UUID) reftype.Code {
	return reftype.Code{
		Period: r.period(setID), SupersededByCodeID: r.Successor, SupersededBy: r.SuccessorCode,
		Provenance: r.Provenance, ManagedByDescriptor: r.Provenance == reftype.ProvenanceModule, ImportBatchID: r.Origin,
	}
}

// AsTenantCode returns a tenant's row in its public form.
func (r *Row) AsTenantCode(set reftype.ValueSet, tenant string) reftype.TenantCode {
	return reftype.TenantCode{Period: r.period(set.ID), TenantID: tenant, ValueSet: set.Key, BaseCodeID: r.Origin}
}

// Periods are the rows of one code, earliest first.
type Periods []Row

// Nearest returns the period that holds t, else the closest; nil if there is none.
func (p Periods) Nearest(t Instant) *Row {
	if len(p) == 0 {
		return nil
	}
	for i := range len(p) - 1 {
		if t < p[i].To || t < p[i+1].From && t-p[i].To < p[i+1].From-t {
			return &p[i]
		}
	}
	return &p[len(p)-1]
}

// Periods makes the rows of one code a [Layer].
func (p Periods) Periods(string) Periods { return p }

// All yields each period in place.
func (p Periods) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for i := range p {
			if !yield(&p[i]) {
				return
			}
		}
	}
}

// Index returns the place of the period with that id, or -1.
func (p Periods) Index(id uuid.UUID) int {
	for i := range p {
		if p[i].ID == id {
			return i
		}
	}
	return -1
}

// Find returns the period with that id, or nil.
func (p Periods) Find(id uuid.UUID) *Row {
	if i := p.Index(id); i >= 0 {
		return &p[i]
	}
	return nil
}

// Clash returns another period that overlaps r.
func (p Periods) Clash(r *Row) *Row {
	for i := range p {
		if p[i].ID != r.ID && p[i].Overlaps(r.From, r.To) {
			return &p[i]
		}
	}
	return nil
}

// Sort puts the earliest period first.
func (p Periods) Sort() {
	slices.SortFunc(p, func(a, b Row) int { return cmp.Compare(a.From, b.From) })
}

// GroupByCode gathers rows into the periods of each code.
func GroupByCode(rows []Row) map[string]Periods {
	groups := make(map[string]Periods, len(rows))
	for _, r := range rows {
		groups[r.Code] = append(groups[r.Code], r)
	}
	for _, group := range groups {
		group.Sort()
	}
	return groups
}

// Window words a row's window for a message.
func (r *Row) Window() reftype.Window { return reftype.Window{From: r.From.Time(), To: r.To.Time()} }

// TenantKind is "override" or "extension".
func (r *Row) TenantKind() string {
	if r.IsOverride() {
		return "override"
	}
	return "extension"
}

// NewID returns an id that sorts by the time of its making.
func NewID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

// Reference is a use of a baseline code, which keeps a rollback from deleting it.
type Reference struct {
	Code   string
	Period uuid.UUID // nil if any period of the code serves
}
