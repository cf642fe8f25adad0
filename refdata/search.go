package refdata

import (
	"bytes"
	"context"
	"index/suffixarray"
	"iter"
	"slices"
	"strings"
)

// SearchQuery asks for the codes whose code or label contains Text, whatever
// the case, accents and kind of apostrophe. The label is the one that the
// answer shows. A page has 20 codes by default.
type SearchQuery struct {
	Options
	Paging
	Text   string
	Parent string // only codes under this one, at any depth
}

// Found is a result of a search.
type Found struct {
	ResolvedCode
	Path []PathStep `json:"path"` // its ancestors, the root first
}

// PathStep is one ancestor of a [Found] code.
type PathStep struct {
	Code  string `json:"code"`
	Label string `json:"label"`
}

// Search returns exact matches, then those that begin with the text, then the
// rest, each by sortOrder and code. The first search of a set in a locale
// builds an index.
func (r *Resolver) Search(ctx context.Context, tenantID, valueSet string, q SearchQuery) (Page[Found], error) {
	var none Page[Found]
	if problem := textProblem(q.Text, maxQuery); problem != "" {
		return none, invalid("q", "%s", problem)
	}
	p, err := q.open("search", 20)
	if err != nil {
		return none, err
	}
	v, err := r.open(ctx, tenantID, valueSet, q.Options)
	if err != nil {
		return none, err
	}
	if err := v.requireCode(q.Parent); err != nil {
		return none, err
	}
	s := search{view: v, pager: p, parent: q.Parent, needles: needlesOf(q.Text), below: map[string]bool{q.Parent: true}}
	settled := func(func(hit) bool) {}
	if v.own.selected == nil {
		settled = s.settled(r.textIndex(v))
	}
	matches, next := p.take(settled, s.touchedHits())
	return mapPage(Page[match]{matches, next}, v.found), nil
}

func (v *view) found(m match) Found {
	var found Found
	v.resolve(m, v.label(m), &found.ResolvedCode)
	for above := range v.ancestors(m) {
		found.Path = append(found.Path, PathStep{above.main().code, v.label(above).Label})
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

func (v *view) appendSearchText(dst []byte, m match) []byte {
	dst = appendFolded(append(dst, 0), m.main().code)
	return append(appendFolded(append(dst, 0), v.label(m).Label), 0)
}

type search struct {
	*view
	pager   pager
	parent  string
	needles needles
	below   map[string]bool // whether each code climbed so far is parent or under it
}

func (s search) hit(m match, rank int64) (hit, bool) {
	h := hit{m, placeByOrder(m)}
	h.at.Rank = rank
	return h, s.parent == "" || m.main().code != s.parent && s.climb(m)
}

// climb is isUnder for many codes, which passes each ancestor once.
func (s search) climb(m match) (under bool) {
	var path []string
	for above := range s.ancestors(m) {
		var known bool
		if under, known = s.below[above.main().code]; known {
			break
		}
		path = append(path, above.main().code)
	}
	for _, code := range path {
		s.below[code] = under
	}
	return under
}

func (s search) touchedHits() (hits []hit) {
	var text []byte
	for m := range s.touched() {
		text = s.appendSearchText(text[:0], m)
		if rank := s.needles.rank(text); rank >= 0 {
			if h, ok := s.hit(m, rank); ok {
				hits = append(hits, h)
			}
		}
	}
	return hits
}

func (s search) settled(index *textIndex) iter.Seq[hit] {
	order := s.order()
	return func(yield func(hit) bool) {
		for rank := s.pager.rank(0); rank < int64(len(s.needles)); rank++ {
			rest := s.pager.resume(order, func(i int32) position {
				return position{Rank: rank, Order: s.rows[i].sortOrder, Code: s.rows[i].code}
			})
			for place := range index.containing(s.needles[rank], len(order)-len(rest)) {
				m, listed := s.untouched(order[place])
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

// textIndex finds substrings in a table's codes and labels of one locale.
type textIndex struct {
	text     []byte // the searchable texts, in the table's order
	starts   []int  // where each begins, and then the end
	suffixes *suffixarray.Index
}

func (r *Resolver) textIndex(v *view) *textIndex {
	// Locales that fall back to the same labels share an index.
	present := slices.DeleteFunc(slices.Clone(v.chain), func(locale string) bool { return v.locales[locale] == 0 })
	name := strings.Join(slices.Compact(append(present, v.set.DefaultLocale)), " ")
	return build(r.derived, derivedKey{kind: derivedTextIndex, table: v.id, name: name}, func() (*textIndex, int) {
		index := &textIndex{starts: make([]int, 1, len(v.rows)+1)}
		for _, i := range v.order() {
			index.text = v.appendSearchText(index.text, match{base: &v.rows[i]})
			index.starts = append(index.starts, len(index.text))
		}
		index.suffixes = suffixarray.New(index.text)
		return index, cap(index.text) + 4*len(index.text) + 8*len(index.starts)
	})
}

func (x *textIndex) entry(place int) []byte { return x.text[x.starts[place]:x.starts[place+1]] }

// commonNeedle is the number of occurrences past which reading the text in
// order fills a page sooner than sorting them would.
const commonNeedle = 512

// containing yields, in order and from first on, the entries that hold needle.
func (x *textIndex) containing(needle []byte, first int) iter.Seq[int] {
	return func(yield func(int) bool) {
		offsets := x.suffixes.Lookup(needle, commonNeedle)
		common := len(offsets) == commonNeedle
		if !common {
			slices.Sort(offsets)
		}
		for next := first; next < len(x.starts)-1; {
			var offset int
			if common {
				if offset = bytes.Index(x.text[x.starts[next]:], needle); offset < 0 {
					return
				}
				offset += x.starts[next]
			} else {
				skip, _ := slices.BinarySearch(offsets, x.starts[next])
				if offsets = offsets[skip:]; len(offsets) == 0 {
					return
				}
				offset = offsets[0]
			}
			if next, _ = slices.BinarySearch(x.starts, offset+1); !yield(next - 1) {
				return
			}
		}
	}
}
