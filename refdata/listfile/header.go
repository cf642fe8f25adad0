package listfile

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// header is the names of a table's columns.
type header struct {
	row   int      // 0 where no row is the header
	width int      // its own cells, blank ones too
	names []string // "#3" for a column that has values and no name, "" for one with neither
	// hasBlanks says that some of its own cells have no name.
	hasBlanks bool
	byKey     map[string][]int
	// byBare has the names that carry a mark, without it.
	byBare map[string][]int
}

func newHeader(row int, cells []string) header {
	h := header{row: row, width: len(cells), byKey: map[string][]int{}, byBare: map[string][]int{}}
	for i, cell := range cells {
		name := strings.Clone(strings.TrimSpace(cell))
		h.names = append(h.names, name)
		if name == "" {
			h.hasBlanks = true
			continue
		}
		key := table.Fold(name)
		h.byKey[key] = append(h.byKey[key], i)
		if plain := table.Fold(bare(name)); plain != key {
			h.byBare[plain] = append(h.byBare[plain], i)
		}
	}
	return h
}

// bare drops a name's footnote mark, the # of a header that is a comment, and the @ of an XML attribute.
func bare(name string) string {
	name, _ = cutFootnoteMark(strings.TrimLeft(name, "#@* "))
	return strings.TrimSuffix(name, ":")
}

func positionName(column int) string { return "#" + strconv.Itoa(column+1) }

// position reads "#3".
func position(name string) (column int, ok bool) {
	digits, ok := strings.CutPrefix(name, "#")
	number, err := strconv.Atoi(digits)
	return number - 1, ok && err == nil && number > 0
}

// nameByPosition names the columns that the row fills and the header does not.
func (h *header) nameByPosition(r table.Row) {
	for column := range r.Cells {
		if r.Cell(column) == "" {
			continue
		}
		h.names = append(h.names, make([]string, max(0, column+1-len(h.names)))...)
		if h.names[column] == "" {
			h.names[column] = positionName(column)
		}
	}
}

// matches returns the columns that name can mean. An exact match beats the rest.
func (h header) matches(name string) []int {
	key := table.Fold(name)
	alike := h.byKey[key]
	exact := slices.DeleteFunc(slices.Clone(alike), func(i int) bool { return h.names[i] != name })
	column, isPosition := position(name)
	switch {
	case len(exact) > 0:
		return exact
	case len(alike) > 0:
		return alike
	case isPosition && column < len(h.names):
		return []int{column}
	}
	return h.byBare[key]
}

// first returns the file's spelling of the first of the names that it has, or "".
func (h header) first(names ...string) string {
	for _, name := range names {
		if found := h.matches(name); len(found) > 0 {
			return h.names[found[0]]
		}
	}
	return ""
}

// respelled puts a mapping in the file's spelling.
func (h header) respelled(m Mapping) Mapping {
	return m.renamed(func(name string) string {
		if _, ok := position(name); ok {
			return name
		}
		return cmp.Or(h.first(name), name)
	})
}

// placeholder is one column of those that a mapping joins.
var placeholder = regexp.MustCompile(`\{([^{}]+)\}`)

// parts lists the columns that a name joins, or else the name itself.
func (h header) parts(name string) []string {
	placeholders := placeholder.FindAllStringSubmatch(name, -1)
	if len(placeholders) == 0 || len(h.matches(name)) > 0 {
		return []string{name}
	}
	var parts []string
	for _, found := range placeholders {
		parts = append(parts, found[1])
	}
	return parts
}

// named lists every column that a mapping names, one by one.
func (h header) named(m Mapping) (names []string) {
	for _, name := range m.columns() {
		names = append(names, h.parts(name)...)
	}
	for _, text := range m.conditions() {
		names = append(names, h.parts(h.parseCondition(text).name)...)
	}
	return names
}

func (h header) lacking(m Mapping) []string {
	return slices.DeleteFunc(h.named(m), func(name string) bool { return len(h.matches(name)) > 0 })
}

// used is the set of the columns that a mapping names, in the file's spelling.
func (h header) used(m Mapping) map[string]bool {
	used := map[string]bool{}
	for _, name := range h.named(m) {
		used[cmp.Or(h.first(name), name)] = true
	}
	return used
}

// check makes sure that each mapped name means one column.
func (h header) check(m Mapping) *refdata.Fault {
	if lacking := h.lacking(m); len(lacking) > 0 {
		return mappingFault(0, Mapping{}, "there is no column %s; the columns found are %s", table.Quoted(lacking), table.Quoted(h.names))
	}
	for _, name := range h.named(m) {
		found := h.matches(name)
		if len(found) < 2 {
			continue
		}
		fault := mappingFault(h.row, m.replaced(name, positionName(found[0])), "columns %d and %d both have this name; rename one, or name it by its place", found[0]+1, found[1]+1)
		fault.Field = name
		return fault
	}
	return nil
}
