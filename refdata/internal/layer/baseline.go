package layer

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
)

// Baseline is one version of a value set: a table, and what differs from it.
// An edit therefore costs a copy of the differences, not of the set.
type Baseline struct {
	*Table
	*Edition
}

type Edition struct {
	Set          reftype.ValueSet // Version is 0 if there is no such set
	Zone         *time.Location
	recent       map[string]Periods // replaces the table's rows of a code; empty if it is gone
	filter       codeFilter         // of recent
	Schedule     Schedule
	revisionText atomic.Pointer[revisionText]
	LastPast     atomic.Pointer[Baseline] // the earlier version last asked for
}

// maxRecent bounds the codes that every list and search has to treat one by one.
const maxRecent = 256

var NoBaseline = Baseline{newTable(nil), &Edition{Zone: time.UTC}}

func NewBaseline(set reftype.ValueSet, rows []Row) (Baseline, error) {
	return Baseline{newTable(rows), NoBaseline.Edition}.With(set, nil)
}

func (b Baseline) Exists() bool { return b.Set.Version > 0 }

// With returns the version in which the changed codes have the given periods.
func (b Baseline) With(set reftype.ValueSet, changed map[string]Periods) (Baseline, error) {
	zone, err := LoadZone(set.TimeZone)
	if err != nil {
		return Baseline{}, err
	}
	next := Baseline{b.Table, &Edition{Set: set, Zone: zone, recent: make(map[string]Periods, len(b.recent)+len(changed))}}
	maps.Copy(next.recent, b.recent)
	maps.Copy(next.recent, changed)
	if len(next.recent) > maxRecent {
		rows := make([]Row, 0, set.Size)
		for r := range next.All() {
			rows = append(rows, *r)
		}
		next.Table, next.recent = newTable(rows), nil
	}
	next.filter = filterOf(next.recent)
	bounds := maps.Clone(next.bounds)
	next.adjust(func(r *Row, delta int) { r.countBounds(bounds, delta) })
	next.Schedule = newSchedule(set.UpdatedAt, bounds)
	return next, nil
}

// adjust turns a count over the table into one over this version.
func (b Baseline) adjust(count func(r *Row, delta int)) {
	for code, current := range b.recent {
		for i, replaced := 0, b.inTable(code); i < len(replaced); i++ {
			count(&replaced[i], -1)
		}
		for i := range current {
			count(&current[i], 1)
		}
	}
}

func (b Baseline) Periods(code string) Periods { return b.find(code, HashOf(code)) }

func (b Baseline) find(code string, hash uint64) Periods {
	if b.filter.mayHave(hash) {
		if p, ok := b.recent[code]; ok {
			return p
		}
	}
	return b.byCode.find(b.Rows, code, hash)
}

// All yields every row, by code and then time.
func (b Baseline) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		recent := slices.Sorted(maps.Keys(b.recent))
		yieldRecent := func(due func(code string) bool) bool {
			for ; len(recent) > 0 && due(recent[0]); recent = recent[1:] {
				for i, p := 0, b.recent[recent[0]]; i < len(p); i++ {
					if !yield(&p[i]) {
						return false
					}
				}
			}
			return true
		}
		for i := range b.Rows {
			r := &b.Rows[i]
			if !yieldRecent(func(code string) bool { return code < r.Code }) {
				return
			}
			if (len(recent) == 0 || recent[0] != r.Code) && !yield(r) {
				return
			}
		}
		yieldRecent(func(string) bool { return true })
	}
}

// Rewound returns an earlier version, given its rows that have since been superseded.
func (b Baseline) Rewound(set reftype.ValueSet, superseded []Row) (Baseline, error) {
	then := GroupByCode(superseded)
	for r := range b.All() {
		if _, listed := then[r.Code]; r.Version > set.Version && !listed {
			then[r.Code] = nil
		}
	}
	for code, group := range then {
		for _, r := range b.Periods(code) {
			if r.Version <= set.Version {
				group = append(group, *r.Detached())
			}
		}
		group.Sort()
		then[code] = group
	}
	return b.With(set, then)
}

func (b Baseline) Size() int { return b.weight + b.Edition.Size() }

func (e *Edition) Size() int { return 1024 + len(e.Set.ValidationSchema) + weightOf(e.recent) }
