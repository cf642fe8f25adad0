package layer

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Table is the bulk of a value set's baseline in memory. It never changes, so
// that all tenants and many versions share it and its indexes.
type Table struct {
	ID             uint64 // names what is derived from it
	Rows           []Row  // by code, then time
	hasSiblings    []bool // by row: whether its code has other periods
	byCode         codeIndex
	changes        changeCounts
	changesInOrder timeline
	Locales        map[string]int // how many rows have a label in each locale
	weight         int

	Order    func() []int32            // rows by sortOrder, then code
	children func() map[string][]int32 // the same by parent; roots are under ""
}

var tableIDs atomic.Uint64

// newTable takes ownership of rows.
func newTable(rows []Row) *Table {
	t := &Table{
		ID: tableIDs.Add(1), Rows: sortedByCode(rows),
		changes: changeCounts{}, Locales: map[string]int{},
	}
	t.byCode = newCodeIndex(t.Rows)
	t.hasSiblings = make([]bool, len(t.Rows))
	for i := range t.Rows {
		r := &t.Rows[i]
		if i > 0 && t.Rows[i-1].Code == r.Code {
			t.hasSiblings[i-1] = true
			t.hasSiblings[i] = true
		}
		r.countLocales(t.Locales, 1)
		t.weight += r.Weight()
	}
	t.changes.add(t.Rows, 1)
	t.changesInOrder = t.changes.timeline()
	t.Order = sync.OnceValue(func() []int32 {
		order := Indexes(len(t.Rows))
		slices.SortFunc(order, func(a, b int32) int {
			return cmp.Or(cmp.Compare(t.Rows[a].SortOrder, t.Rows[b].SortOrder), cmp.Compare(a, b))
		})
		return order
	})
	t.children = sync.OnceValue(func() map[string][]int32 {
		children := map[string][]int32{}
		for _, i := range t.Order() {
			children[t.Rows[i].Parent] = append(children[t.Rows[i].Parent], i)
		}
		return children
	})
	return t
}

func (t *Table) inTable(code string) Periods { return t.byCode.find(t.Rows, code, HashOf(code)) }

// sortedByCode sorts indexes and moves each row once, since rows are large.
func sortedByCode(rows []Row) []Row {
	order := Indexes(len(rows))
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(strings.Compare(rows[a].Code, rows[b].Code), cmp.Compare(rows[a].From, rows[b].From))
	})
	for start := range order {
		held := rows[start]
		at := start
		for order[at] >= 0 {
			from := int(order[at])
			order[at] = -1 // in place
			if from == start {
				rows[at] = held
			} else {
				rows[at] = rows[from]
				at = from
			}
		}
	}
	return rows
}

// Indexes returns the numbers from 0 to n-1.
func Indexes(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func (r *Row) countLocales(locales map[string]int, delta int) {
	for _, l := range r.Labels {
		locales[l.Locale] += delta
	}
}

// Weight estimates the bytes that a row takes in a cache, with its index entries.
func (r *Row) Weight() int {
	const fixed, perLabel = 250, 56
	weight := fixed + len(r.Code) + len(r.Parent) + len(r.Metadata)
	for _, l := range r.Labels {
		weight += perLabel + len(l.Label) + len(l.Description)
	}
	return weight
}

// weightOf estimates the bytes of a thin layer.
func weightOf(groups map[string]Periods) (weight int) {
	for _, group := range groups {
		for i := range group {
			weight += group[i].Weight() + thinIndexBytes(&group[i])
		}
	}
	return weight
}

// weightOfRows passes over those that are nil.
func weightOfRows(rows ...*Row) (weight int) {
	for _, r := range rows {
		if r != nil {
			weight += r.Weight()
		}
	}
	return weight
}
