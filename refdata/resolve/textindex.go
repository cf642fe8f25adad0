package resolve

import (
	"bytes"
	"index/suffixarray"
	"iter"
	"slices"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
)

// textIndex finds substrings in a table's codes and labels of one locale. A place
// is a row's position in the table's Order.
type textIndex struct {
	all searchText // of every row, by place
	// Where the text of each place begins, and then the end.
	foldedStarts, bareStarts []int
	suffixes                 *suffixarray.Index // of the bare text
}

func (r *Resolver) textIndex(v *layer.View) *textIndex {
	// Locales that fall back to the same labels share an index.
	name := v.Chain.Among(v.Locales) + " " + v.Set.DefaultLocale
	return cache.Build(r.cache, cache.DerivedKey{Kind: "text index", Table: v.ID, Name: name}, func() (*textIndex, int) {
		x := &textIndex{foldedStarts: make([]int, 1, len(v.Rows)+1), bareStarts: make([]int, 1, len(v.Rows)+1)}
		for _, i := range v.Order() {
			x.all.add(v, layer.Match{Base: &v.Rows[i]})
			x.foldedStarts = append(x.foldedStarts, len(x.all.folded))
			x.bareStarts = append(x.bareStarts, len(x.all.bare))
		}
		x.suffixes = suffixarray.New(x.all.bare)
		return x, cap(x.all.folded) + cap(x.all.bare) + 4*len(x.all.bare) + 16*len(v.Rows)
	})
}

func (x *textIndex) text(place int) searchText {
	return searchText{
		folded: x.all.folded[x.foldedStarts[place]:x.foldedStarts[place+1]],
		bare:   x.all.bare[x.bareStarts[place]:x.bareStarts[place+1]],
	}
}

// commonNeedle is the number of occurrences past which reading the text in
// order fills a page sooner than sorting them would.
const commonNeedle = 512

// candidates yields, in order and from first on, the places that hold the rarest of the needles.
func (x *textIndex) candidates(needles [][]byte, first int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if len(needles) == 0 {
			return
		}
		find := x.finder(needles)
		for next := first; next < len(x.bareStarts)-1; {
			offset := find(x.bareStarts[next])
			if offset < 0 {
				return
			}
			next, _ = slices.BinarySearch(x.bareStarts, offset+1)
			if !yield(next - 1) {
				return
			}
		}
	}
}

// finder returns a function that gives the next offset of the rarest needle, or -1.
func (x *textIndex) finder(needles [][]byte) func(from int) int {
	var rarest []int
	fewest := commonNeedle
	for _, needle := range needles {
		if offsets := x.suffixes.Lookup(needle, fewest); len(offsets) < fewest {
			rarest = offsets
			fewest = len(offsets)
		}
	}
	if fewest == commonNeedle {
		longest := slices.MaxFunc(needles, func(a, b []byte) int { return len(a) - len(b) })
		return func(from int) int {
			if offset := bytes.Index(x.all.bare[from:], longest); offset >= 0 {
				return from + offset
			}
			return -1
		}
	}
	slices.Sort(rarest)
	return func(from int) int {
		if i, _ := slices.BinarySearch(rarest, from); i < len(rarest) {
			return rarest[i]
		}
		return -1
	}
}
