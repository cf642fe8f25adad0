package resolve

import (
	"bytes"
	"index/suffixarray"
	"iter"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
)

// textIndex finds substrings in a table's codes and labels of one locale.
type textIndex struct {
	text     []byte // the searchable texts, in the table's order
	starts   []int  // where each begins, and then the end
	suffixes *suffixarray.Index
}

func (r *Resolver) textIndex(v *layer.View) *textIndex {
	// Locales that fall back to the same labels share an index.
	present := slices.DeleteFunc(slices.Clone(v.Chain), func(locale string) bool { return v.Locales[locale] == 0 })
	name := strings.Join(slices.Compact(append(present, v.Set.DefaultLocale)), " ")
	return cache.Build(r.cache, cache.DerivedKey{Kind: "text index", Table: v.ID, Name: name}, func() (*textIndex, int) {
		index := &textIndex{starts: make([]int, 1, len(v.Rows)+1)}
		for _, i := range v.Order() {
			index.text = appendSearchText(v, index.text, layer.Match{Base: &v.Rows[i]})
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
