package listfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
)

// separatorHint is the first line by which Excel is told a separator.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=([ -~\t])"?[\r\n]`)

// delimitedTables offers the text split at each likely separator, the one that
// gives the most regular rows first.
func (s *source) delimitedTables(start []byte) []table {
	separators := []byte(",;\t|")
	if hint := separatorHint.FindSubmatch(start); hint != nil {
		separators = hint[1]
	}
	scores := map[byte]int{}
	for _, separator := range separators {
		scores[separator] = regularity(start, separator)
	}
	slices.SortStableFunc(separators, func(a, b byte) int { return cmp.Compare(scores[b], scores[a]) })
	var tables []table
	for _, separator := range separators {
		tables = append(tables, table{delimited: true, rows: func(yield func(row, error) bool) {
			newSplitter(s.text(), separator).rows(yield)
		}})
	}
	return tables
}

// regularity is the largest number of rows that split into equally many cells.
func regularity(text []byte, separator byte) (most int) {
	byWidth := map[int]int{}
	for r := range newSplitter(bytes.NewReader(text), separator).rows {
		if width := len(r.cells); width > 1 {
			byWidth[width]++
			most = max(most, byWidth[width])
		}
	}
	return most
}

// splitter reads delimited text. Unlike encoding/csv it takes the stray quotes
// of real lists and still notices a quote that is never closed, ends rows at a
// lone CR, leaves the line ends inside a cell alone, and cuts cells out of a
// block without allocating.
type splitter struct {
	in        io.Reader
	separator byte
	ends      [256]bool // the bytes that end an unquoted cell
	buffer    []byte
	rest      string // read and not yet split
	err       error  // why nothing follows rest
	row       row
}

func newSplitter(in io.Reader, separator byte) *splitter {
	s := &splitter{in: in, separator: separator}
	s.ends[separator], s.ends['\n'], s.ends['\r'] = true, true, true
	return s
}

// errShort says that the row goes on past what has been read.
var errShort = errors.New("the row is incomplete")

func (s *splitter) rows(yield func(row, error) bool) {
	for s.rest != "" || !s.atEnd() {
		if s.row.number++; s.row.number > maxLines {
			yield(row{}, tooManyRows())
			return
		}
		err := s.split()
		for errors.Is(err, errShort) {
			if err = s.fill(); err == nil {
				err = s.split()
			}
		}
		if err != nil {
			yield(row{}, err)
			return
		}
		if !yield(s.row, nil) {
			return
		}
	}
}

func (s *splitter) atEnd() bool { return errors.Is(s.err, io.EOF) }

// fill at least doubles rest, so that a long row is split only a few times.
func (s *splitter) fill() error {
	if s.err != nil {
		return textError(s.row.number, "text", s.err)
	}
	if len(s.rest) > maxRowBytes {
		return tooLarge(s.row.number, "the row is longer than %d MiB: is a quotation mark left open?", maxRowBytes>>20)
	}
	const block = 64 << 10
	size := max(block, len(s.rest))
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	n, err := io.ReadFull(s.in, s.buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	s.rest, s.err = s.rest+string(s.buffer[:n]), err
	return nil
}

// split takes one row off rest.
func (s *splitter) split() error {
	s.row.cells = s.row.cells[:0]
	for text := s.rest; ; text = text[1:] {
		cell, after, err := s.cell(text)
		if err != nil {
			return err
		}
		if s.row.cells, text = append(s.row.cells, cell), after; len(s.row.cells) > maxColumns {
			return tooManyColumns(s.row.number)
		}
		if (text == "" || text == "\r") && !s.atEnd() {
			return errShort
		}
		if text == "" || text[0] != s.separator {
			s.row.open = text == ""
			s.rest = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
			return nil
		}
	}
}

// cell cuts the first cell off text, up to its separator or line end.
func (s *splitter) cell(text string) (cell, after string, err error) {
	start := 0
	for start < len(text) && text[start] == ' ' && s.separator != ' ' {
		start++
	}
	if start < len(text) && text[start] == '"' {
		return s.quotedCell(text[start:])
	}
	end := s.endOfCell(text, start)
	return text[:end], text[end:], nil
}

func (s *splitter) endOfCell(text string, from int) int {
	for from < len(text) && !s.ends[text[from]] {
		from++
	}
	return from
}

func (s *splitter) quotedCell(text string) (cell, after string, err error) {
	closing := closingQuote(text)
	if closing < 0 {
		if !s.atEnd() {
			return "", "", errShort
		}
		return "", "", refuse(s.row.number, wholeFile, "the file ends inside a quoted cell: it is cut off, or a quotation mark in this row is never closed")
	}
	end := s.endOfCell(text, closing+1)
	inside, trailing := text[1:closing], strings.TrimRight(text[closing+1:end], " \t")
	switch {
	case trailing == "":
		cell = strings.ReplaceAll(inside, `""`, `"`)
	case strings.ContainsAny(inside, "\r\n"):
		return "", "", refuse(s.row.number, wholeFile, "a quotation mark in this row is never closed")
	case trailing[0] != ' ' && strings.HasSuffix(trailing, `"`): // "Soka"an"
		cell = text[1 : closing+len(trailing)]
	default: // "Big" apple
		cell = text[:end]
	}
	return cell, text[end:], nil
}

// closingQuote finds the first quote after the opening one that is not doubled.
func closingQuote(text string) int {
	for at := 1; ; at += 2 {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; !strings.HasPrefix(text[at+1:], `"`) {
			return at
		}
	}
}

// A spreadsheet runs a CSV cell that starts with one of these as a formula.
const formulaStarts = "=+-@\t\r"

// needsGuard looks past apostrophes, so that guarding can be undone exactly.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0
}

func guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func isGuarded(text string) bool { return strings.HasPrefix(text, "'") && needsGuard(text) }
