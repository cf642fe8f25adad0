package delimited

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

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
	row       table.Row
}

func newSplitter(in io.Reader, separator byte) *splitter {
	s := &splitter{in: in, separator: separator}
	s.ends[separator], s.ends['\n'], s.ends['\r'] = true, true, true
	return s
}

// errShort says that the row goes on past what has been read.
var errShort = errors.New("the row is incomplete")

func (s *splitter) rows(yield func(table.Row, error) bool) {
	for s.rest != "" || !s.atEnd() {
		s.row.Number++
		if s.row.Number > table.MaxLines {
			yield(table.Row{}, table.TooManyRows())
			return
		}
		err := s.split()
		for errors.Is(err, errShort) {
			err = s.fill()
			if err == nil {
				err = s.split()
			}
		}
		if err != nil {
			yield(table.Row{}, err)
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
		return table.Malformed(s.row.Number, "text", s.err)
	}
	if len(s.rest) > table.MaxRowBytes {
		return table.TooLarge(s.row.Number, "the row is longer than %d MiB: is a quotation mark left open?", table.MaxRowBytes>>20)
	}
	const block = 64 << 10
	size := max(block, len(s.rest))
	s.buffer = slices.Grow(s.buffer[:0], size)[:size]
	n, err := io.ReadFull(s.in, s.buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	s.rest += string(s.buffer[:n])
	s.err = err
	return nil
}

// split takes one row off rest.
func (s *splitter) split() error {
	s.row.Reset()
	s.row.Multiline = false
	for text := s.rest; ; text = text[1:] {
		cell, after, err := s.cell(text)
		if err != nil {
			return err
		}
		s.row.Cells = append(s.row.Cells, cell)
		text = after
		if len(s.row.Cells) > table.MaxColumns {
			return table.TooManyColumns(s.row.Number)
		}
		if (text == "" || text == "\r") && !s.atEnd() {
			return errShort
		}
		if text == "" || text[0] != s.separator {
			s.row.Open = text == ""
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
		return "", "", table.Refuse(s.row.Number, table.WholeFile, "the file ends inside a quoted cell: it is cut off, or a quotation mark in this row is never closed")
	}
	end := s.endOfCell(text, closing+1)
	inside, trailing := text[1:closing], strings.TrimRight(text[closing+1:end], " \t")
	multiline := strings.ContainsAny(inside, "\r\n")
	s.row.Multiline = s.row.Multiline || multiline
	switch {
	case trailing == "":
		cell = strings.ReplaceAll(inside, `""`, `"`)
	case multiline:
		return "", "", table.Refuse(s.row.Number, table.WholeFile, "a quotation mark in this row is never closed")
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
		at += next
		if !strings.HasPrefix(text[at+1:], `"`) {
			return at
		}
	}
}
