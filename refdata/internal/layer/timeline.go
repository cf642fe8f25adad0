package layer

import (
	"maps"
	"slices"
)

// A timeline has every instant at which a layer's answers change, in order.
// Between two of them the answers stand still.
type timeline []Instant

// lastChange is the last such instant up to t, or Earliest.
func (l timeline) lastChange(t Instant) Instant {
	if len(l) == 0 {
		return Earliest
	}
	if passed, _ := slices.BinarySearch(l, t+1); passed > 0 {
		return l[passed-1]
	}
	return Earliest
}

func (l timeline) changesAfter(t Instant) bool { return len(l) > 0 && l[len(l)-1] > t }

// changeCounts says how many rows change at each instant.
type changeCounts map[Instant]int

// add counts rows, which are by code and then time, delta times.
func (c changeCounts) add(rows []Row, delta int) {
	for i := range rows {
		r := &rows[i]
		c.addInstant(r.From, delta)
		c.addInstant(r.To, delta)
		c.addInstant(r.Deprecated, delta)
		if i > 0 && rows[i-1].To < r.From && rows[i-1].Code == r.Code {
			// Halfway through a gap, the later period becomes the nearer one.
			c.addInstant(rows[i-1].To+(r.From-rows[i-1].To+1)/2, delta)
		}
	}
}

func (c changeCounts) addInstant(at Instant, delta int) {
	if at != Earliest && at != Never {
		c[at] += delta
	}
}

func (c changeCounts) timeline() timeline { return slices.Sorted(maps.Keys(c)) }

// edited returns l, the timeline of counts, with deltas added to those. It is l itself
// unless an instant comes or goes, so that most edits of a large set copy nothing.
func (l timeline) edited(counts, deltas changeCounts) timeline {
	var added timeline
	anyGone := false
	for at, delta := range deltas {
		if counts[at] == 0 && delta > 0 {
			added = append(added, at)
		}
		anyGone = anyGone || delta < 0 && counts[at]+delta == 0
	}
	if len(added) == 0 && !anyGone {
		return l
	}
	next := slices.DeleteFunc(slices.Concat(l, added), func(at Instant) bool {
		delta, edited := deltas[at]
		return edited && counts[at]+delta == 0
	})
	slices.Sort(next)
	return next
}
