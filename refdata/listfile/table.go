package listfile

import (
	"iter"
	"slices"
	"strings"
)

// A table is one list that a file may hold: a sheet, an array, or text split
// at one separator. It is all that a format has to provide.
type table struct {
	sheet  string
	hidden bool // read only when asked for by name

	// rows starts from the top on each call. A row's cells last until the next row.
	rows iter.Seq2[row, error]
	// columns is nil where the header is one of the first rows.
	columns []string
	// nested has the columns that hold objects or arrays. They are read only when asked for.
	nested map[string]bool
	// own, if set, is what the format says that its columns mean.
	own func(defaultLocale string) Mapping
	// locale is the language that the file says it is in, if it does.
	locale string
	notes  []string

	delimited bool // text, where a stray separator shifts cells and formulas need guarding
	export    bool // known to be ours without a look at the header
	codeNames bool // a code stands in for its missing label
}

type row struct {
	number int // as a spreadsheet shows it, or the record's place from 1
	cells  []string
	open   bool // the file ends in this row, without a line end
}

func (r row) isBlank() bool {
	return !slices.ContainsFunc(r.cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// cell is the trimmed text in a column, which the row need not reach.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column])
}

// unreadable starts a cell that holds, in place of a value, why it has none.
// It is a fault only in a mapped column. No valid text has this byte.
const unreadable = "\xff"

func isUnreadable(cell string) bool { return strings.HasPrefix(cell, unreadable) }

// columnSet numbers the columns of formats whose records name their own.
type columnSet struct {
	names []string
	index map[string]int
}

func (c *columnSet) add(name string) int {
	i, known := c.index[name]
	if !known {
		if c.index == nil {
			c.index = map[string]int{}
		}
		i = len(c.names)
		kept := strings.Clone(name) // so that a caller's name need not be on the heap
		c.index[kept], c.names = i, append(c.names, kept)
	}
	return i
}
