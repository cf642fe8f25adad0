// Package table is what the readers of all formats share: the rows that they
// yield, the limits that they keep to, and their refusals. Only listfile and
// its format packages import it.
package table

import (
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/acuan/acuan/refdata"
)

// Text opens a file as UTF-8, from its start on each call.
type Text func() io.Reader

// A Table is one list that a file may hold: a sheet, a collection of records,
// or text split at one separator. It is all that a format has to provide.
type Table struct {
	Sheet  string
	Hidden bool // read only when asked for by name
	Size   int  // how many records it has, where that is known beforehand

	// Rows starts from the top on each call. A row's slices last until the next row.
	Rows iter.Seq2[Row, error]
	// Columns is nil where the header, if any, is one of the first rows.
	Columns []string
	// Structured has the columns that hold objects or arrays. No header suggests them.
	Structured map[string]bool
	// Implied has the columns that the reader adds, which nobody misses if they are left unread.
	Implied map[string]bool
	// Declared, if set, is what the file itself says that its columns mean.
	Declared func(defaultLocale string) Declaration
	// Select, if set, gives the table to read once the columns are chosen: with
	// the records that are nested in its own as their children.
	Select func(Selection) Table

	// Nested says that the rows' Depth makes a tree.
	Nested bool
	// Rank is higher for the table of a file that is likelier to be its list.
	Rank int
	// UnreadLists names the file's other collections of records.
	UnreadLists []string
	// Locale is the language that the file says it is in, if it does.
	Locale string
	Notes  []string

	Separator byte // of delimited text, where a stray one shifts the cells; else 0
	Export    bool // known to be ours without a look at the header
	Verbatim  bool // the format has settled its line ends, so cells keep theirs
}

// A Declaration names the columns whose meaning a format defines.
type Declaration struct {
	// Complete says that the headers suggest nothing more.
	Complete bool
	// Key is the column of codes, unless a header suggests another.
	Key string
	// CodeStandsIn is the column of labels whose blanks are filled with the code.
	CodeStandsIn string
	// Localized has the columns that state their language, whatever their names suggest.
	Localized map[string]bool

	Label, Description                             map[string]string // by locale
	Parent, ValidTo, Deprecated, Heading, Metadata string
}

// A Selection is the columns that a mapping reads.
type Selection struct {
	Code, Labels, All []string
	// Sampling asks for the other columns too, to show them.
	Sampling bool
}

// A Row is one line of a table, or one record.
type Row struct {
	Number int // as a spreadsheet shows it, or the record's place from 1
	Cells  []string
	Kinds  []Kind // may be shorter than Cells
	Depth  int    // how many rows this one is nested in

	Remark    bool // it stands among the records, and is none
	Multiline bool // a quoted cell of delimited text runs over a line end
	Open      bool // the file ends in this row, without a line end
}

// Kind is what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Plain      Kind = iota
	Unreadable      // why there is no value, which is a fault only in a mapped column
	Date            // a spreadsheet's date, in ISO 8601
	ShortDate       // the same, shown without its day or its year
	Structure       // an object or an array, as JSON
)

// IsBlank reports whether the row has only white space.
func (r Row) IsBlank() bool {
	return !slices.ContainsFunc(r.Cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// Cell is the trimmed text in a column, which the row need not reach.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[column])
}

// Kind is the kind of the cell in a column, which the row need not reach.
func (r Row) Kind(column int) Kind {
	if column < 0 || column >= len(r.Kinds) {
		return Plain
	}
	return r.Kinds[column]
}

// Set fills a cell, and widens the row to reach it.
func (r *Row) Set(column int, text string, kind Kind) {
	if text == "" {
		return
	}
	r.Cells = widened(r.Cells, column+1)
	r.Cells[column] = text
	if kind != r.Kind(column) {
		r.Kinds = widened(r.Kinds, column+1)
		r.Kinds[column] = kind
	}
}

func widened[T any](list []T, length int) []T {
	return append(list, make([]T, max(0, length-len(list)))...)
}

// Reset empties the row and keeps its memory.
func (r *Row) Reset() {
	r.Cells = r.Cells[:0]
	r.Kinds = r.Kinds[:0]
}

// Clone returns a copy that outlasts the next row.
func (r Row) Clone() Row {
	r.Cells = slices.Clone(r.Cells)
	r.Kinds = slices.Clone(r.Kinds)
	return r
}

// ColumnSet numbers the columns of formats whose records name their own.
type ColumnSet struct {
	Names []string
	Index map[string]int
}

// Add returns the place of a column, which it adds if the name is new.
func (c *ColumnSet) Add(name string) int {
	place, known := c.Index[name]
	if !known {
		place = len(c.Names)
		Put(&c.Index, name, place)
		c.Names = append(c.Names, name)
	}
	return place
}

// Put sets a key of a map, which it makes if it is nil.
func Put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// Fold drops what people vary in a column's name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// DeclaredLocale is the canonical form of a language that a file may leave out.
func DeclaredLocale(tag string) (string, error) {
	tag = strings.TrimSpace(tag)
	if tag == "" || tag == "und" {
		return "", nil
	}
	return refdata.CanonicalLocale(tag)
}

// BaseLanguage is "pt" for "pt-BR".
func BaseLanguage(locale string) string {
	base, _, _ := strings.Cut(locale, "-")
	return base
}

// ReaderFunc makes an [io.Reader] of a function.
type ReaderFunc func([]byte) (int, error)

func (f ReaderFunc) Read(p []byte) (int, error) { return f(p) }
