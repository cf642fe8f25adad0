package refdata

import (
	"cmp"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/google/uuid"
)

// row is one period of a baseline or tenant code, as it is stored and held in
// memory. Rows in a cache are shared and never change.
type row struct {
	// What resolving a code reads comes first, to share cache lines.
	code       string
	parent     string
	labels     []Label // by locale
	metadata   JSON
	from, to   instant
	deprecated instant // never while it is not
	sortOrder  int32
	id         uuid.UUID

	provenance    Provenance
	origin        uuid.UUID // the import that created a baseline row; the row that a tenant's overrides
	successor     uuid.UUID
	successorCode string
	created       instant
	updated       instant
	version       int64

	blend *atomic.Pointer[blend] // on a cached override that has metadata
}

// blankRow is a code with nothing said about it.
func blankRow(code string) row {
	return row{code: code, metadata: emptyObject, from: earliest, to: never, deprecated: never, created: earliest, updated: earliest}
}

func (r *row) isDeprecated() bool { return r.deprecated != never }

// isOverride tells a tenant's overrides from its extensions.
func (r *row) isOverride() bool { return r.origin != uuid.Nil }

func (r *row) overlaps(from, to instant) bool { return r.from < to && from < r.to }

// detached is a copy that keeps no table alive: a table's index holds its rows' labels.
func (r *row) detached() *row {
	own := *r
	own.labels = slices.Clone(r.labels)
	return &own
}

func (r *row) restore() { r.deprecated, r.successor, r.successorCode = never, uuid.Nil, "" }

// stateAt says why the row is not in force at t, or nothing if it is.
func (r *row) stateAt(t instant) Reason {
	switch {
	case t >= r.deprecated:
		return ReasonDeprecated
	case t < r.from:
		return ReasonNotYetValid
	case t >= r.to:
		return ReasonExpired
	}
	return ""
}

func (r *row) labelIn(locale string) *Label {
	for i := range r.labels {
		if r.labels[i].Locale == locale {
			return &r.labels[i]
		}
	}
	return nil
}

// differences has one bit for each attribute in which two rows differ.
func differences(a, b *row) (bits uint) {
	for bit, differs := range [...]bool{
		a.parent != b.parent, !slices.Equal(a.labels, b.labels), a.metadata != b.metadata,
		a.sortOrder != b.sortOrder, a.from != b.from, a.to != b.to,
		a.isDeprecated() != b.isDeprecated(), a.successor != b.successor,
	} {
		if differs {
			bits |= 1 << bit
		}
	}
	return bits
}

func sameValue(a, b *row) bool { return differences(a, b) == 0 && a.deprecated == b.deprecated }

func (r *row) period(setID uuid.UUID) Period {
	return Period{
		ID: r.id, ValueSetID: setID, Code: r.code, Parent: r.parent, Labels: slices.Clone(r.labels),
		SortOrder: r.sortOrder, Metadata: r.metadata,
		ValidFrom: r.from.time(), ValidTo: r.to.time(), DeprecatedAt: r.deprecated.time(),
		Version: r.version, CreatedAt: r.created.time(), UpdatedAt: r.updated.time(),
	}
}

func (r *row) asCode(setID uuid.UUID) Code {
	return Code{
		Period: r.period(setID), SupersededByCodeID: r.successor, SupersededBy: r.successorCode,
		Provenance: r.provenance, ManagedByDescriptor: r.provenance == ProvenanceModule, ImportBatchID: r.origin,
	}
}

func (r *row) asTenantCode(set ValueSet, tenant string) TenantCode {
	return TenantCode{Period: r.period(set.ID), TenantID: tenant, ValueSet: set.Key, BaseCodeID: r.origin}
}

// periods are the rows of one code, earliest first.
type periods []row

// nearest returns the period that holds t, else the closest; nil if there is none.
func (p periods) nearest(t instant) *row {
	if len(p) == 0 {
		return nil
	}
	for i := range len(p) - 1 {
		if t < p[i].to || t < p[i+1].from && t-p[i].to < p[i+1].from-t {
			return &p[i]
		}
	}
	return &p[len(p)-1]
}

func (p periods) periods(string) periods { return p }

func (p periods) all() iter.Seq[*row] {
	return func(yield func(*row) bool) {
		for i := range p {
			if !yield(&p[i]) {
				return
			}
		}
	}
}

func (p periods) index(id uuid.UUID) int {
	for i := range p {
		if p[i].id == id {
			return i
		}
	}
	return -1
}

func (p periods) find(id uuid.UUID) *row {
	if i := p.index(id); i >= 0 {
		return &p[i]
	}
	return nil
}

// clash returns another period that overlaps r.
func (p periods) clash(r *row) *row {
	for i := range p {
		if p[i].id != r.id && p[i].overlaps(r.from, r.to) {
			return &p[i]
		}
	}
	return nil
}

func (p periods) sort() {
	slices.SortFunc(p, func(a, b row) int { return cmp.Compare(a.from, b.from) })
}

func groupByCode(rows []row) map[string]periods {
	groups := make(map[string]periods, len(rows))
	for _, r := range rows {
		groups[r.code] = append(groups[r.code], r)
	}
	for _, group := range groups {
		group.sort()
	}
	return groups
}

// window words a row's window for a message.
func (r *row) window() string {
	switch from, to := (Date{r.from, exact}), (Date{r.to, exact}); {
	case r.from == earliest && r.to == never:
		return "for all time"
	case r.from == earliest:
		return "until " + to.String()
	case r.to == never:
		return "from " + from.String()
	default:
		return "from " + from.String() + " to " + to.String()
	}
}
