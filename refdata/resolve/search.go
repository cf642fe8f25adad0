package resolve

import (
	"context"
	"iter"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Search returns exact matches, then those that begin with the text, then those
// that have all its words, each by sortOrder and code. The first search of a set
// in a locale builds an index.
func (r *Resolver) Search(ctx context.Context, tenantID, valueSet string, q reftype.SearchQuery) (reftype.Page[reftype.Found], error) {
	var none reftype.Page[reftype.Found]
	if problem := refuse.TextProblem(q.Text, limits.Query); problem != "" {
		return none, refuse.Invalid("q", "%s", problem)
	}
	p, err := paging.Open(q.Paging, "search", 20)
	if err != nil {
		return none, err
	}
	v, f, err := r.openScope(ctx, scope{tenant: tenantID, set: valueSet, options: q.Options, parent: q.Parent, where: q.Where})
	if err != nil {
		return none, err
	}
	s := search{View: v, pager: p, parent: q.Parent, filter: f, words: parseWords(q.Text), below: map[string]bool{q.Parent: true}}
	indexed := layer.NoHits
	others := v.Touched()
	if f.narrow {
		others = slices.Values(f.candidates(v))
	} else if v.Own.Selected == nil {
		indexed = s.indexedHits(r.textIndex(v))
	}
	matches, next := layer.Take(p, indexed, s.hitsAmong(others))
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

// search is one call of Search under way.
type search struct {
	*layer.View
	pager  paging.Pager
	parent string
	filter filter
	words  searchWords
	below  map[string]bool // whether each code climbed so far is parent or under it
}

// accepts applies all of the query but its text.
func (s search) accepts(m layer.Match) bool {
	return s.filter.accepts(m) && (s.parent == "" || m.Main().Code != s.parent && s.climb(m))
}

// climb is IsUnder for many codes, which passes each ancestor once.
func (s search) climb(m layer.Match) (under bool) {
	var path []string
	for above := range s.Ancestors(m) {
		var known bool
		under, known = s.below[above.Main().Code]
		if known {
			break
		}
		path = append(path, above.Main().Code)
	}
	for _, code := range path {
		s.below[code] = under
	}
	return under
}

func rankedHit(m layer.Match, rank int64) layer.Hit {
	h := layer.Hit{Match: m, At: layer.PlaceByOrder(m)}
	h.At.Rank = rank
	return h
}

// hitsAmong reads the text of each code, without an index.
func (s search) hitsAmong(matches iter.Seq[layer.Match]) (hits []layer.Hit) {
	var text searchText
	for m := range matches {
		text = searchText{folded: text.folded[:0], bare: text.bare[:0]}
		text.add(s.View, m)
		if rank := s.words.rank(text); rank != noMatch && s.accepts(m) {
			hits = append(hits, rankedHit(m, rank))
		}
	}
	return hits
}

// indexedHits yields, in order, the hits for which the table alone answers.
func (s search) indexedHits(index *textIndex) iter.Seq[layer.Hit] {
	order := s.Order()
	return func(yield func(layer.Hit) bool) {
		for rank := s.pager.Rank(rankExact); rank <= rankWords; rank++ {
			rest := s.pager.Resume(order, func(i int32) paging.Position {
				return paging.Position{Rank: rank, Order: s.Rows[i].SortOrder, Code: s.Rows[i].Code}
			})
			for place := range index.candidates(s.words.needles(rank), len(order)-len(rest)) {
				if s.words.rank(index.text(place)) != rank {
					continue
				}
				m, listed := s.Untouched(order[place])
				if listed && s.accepts(m) && !yield(rankedHit(m, rank)) {
					return
				}
			}
		}
	}
}
