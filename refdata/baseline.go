package refdata

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

// baseline is one version of a value set: a table, and what differs from it.
// An edit therefore costs a copy of the differences, not of the set.
type baseline struct {
	*table
	*edition
}

type edition struct {
	set      ValueSet // Version is 0 if there is no such set
	zone     *time.Location
	recent   map[string]periods // replaces the table's rows of a code; empty if it is gone
	filter   codeFilter         // of recent
	schedule schedule
	stamp    atomic.Pointer[stamp]
	lastPast atomic.Pointer[baseline] // the earlier version last asked for
}

// maxRecent bounds the codes that every list and search has to treat one by one.
const maxRecent = 256

var noBaseline = baseline{newTable(nil), &edition{zone: time.UTC}}

func newBaseline(set ValueSet, rows []row) (baseline, error) {
	return baseline{newTable(rows), noBaseline.edition}.with(set, nil)
}

func (b baseline) exists() bool { return b.set.Version > 0 }

// with returns the version in which the changed codes have the given periods.
func (b baseline) with(set ValueSet, changed map[string]periods) (baseline, error) {
	zone, err := loadZone(set.TimeZone)
	if err != nil {
		return baseline{}, err
	}
	next := baseline{b.table, &edition{set: set, zone: zone, recent: make(map[string]periods, len(b.recent)+len(changed))}}
	maps.Copy(next.recent, b.recent)
	maps.Copy(next.recent, changed)
	if len(next.recent) > maxRecent {
		rows := make([]row, 0, set.Size)
		for r := range next.all() {
			rows = append(rows, *r)
		}
		next.table, next.recent = newTable(rows), nil
	}
	next.filter = filterOf(next.recent)
	bounds := maps.Clone(next.bounds)
	next.adjust(func(r *row, delta int) { r.countBounds(bounds, delta) })
	next.schedule = newSchedule(set.UpdatedAt, bounds)
	return next, nil
}

// adjust turns a count over the table into one over this version.
func (b baseline) adjust(count func(r *row, delta int)) {
	for code, current := range b.recent {
		for i, replaced := 0, b.settled(code); i < len(replaced); i++ {
			count(&replaced[i], -1)
		}
		for i := range current {
			count(&current[i], 1)
		}
	}
}

func (b baseline) periods(code string) periods { return b.find(code, hashOf(code)) }

func (b baseline) find(code string, hash uint64) periods {
	if b.filter.mayHave(hash) {
		if p, ok := b.recent[code]; ok {
			return p
		}
	}
	return b.byCode.find(b.rows, code, hash)
}

// all yields every row, by code and then time.
func (b baseline) all() iter.Seq[*row] {
	return func(yield func(*row) bool) {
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
		for i := range b.rows {
			r := &b.rows[i]
			if !yieldRecent(func(code string) bool { return code < r.code }) {
				return
			}
			if (len(recent) == 0 || recent[0] != r.code) && !yield(r) {
				return
			}
		}
		yieldRecent(func(string) bool { return true })
	}
}

// rewound returns an earlier version, given its rows that have since been superseded.
func (b baseline) rewound(set ValueSet, superseded []row) (baseline, error) {
	then := groupByCode(superseded)
	for r := range b.all() {
		if _, listed := then[r.code]; r.version > set.Version && !listed {
			then[r.code] = nil
		}
	}
	for code, group := range then {
		for _, r := range b.periods(code) {
			if r.version <= set.Version {
				group = append(group, *r.detached())
			}
		}
		group.sort()
		then[code] = group
	}
	return b.with(set, then)
}

func (b baseline) size() int { return b.weight + b.edition.size() }

func (e *edition) size() int { return 1024 + len(e.set.ValidationSchema) + weightOf(e.recent) }
