package layer

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/internal/paging"
)

// A list is the merge of two streams. Most codes are answered by the table
// alone, and come in order from one of its indexes. The few that a recent edit
// or the tenant has touched are resolved and sorted for each request.

// Hit is a code of a list, with its place there.
type Hit struct {
	Match
	At paging.Position
}

// NoHits is the empty stream.
var NoHits iter.Seq[Hit] = func(func(Hit) bool) {}

// Take merges the streams into one page, and returns the cursor to the next.
func Take(p paging.Pager, indexed iter.Seq[Hit], touched []Hit) (page []Match, next string) {
	if p.After != nil {
		touched = slices.DeleteFunc(touched, func(h Hit) bool { return p.Passed(h.At) })
	}
	slices.SortFunc(touched, func(a, b Hit) int { return a.At.Compare(b.At) })
	m := merger{pager: p, touched: touched, page: make([]Match, 0, max(p.Expected, len(touched)))}
	indexed(m.addIndexed)
	for len(m.touched) > 0 && m.next == "" {
		m.addTouched()
	}
	return m.page, m.next
}

// merger is one call of Take under way.
type merger struct {
	pager   paging.Pager
	touched []Hit // those still to come, in order
	page    []Match
	last    paging.Position // of the page
	bytes   int
	next    string // is set once the page is full and another code has come
}

// addIndexed adds a hit after the touched ones before it, and reports whether the page takes more.
func (m *merger) addIndexed(h Hit) bool {
	for len(m.touched) > 0 && m.next == "" && m.touched[0].At.Compare(h.At) < 0 {
		m.addTouched()
	}
	m.add(&h)
	return m.next == ""
}

func (m *merger) addTouched() {
	m.add(&m.touched[0])
	m.touched = m.touched[1:]
}

func (m *merger) add(h *Hit) {
	if m.pager.Limit == 0 {
		m.page = append(m.page, h.Match)
		return
	}
	if len(m.page) == m.pager.Limit || m.bytes > paging.MaxBytes {
		m.next = m.pager.Cursor(m.last)
		return
	}
	m.page = append(m.page, h.Match)
	m.last = h.At
	m.bytes += weightOfRows(h.Base, h.Own)
}

// Touched yields the listed codes for which the table alone does not answer.
// Under a selection that is all of them, and the table is not walked.
func (v *View) Touched() iter.Seq[Match] {
	return func(yield func(Match) bool) {
		visit := func(code string) bool {
			m := v.Match(code)
			return !v.Shows(m) || !v.Selects(m) || yield(m)
		}
		for code := range v.Own.codes {
			if !visit(code) {
				return
			}
		}
		for code := range v.Own.Selected {
			if v.Own.codes[code] == nil && !visit(code) {
				return
			}
		}
		for code := range v.recent {
			if v.Own.Selected == nil && v.Own.codes[code] == nil && !visit(code) {
				return
			}
		}
	}
}

// Untouched reports whether row i of the table is listed as it stands.
func (v *View) Untouched(i int32) (Match, bool) {
	if v.touches(i) {
		return Match{}, false
	}
	return v.asInTable(i)
}

// touches reports whether a recent edit or the tenant has rows of the code of row i.
func (v *View) touches(i int32) bool {
	if bit := v.byCode.heads[i].bit; !v.filter.mayHave(bit) && !v.Own.filter.mayHave(bit) {
		return false
	}
	code := v.Rows[i].Code
	_, edited := v.recent[code]
	return edited || v.Own.codes[code] != nil
}

// asInTable reports whether row i is shown, going by the table alone.
func (v *View) asInTable(i int32) (Match, bool) {
	r := &v.Rows[i]
	if v.hasSiblings[i] && v.inTable(r.Code).Nearest(v.At) != r {
		return Match{}, false
	}
	m := Match{Base: r, State: r.stateAt(v.At)}
	return m, v.Shows(m)
}

// Walk returns one page of the codes that keep accepts (nil: all), in the order
// of place, which index follows.
func (v *View) Walk(index []int32, place func(Match) paging.Position, keep func(Match) bool, p paging.Pager) ([]Match, string) {
	var touched []Hit
	for m := range v.Touched() {
		if keep == nil || keep(m) {
			touched = append(touched, Hit{m, place(m)})
		}
	}
	if v.Own.Selected != nil {
		index = nil
	}
	index = p.Resume(index, func(i int32) paging.Position { return place(Match{Base: &v.Rows[i]}) })
	if p.Limit == 0 && keep == nil {
		p.Expected = len(index) + len(touched)
	}
	return Take(p, func(yield func(Hit) bool) {
		for _, i := range index {
			if m, ok := v.Untouched(i); ok && (keep == nil || keep(m)) && !yield(Hit{m, place(m)}) {
				return
			}
		}
	}, touched)
}

// PlaceByOrder is where a code stands in a list by sortOrder.
func PlaceByOrder(m Match) paging.Position {
	return paging.Position{Order: m.sortOrder(), Code: m.Main().Code}
}

// CompareByOrder orders two codes as their places by sortOrder do.
func CompareByOrder(a, b Match) int {
	if order := cmp.Compare(a.sortOrder(), b.sortOrder()); order != 0 {
		return order
	}
	return strings.Compare(a.Main().Code, b.Main().Code)
}

// ByOrder walks by sortOrder and code, under a parent if one is given.
func (v *View) ByOrder(parent *string, p paging.Pager, keep func(Match) bool) ([]Match, string) {
	if parent == nil {
		return v.Walk(v.Order(), PlaceByOrder, keep, p)
	}
	return v.Walk(v.children()[*parent], PlaceByOrder, keep, p)
}
