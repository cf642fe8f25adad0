package layer

import (
	"maps"
	"strings"

	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/reftype"
)

// CodeFilter returns a test for the rows that a query asks for.
func CodeFilter(q reftype.CodeQuery) func(*Row) bool {
	search := strings.ToLower(q.Search)
	return func(r *Row) bool {
		return (q.IncludeDeprecated || !r.IsDeprecated()) && (search == "" || strings.Contains(strings.ToLower(r.Code), search))
	}
}

func storedHit(r *Row) Hit {
	return Hit{Match{Base: r}, paging.Position{Order: r.SortOrder, Code: r.Code, Period: int64(r.From)}}
}

// Stored returns a page of the rows as they are stored, by sortOrder and then code.
func (b Baseline) Stored(p paging.Pager, keep func(*Row) bool) reftype.Page[Match] {
	var recent []Hit
	for _, group := range b.recent {
		for i := range group {
			if keep(&group[i]) {
				recent = append(recent, storedHit(&group[i]))
			}
		}
	}
	items, next := Take(p, func(yield func(Hit) bool) {
		for _, i := range p.Resume(b.Order(), func(i int32) paging.Position { return storedHit(&b.Rows[i]).At }) {
			r := &b.Rows[i]
			if _, edited := b.recent[r.Code]; !edited && keep(r) && !yield(storedHit(r)) {
				return
			}
		}
	}, recent)
	return reftype.Page[Match]{Items: items, NextCursor: next}
}

// Stored returns a page of a tenant's rows as they are stored, by sortOrder and then code.
func (o *Overlay) Stored(p paging.Pager, keep func(*Row) bool) reftype.Page[Match] {
	var hits []Hit
	for r := range o.All() {
		if keep(r) {
			// Overrides of two periods can share all else.
			place := paging.Position{Order: r.SortOrder, Code: r.Code + "\x01" + r.ID.String()}
			hits = append(hits, Hit{Match: Match{Own: r}, At: place})
		}
	}
	items, next := Take(p, func(func(Hit) bool) {}, hits)
	return reftype.Page[Match]{Items: items, NextCursor: next}
}

// Coverage counts, for each locale, the rows that have a label in it.
func (b Baseline) Coverage() map[string]int {
	counts := maps.Clone(b.Locales)
	b.adjust(func(rows []Row, delta int) {
		for i := range rows {
			rows[i].countLocales(counts, delta)
		}
	})
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count == 0 })
	return counts
}
