package refdata

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// table is the bulk of a value set's baseline in memory. It never changes, so
// that all tenants and many versions share it and its indexes.
type table struct {
	id      uint64 // names what is derived from it
	rows    []row  // by code, then time
	byCode  codeIndex
	bounds  map[instant]int // how many windows start or end at each instant
	locales map[string]int  // how many rows have a label in each locale
	weight  int

	order    func() []int32            // rows by sortOrder, then code
	children func() map[string][]int32 // the same by parent; roots are under ""
}

var tableIDs atomic.Uint64

// newTable takes ownership of rows.
func newTable(rows []row) *table {
	t := &table{
		id: tableIDs.Add(1), rows: sortedByCode(rows),
		bounds: map[instant]int{}, locales: map[string]int{},
	}
	t.byCode = newCodeIndex(t.rows)
	for i := range t.rows {
		r := &t.rows[i]
		r.countBounds(t.bounds, 1)
		r.countLocales(t.locales, 1)
		t.weight += r.weight()
	}
	t.order = sync.OnceValue(func() []int32 {
		order := indexes(len(t.rows))
		slices.SortFunc(order, func(a, b int32) int {
			return cmp.Or(cmp.Compare(t.rows[a].sortOrder, t.rows[b].sortOrder), cmp.Compare(a, b))
		})
		return order
	})
	t.children = sync.OnceValue(func() map[string][]int32 {
		children := map[string][]int32{}
		for _, i := range t.order() {
			children[t.rows[i].parent] = append(children[t.rows[i].parent], i)
		}
		return children
	})
	return t
}

func (t *table) settled(code string) periods { return t.byCode.find(t.rows, code, hashOf(code)) }

// sortedByCode sorts indexes and moves each row once, since rows are large.
func sortedByCode(rows []row) []row {
	order := indexes(len(rows))
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(strings.Compare(rows[a].code, rows[b].code), cmp.Compare(rows[a].from, rows[b].from))
	})
	for start := range order {
		held, at := rows[start], start
		for order[at] >= 0 {
			from := int(order[at])
			if order[at] = -1; from == start {
				rows[at] = held
			} else {
				rows[at], at = rows[from], from
			}
		}
	}
	return rows
}

func indexes(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

func (r *row) countBounds(bounds map[instant]int, delta int) {
	if r.from != earliest {
		bounds[r.from] += delta
	}
	if r.to != never {
		bounds[r.to] += delta
	}
}

func (r *row) countLocales(locales map[string]int, delta int) {
	for _, l := range r.labels {
		locales[l.Locale] += delta
	}
}

// weight estimates the bytes that a row takes in a cache, with its index entries.
func (r *row) weight() int {
	const fixed, perLabel = 250, 56
	weight := fixed + len(r.code) + len(r.parent) + len(r.metadata)
	for _, l := range r.labels {
		weight += perLabel + len(l.Label) + len(l.Description)
	}
	return weight
}

func weightOf(groups map[string]periods) (weight int) {
	for _, group := range groups {
		for i := range group {
			weight += group[i].weight()
		}
	}
	return weight
}
