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

// Edition is all of a Baseline that is not in its table.
type Edition struct {
	Set          reftype.ValueSet // Version is 0 if there is no such set
	Stamp        Stamp
	Zone         *time.Location
	recent       map[string]Periods // replaces the table's rows of a code; empty if it is gone
	filter       codeFilter         // of recent
	recentValues thinIndex
	timeline     timeline
	revisionText atomic.Pointer[revisionText]
}

// maxRecent bounds the codes that every list and search has to treat one by one.
const maxRecent = 256

// NoBaseline stands for a set that does not exist.
var NoBaseline = Baseline{Table: newTable(nil), Edition: &Edition{Zone: time.UTC}}

// NewBaseline takes ownership of rows.
func NewBaseline(set reftype.ValueSet, rows []Row) (Baseline, error) {
	return Baseline{Table: newTable(rows), Edition: NoBaseline.Edition}.With(set, nil)
}

// Exists is false for NoBaseline.
func (b Baseline) Exists() bool { return b.Set.Version > 0 }

// With returns the version in which the changed codes have the given periods.
func (b Baseline) With(set reftype.ValueSet, changed map[string]Periods) (Baseline, error) {
	zone, err := LoadZone(set.TimeZone)
	if err != nil {
		return Baseline{}, err
	}
	next := Baseline{Table: b.Table, Edition: &Edition{Set: set, Stamp: SetStamp(set), Zone: zone}}
	next.recent = make(map[string]Periods, len(b.recent)+len(changed))
	maps.Copy(next.recent, b.recent)
	maps.Copy(next.recent, changed)
	if len(next.recent) > maxRecent {
		rows := make([]Row, 0, set.Size)
		for r := range next.All() {
			rows = append(rows, *r)
		}
		next.Table = newTable(rows)
		next.recent = nil
	}
	next.filter = filterOf(next.recent)
	deltas := changeCounts{}
	next.adjust(deltas.add)
	deltas.addInstant(InstantOf(set.DeprecatedAt), 1)
	next.timeline = next.changesInOrder.edited(next.changes, deltas)
	return next, nil
}

// adjust turns a count over the table into one over this version.
func (b Baseline) adjust(count func(rows []Row, delta int)) {
	for code, current := range b.recent {
		count(b.inTable(code), -1)
		count(current, 1)
	}
}

// Periods returns the rows of a code.
func (b Baseline) Periods(code string) Periods { return b.find(code, HashOf(code)) }

func (b Baseline) find(code string, hash uint64) Periods {
	if b.filter.mayHave(filterBitOf(hash)) {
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
		_, listed := then[r.Code]
		if r.Version > set.Version && !listed {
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

// Size estimates the bytes in memory.
func (b Baseline) Size() int { return b.weight + b.Edition.Size() }

// Size estimates the bytes in memory.
func (e *Edition) Size() int {
	return 1024 + len(e.Set.ValidationSchema) + 8*len(e.timeline) + weightOf(e.recent)
}
