package listfile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

const (
	// headerDepth is how many filled rows may stand above a header.
	headerDepth = 50
	headRows    = headerDepth + 100
	headCells   = 200_000 // since each row is tried as the header of all the others
	// judgedColumns bounds the cells of a row that are looked at to tell a header from data.
	judgedColumns = 32
)

// head is the first filled rows of a table, among which its header is.
type head []table.Row

// readHead returns the filled rows from a number on. It stops at an error,
// which matters only if the header is not among the rows before it.
func readHead(t table.Table, from int) (rows head, err error) {
	var comments, cells int
	for r, err := range t.Rows {
		if err != nil {
			return rows, err
		}
		if r.Number < from || r.IsBlank() {
			continue
		}
		// Of a long comment only the end is kept, which may name the columns.
		const keptComments = 3
		comments = (comments + 1) * btoi(isComment(r))
		if comments > keptComments {
			rows = slices.Delete(rows, len(rows)-keptComments, len(rows)-keptComments+1)
		}
		rows = append(rows, r.Clone())
		cells += len(r.Cells)
		if len(rows) == headRows || cells > headCells && comments == 0 {
			break
		}
	}
	return rows, nil
}

// after returns the rows below the one with this number, other than comments.
func (h head) after(number int) head {
	return slices.DeleteFunc(slices.Clone(h), func(r table.Row) bool { return r.Number <= number || isComment(r) })
}

// hasShape reports whether some cell in a column has the shape of text.
func (h head) hasShape(column int, text string) bool {
	shape := shapeOf(text)
	return text != "" && slices.ContainsFunc(h, func(r table.Row) bool { return shapeOf(r.Cell(column)) == shape })
}

// shareMark reports whether text and every cell of a column have a mark that names seldom have, as in text/csv.
func (h head) shareMark(column int, text string) bool {
	i := strings.IndexAny(text, "/:@+")
	return i > 0 && len(h) > 1 && !slices.ContainsFunc(h, func(r table.Row) bool { return !strings.Contains(r.Cell(column), text[i:i+1]) })
}

// differsFrom reports whether a word starts as none of a column's cells do: with
// a letter above numbers, or a small letter above capitals.
func (h head) differsFrom(column int, word string) bool {
	first, size := utf8.DecodeRuneInString(word)
	if !unicode.IsLetter(first) || size == len(word) {
		return false
	}
	compared := 0
	for _, r := range h {
		if cell := r.Cell(column); cell != "" {
			if other, _ := utf8.DecodeRuneInString(cell); classOf(other) == classOf(first) {
				return false
			}
			compared++
		}
	}
	return compared > 1
}

// headerWordsIn counts the cells that are a header's word, and those that have one.
func (h head) headerWordsIn(r table.Row) (are, have int) {
	for column := range min(len(r.Cells), judgedColumns) {
		cell := r.Cell(column)
		role, alone := roleOf(cell)
		switch {
		case role == noRole:
		case len(cell) == 2 && looksLikeCode(cell) && h.hasShape(column, cell): // ID is also Indonesia
		case alone:
			are++
		default:
			have++
		}
	}
	return are, have
}

// isLike reports whether a row, with its code in this column, could be one of these rows.
func (h head) isLike(r table.Row, code int) bool {
	if words, _ := h.headerWordsIn(r); words > 0 || r.Cell(code) == "" {
		return false
	}
	if !hasLetter(r.Cell(code)) {
		return strings.ContainsFunc(r.Cell(code), unicode.IsDigit)
	}
	if role, alone := roleOf(r.Cell(code)); role != noRole && !alone || !h.hasShape(code, r.Cell(code)) && !h.shareMark(code, r.Cell(code)) {
		return false
	}
	for column := range min(len(r.Cells), judgedColumns) {
		if h.differsFrom(column, r.Cell(column)) {
			return false
		}
	}
	return true
}

// startsWithData reports whether the first row has a code like those below it, in any column.
func (h head) startsWithData() bool {
	first, below := h[0], h.after(h[0].Number)
	if _, named := below.headerWordsIn(first); named > 1 || isComment(first) || len(filledCells(first)) < 2 || numbersColumns(first) {
		return false
	}
	// A title may have a year in it; data goes on in the next row.
	next := below[:min(len(below), 1)]
	if len(next) == 1 {
		if words, _ := below[1:].headerWordsIn(next[0]); words > 1 {
			return false
		}
	}
	for column := range min(len(first.Cells), judgedColumns) {
		cell := first.Cell(column)
		if looksLikeCode(cell) && below.hasShape(column, cell) && below.isLike(first, column) {
			return true
		}
	}
	return false
}

// likeliestHeader ranks the rows above the data: by their words, by being as
// wide as the table, and by standing right above the next row. Of equals the
// first wins. It returns -1 if the data starts in the first row.
func (h head) likeliestHeader() int {
	width := h.after(0).usualWidth()
	best, bestRank := -1, []int(nil)
	for i, r := range h[:min(len(h), headerDepth+1)] {
		if h[i:].startsWithData() {
			break
		}
		filled := len(filledCells(r))
		are, have := h[i+1:].headerWordsIn(r)
		if isComment(r) && (filled != width || are+have == 0) {
			continue
		}
		// Among rows of one cell, a wider one is no header for its width alone.
		if width == 1 && are == 0 {
			filled, have = 1, have*btoi(best < 0)
		}
		adjoins := i+1 < len(h) && h[i+1].Number == r.Number+1
		rank := []int{min(filled, 2), min(2*are+have, 4) * btoi(i == 0 || are > 0 || filled >= width), btoi(filled >= width), btoi(adjoins)}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = i, rank
		}
		if filled > 1 && are > 1 {
			break
		}
	}
	if best >= 0 && bestRank[0] < min(width, 2) && bestRank[1] == 0 {
		return -1 // only titles
	}
	return best
}

// usualWidth is the most frequent number of filled cells.
func (h head) usualWidth() (width int) {
	counts := map[int]int{}
	for _, r := range h {
		n := len(filledCells(r))
		counts[n]++
		if counts[n] >= counts[width] {
			width = n
		}
	}
	return width
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// header makes a header of a row. The columns that it leaves blank are named by their places.
func (h head) header(r table.Row, delimited bool) header {
	names := slices.Clone(r.Cells)
	for column := range names {
		if r.Kind(column) == table.Unreadable {
			names[column] = ""
		}
	}
	below := h.after(r.Number)
	if r.Number == 0 && delimited {
		names = make([]string, below.usualLength())
	}
	found := newHeader(r.Number, names)
	for _, data := range below[:min(len(below), 2*sampleRows)] {
		if delimited { // a longer row is a fault, and no further column
			data.Cells = data.Cells[:min(len(data.Cells), found.width)]
		}
		found.nameByPosition(data)
	}
	return found
}

// usualLength is the most frequent number of cells, blank ones too.
func (h head) usualLength() (length int) {
	counts := map[int]int{}
	for _, r := range h {
		counts[len(r.Cells)]++
		if counts[len(r.Cells)] > counts[length] {
			length = len(r.Cells)
		}
	}
	return length
}

// withRowAbove fills the blank cells of row i from the row right above it, as in a header of two rows.
func (h head) withRowAbove(i int) (table.Row, bool) {
	if i == 0 || h[i-1].Number != h[i].Number-1 || len(filledCells(h[i-1])) < 2 {
		return table.Row{}, false
	}
	r := h[i].Clone()
	changed := false
	for column := range h[i-1].Cells {
		if r.Cell(column) == "" && h[i-1].Cell(column) != "" {
			r.Set(column, h[i-1].Cell(column), h[i-1].Kind(column))
			changed = true
		}
	}
	return r, changed
}
