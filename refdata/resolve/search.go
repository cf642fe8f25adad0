package resolve

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Search returns exact matches, then those that begin with the text, then the
// rest, each by sortOrder and code. The first search of a set in a locale
// builds an index.
func (r *Resolver) Search(ctx context.Context, tenantID, valueSet string, q reftype.SearchQuery) (reftype.Page[reftype.Found], error) {
	var none reftype.Page[reftype.Found]
	if problem := refuse.TextProblem(q.Text, limits.Query); problem != "" {
		return none, refuse.Invalid("q", "%s", problem)
	}
	p, err := paging.Open(q.Paging, "search", 20)
	if err != nil {
		return none, err
	}
	v, err := r.cache.Open(ctx, tenantID, valueSet, q.Options)
	if err != nil {
		return none, err
	}
	if err := requireCode(v, q.Parent); err != nil {
		return none, err
	}
	s := search{View: v, pager: p, parent: q.Parent, needles: needlesOf(q.Text), below: map[string]bool{q.Parent: true}}
	settled := func(func(layer.Hit) bool) {}
	if v.Own.Selected == nil {
		settled = s.settled(r.textIndex(v))
	}
	matches, next := layer.Take(p, settled, s.touchedHits())
	page := reftype.Page[layer.Match]{Items: matches, NextCursor: next}
	return paging.Map(page, func(m layer.Match) reftype.Found { return found(v, m) }), nil
}

func found(v *layer.View, m layer.Match) reftype.Found {
	var found reftype.Found
	v.Resolve(m, v.Label(m), &found.ResolvedCode)
	for above := range v.Ancestors(m) {
		found.Path = append(found.Path, reftype.PathStep{Code: above.Main().Code, Label: v.Label(above).Label})
	}
	slices.Reverse(found.Path)
	return found
}

// A code's searchable text is "\x00code\x00label\x00", so that each rank is a
// plain substring: exact, prefix, anywhere.
type needles [3][]byte

func needlesOf(text string) needles {
	exact := append(appendFolded([]byte{0}, text), 0)
	if len(exact) == 2 {
		return needles{nil, nil, {0}} // no text: everything, in order
	}
	return needles{exact, exact[:len(exact)-1], exact[1 : len(exact)-1]}
}

// rank is the first needle that text contains, or -1.
func (n needles) rank(text []byte) int64 {
	return int64(slices.IndexFunc(n[:], func(needle []byte) bool { return needle != nil && bytes.Contains(text, needle) }))
}

func appendSearchText(v *layer.View, dst []byte, m layer.Match) []byte {
	dst = appendFolded(append(dst, 0), m.Main().Code)
	return append(appendFolded(append(dst, 0), v.Label(m).Label), 0)
}

type search struct {
	*layer.View
	pager   paging.Pager
	parent  string
	needles needles
	below   map[string]bool // whether each code climbed so far is parent or under it
}

func (s search) hit(m layer.Match, rank int64) (layer.Hit, bool) {
	h := layer.Hit{Match: m, At: layer.PlaceByOrder(m)}
	h.At.Rank = rank
	return h, s.parent == "" || m.Main().Code != s.parent && s.climb(m)
}

// climb is isUnder for many codes, which passes each ancestor once.
func (s search) climb(m layer.Match) (under bool) {
	var path []string
	for above := range s.Ancestors(m) {
		var known bool
		if under, known = s.below[above.Main().Code]; known {
			break
		}
		path = append(path, above.Main().Code)
	}
	for _, code := range path {
		s.below[code] = under
	}
	return under
}

func (s search) touchedHits() (hits []layer.Hit) {
	var text []byte
	for m := range s.Touched() {
		text = appendSearchText(s.View, text[:0], m)
		if rank := s.needles.rank(text); rank >= 0 {
			if h, ok := s.hit(m, rank); ok {
				hits = append(hits, h)
			}
		}
	}
	return hits
}

func (s search) settled(index *textIndex) iter.Seq[layer.Hit] {
	order := s.Order()
	return func(yield func(layer.Hit) bool) {
		for rank := s.pager.Rank(0); rank < int64(len(s.needles)); rank++ {
			rest := s.pager.Resume(order, func(i int32) paging.Position {
				return paging.Position{Rank: rank, Order: s.Rows[i].SortOrder, Code: s.Rows[i].Code}
			})
			for place := range index.containing(s.needles[rank], len(order)-len(rest)) {
				m, listed := s.Untouched(order[place])
				if !listed || s.needles.rank(index.entry(place)) != rank {
					continue
				}
				if h, ok := s.hit(m, rank); ok && !yield(h) {
					return
				}
			}
		}
	}
}
