package layer

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/acuan/acuan/refdata/reftype"
)

// An attribute is a top-level key of a row's metadata. Its values are text: a string's
// own, any other value's JSON, and those of an array's elements. Null and "" are no value.

// eachValue calls visit with the values of an attribute until it returns false.
func eachValue(member gjson.Result, visit func(value string) bool) {
	one := func(_, element gjson.Result) bool {
		text := element.Raw
		if element.Type == gjson.String {
			text = element.Str
		}
		return element.Type == gjson.Null || text == "" || visit(text)
	}
	if member.IsArray() {
		member.ForEach(one)
	} else {
		one(member, member)
	}
}

// AppendValues appends the values of one attribute.
func AppendValues(values []string, metadata reftype.JSON, attribute string) []string {
	gjson.Parse(string(metadata)).ForEach(func(key, member gjson.Result) bool {
		if key.Str != attribute {
			return true
		}
		eachValue(member, func(value string) bool {
			values = append(values, value)
			return true
		})
		return false
	})
	return values
}

// HasValue reports whether an attribute has a value or, for the empty value, has none.
func HasValue(metadata reftype.JSON, attribute, value string) bool {
	values := AppendValues(make([]string, 0, 8), metadata, attribute)
	if value == "" {
		return len(values) == 0
	}
	return slices.Contains(values, value)
}

// allValues yields every attribute with each of its values.
func allValues(metadata reftype.JSON) iter.Seq2[string, string] {
	return func(yield func(attribute, value string) bool) {
		more := true
		gjson.Parse(string(metadata)).ForEach(func(key, member gjson.Result) bool {
			eachValue(member, func(value string) bool {
				more = yield(key.Str, value)
				return more
			})
			return more
		})
	}
}

// Metadata is that of the code as the tenant sees it.
func (m Match) Metadata() reftype.JSON {
	if m.Own != nil {
		return m.Own.metadataOver(m.Main().Metadata)
	}
	return m.Base.Metadata
}

// thinIndex finds the codes of a thin layer by the value of any attribute. It is made
// on first use, and holds only hashes, so what it finds has to be checked.
type thinIndex struct {
	once    sync.Once
	entries []thinEntry // by hash
}

type thinEntry struct {
	hash uint64
	row  *Row
}

// thinIndexBytes is the most that a row can add to a thinIndex.
func thinIndexBytes(r *Row) int {
	if r.Metadata == EmptyObject {
		return 0
	}
	return 16 * (1 + strings.Count(string(r.Metadata), ","))
}

func hashOfValue(attribute, value string) uint64 { return 31*HashOf(attribute) + HashOf(value) }

// appendCodes appends the codes of the layer that may have a value.
func (x *thinIndex) appendCodes(codes []string, layer map[string]Periods, attribute, value string) []string {
	if len(layer) == 0 {
		return codes
	}
	x.once.Do(func() { x.entries = thinEntries(layer) })
	if len(x.entries) == 0 {
		return codes
	}
	hash := hashOfValue(attribute, value)
	i, _ := slices.BinarySearchFunc(x.entries, hash, func(e thinEntry, hash uint64) int { return cmp.Compare(e.hash, hash) })
	for ; i < len(x.entries) && x.entries[i].hash == hash; i++ {
		codes = append(codes, x.entries[i].row.Code)
	}
	return codes
}

func thinEntries(layer map[string]Periods) (entries []thinEntry) {
	for _, periods := range layer {
		for row := range periods.All() {
			for attribute, value := range allValues(row.Metadata) {
				entries = append(entries, thinEntry{hash: hashOfValue(attribute, value), row: row})
			}
		}
	}
	slices.SortFunc(entries, func(a, b thinEntry) int { return cmp.Compare(a.hash, b.hash) })
	return slices.Clone(entries) // without the room to grow
}
