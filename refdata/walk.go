package refdata

import (
	"iter"
	"slices"
	"sort"
)

// A list is the merge of two streams. Most codes are answered by the table
// alone, and come in order from one of its indexes. The few that a recent edit
// or the tenant has touched are resolved and sorted for each request.

type hit struct {
	match
	at position
}

// take merges the streams into one page, and returns the cursor to the next.
func (p pager) take(settled iter.Seq[hit], touched []hit) (page []match, next string) {
	touched = slices.DeleteFunc(touched, func(h hit) bool { return p.passed(h.at) })
	slices.SortFunc(touched, func(a, b hit) int { return a.at.compare(b.at) })
	page = make([]match, 0, p.expected)
	var last position
	add := func(h hit) bool {
		if p.limit > 0 && len(page) == p.limit {
			next = p.cursor(last)
			return false
		}
		page, last = append(page, h.match), h.at
		return true
	}
	for h := range settled {
		for ; len(touched) > 0 && touched[0].at.compare(h.at) < 0; touched = touched[1:] {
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

// resume drops the part of an index that earlier pages had.
func (p pager) resume(index []int32, at func(i int32) position) []int32 {
	if p.after == nil {
		return index
	}
	return index[sort.Search(len(index), func(i int) bool { return !p.passed(at(index[i])) }):]
}

// touched yields the listed codes for which the table alone does not answer.
// Under a selection that is all of them, and the table is not walked.
func (v *view) touched() iter.Seq[match] {
	return func(yield func(match) bool) {
		visit := func(code string) bool {
			m := v.match(code)
			return !v.shows(m) || !v.selects(m) || yield(m)
		}
		for code := range v.own.codes {
			if !visit(code) {
				return
			}
		}
		for code := range v.own.selected {
			if v.own.codes[code] == nil && !visit(code) {
				return
			}
		}
		for code := range v.recent {
			if v.own.selected == nil && v.own.codes[code] == nil && !visit(code) {
				return
			}
		}
	}
}

// untouched reports whether row i of the table is listed as it stands.
func (v *view) untouched(i int32) (match, bool) {
	r := &v.rows[i]
	if _, edited := v.recent[r.code]; edited || v.own.codes[r.code] != nil {
		return match{}, false
	}
	alone := (i == 0 || v.rows[i-1].code != r.code) && (int(i+1) == len(v.rows) || v.rows[i+1].code != r.code)
	if !alone && v.settled(r.code).nearest(v.at) != r {
		return match{}, false
	}
	m := match{base: r, state: r.stateAt(v.at)}
	return m, v.shows(m)
}

// walk returns one page of the codes that keep accepts (nil: all), in the order
// of place, which index follows.
func (v *view) walk(index []int32, place func(match) position, keep func(match) bool, p pager) ([]match, string) {
	var touched []hit
	for m := range v.touched() {
		if keep == nil || keep(m) {
			touched = append(touched, hit{m, place(m)})
		}
	}
	if v.own.selected != nil {
		index = nil
	}
	index = p.resume(index, func(i int32) position { return place(match{base: &v.rows[i]}) })
	if p.limit == 0 && keep == nil {
		p.expected = len(index) + len(touched)
	}
	return p.take(func(yield func(hit) bool) {
		for _, i := range index {
			if m, ok := v.untouched(i); ok && (keep == nil || keep(m)) && !yield(hit{m, place(m)}) {
				return
			}
		}
	}, touched)
}

func placeByOrder(m match) position { return position{Order: m.sortOrder(), Code: m.main().code} }

// byOrder walks by sortOrder and code, under a parent if one is given.
func (v *view) byOrder(parent *string, p pager, keep func(match) bool) ([]match, string) {
	if parent == nil {
		return v.walk(v.order(), placeByOrder, keep, p)
	}
	return v.walk(v.children()[*parent], placeByOrder, keep, p)
}
