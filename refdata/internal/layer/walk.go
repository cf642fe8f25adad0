package layer

import (
	"iter"
	"slices"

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
	touched = slices.DeleteFunc(touched, func(h Hit) bool { return p.Passed(h.At) })
	slices.SortFunc(touched, func(a, b Hit) int { return a.At.Compare(b.At) })
	page = make([]Match, 0, p.Expected)
	var last paging.Position
	bytes := 0
	add := func(h Hit) bool {
		if p.Limit > 0 && (len(page) == p.Limit || bytes > paging.MaxBytes) {
			next = p.Cursor(last)
			return false
		}
		page = append(page, h.Match)
		last = h.At
		if p.Limit > 0 {
			bytes += weightOfRows(h.Base, h.Own)
		}
		return true
	}
	for h := range indexed {
		for ; len(touched) > 0 && touched[0].At.Compare(h.At) < 0; touched = touched[1:] {
			if !add(touched[0]) {
				return page, next
			}
		}
		if !add(h) {
			return page, next
		}
	}
	for _, h := range touched {
		if !add(h) {
			break
		}
	}
	return page, next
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
	if v.touches(v.Rows[i].Code) {
		return Match{}, false
	}
	return v.asInTable(i)
}

// touches reports whether a recent edit or the tenant has rows of a code.
func (v *View) touches(code string) bool {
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

// ByOrder walks by sortOrder and code, under a parent if one is given.
func (v *View) ByOrder(parent *string, p paging.Pager, keep func(Match) bool) ([]Match, string) {
	if parent == nil {
		return v.Walk(v.Order(), PlaceByOrder, keep, p)
	}
	return v.Walk(v.children()[*parent], PlaceByOrder, keep, p)
}
