package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// unpaired stands for the entry of a stored period that has none.
const unpaired = -1

// isUndated reports whether a code's entries are one that says nothing of time.
func isUndated(entries []candidate) bool {
	if len(entries) != 1 {
		return false
	}
	e := entries[0]
	return !e.Replace && e.ValidFrom.IsAbsent() && e.ValidTo.IsAbsent()
}

// pairWanted gives each stored period the place of its wanted entry. An undated entry
// means the period in force and the dated changes that follow it, but no period that an
// earlier release has listed apart.
func (m *codeMerge) pairWanted(said earlierEntries) []int {
	if len(m.stored) < 2 || !isUndated(m.wanted) {
		return pairByOverlap(m.wanted, m.stored)
	}
	entryOf := slices.Repeat([]int{unpaired}, len(m.stored))
	first := m.stored.Index(m.stored.Nearest(m.asOf()).ID)
	entryOf[first] = 0
	for i := first + 1; i < len(m.stored) && m.stored[i-1].To == m.stored[i].From; i++ {
		if len(said.of(i)) > 0 && !slices.Equal(said.of(i), said.of(first)) {
			break
		}
		entryOf[i] = 0
	}
	return entryOf
}

// earlierEntries has, for each stored period, its entry in each earlier release that has one.
type earlierEntries [][]*reftype.Entry

func (said earlierEntries) of(period int) []*reftype.Entry {
	if said == nil {
		return nil
	}
	return said[period]
}

func (m *codeMerge) pairEarlier() earlierEntries {
	if len(m.earlier) == 0 {
		return nil
	}
	said := make(earlierEntries, len(m.stored))
	for _, entries := range m.earlier {
		for i, n := range pairByOverlap(entries, m.stored) {
			if n != unpaired {
				said[i] = append(said[i], entries[n].Entry)
			}
		}
	}
	return said
}

// pairByOverlap gives each entry the stored period that starts with it, else the first
// free one that it overlaps. A period that is left over joins the first entry that it overlaps.
func pairByOverlap(entries []candidate, stored layer.Periods) (entryOf []int) {
	entryOf = slices.Repeat([]int{unpaired}, len(stored))
	for _, sameStart := range [...]bool{true, false} {
		for n, e := range entries {
			if slices.Contains(entryOf, n) {
				continue
			}
			for i := range stored {
				if entryOf[i] == unpaired && stored[i].Overlaps(e.from, e.to) && (!sameStart || stored[i].From == e.from) {
					entryOf[i] = n
					break
				}
			}
		}
	}
	for i := range stored {
		if entryOf[i] == unpaired {
			entryOf[i] = slices.IndexFunc(entries, func(e candidate) bool { return stored[i].Overlaps(e.from, e.to) })
		}
	}
	return entryOf
}
