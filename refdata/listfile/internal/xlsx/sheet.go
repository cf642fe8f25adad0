package xlsx

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

type sheet struct {
	*workbook
	name    string          // of its part
	merges  map[int][]merge // by first row; nil until read
	scratch []byte
}

// merge is a cell that reaches down over further rows, and shows in them all.
type merge struct {
	column, lastRow int
	text            string
	kind            table.Kind
}

func (s *sheet) rows(yield func(table.Row, error) bool) {
	var r table.Row
	if err := s.readRows(&r, yield); err != nil {
		yield(table.Row{}, table.Malformed(r.Number, "xlsx", err))
	}
}

func (s *sheet) readRows(r *table.Row, yield func(table.Row, error) bool) error {
	if s.merges == nil && !s.Sampling {
		if err := s.readMerges(); err != nil {
			return err
		}
	}
	x := s.xml(s.name, true)
	if !x.Enter("sheetData") {
		return x.Err
	}
	reaching := map[int]merge{} // by column
	for _, attrs := range x.Children() {
		previous := r.Number
		r.Number++
		if stated := attrs.Get("r"); stated != "" {
			r.Number, _ = strconv.Atoi(stated) // 0 is refused below
		}
		if r.Number <= previous || r.Number > excelize.TotalRows {
			r.Number = previous
			return errors.New("the next row's number is out of order")
		}
		if err := s.readCells(x, r); err != nil {
			return err
		}
		blank := r.IsBlank()
		for column, m := range reaching {
			if m.lastRow < r.Number {
				delete(reaching, column)
			} else if !blank {
				r.Set(column, m.text, m.kind)
			}
		}
		for _, m := range s.merges[r.Number] {
			m.text, m.kind = r.Cell(m.column), r.Kind(m.column)
			reaching[m.column] = m
		}
		if !yield(*r, nil) {
			return nil
		}
	}
	return x.Err
}

func (s *sheet) readCells(x *xmlwalk.Reader, r *table.Row) error {
	r.Reset()
	column := -1
	for name, attrs := range x.Children() {
		if name != "c" {
			continue
		}
		column++
		if ref := attrs.Get("r"); ref != "" {
			number, err := excelize.ColumnNameToNumber(strings.TrimRight(ref, "0123456789"))
			if err != nil {
				return err
			}
			column = number - 1
		}
		if column < 0 || column >= table.MaxColumns {
			return table.TooManyColumns(r.Number)
		}
		text, kind, err := s.readCell(x, attrs)
		if err != nil {
			return err
		}
		r.Set(column, text, kind)
	}
	return x.Err
}

// readCell gives the text that a cell shows.
func (s *sheet) readCell(x *xmlwalk.Reader, attrs xmlwalk.Attributes) (string, table.Kind, error) {
	s.scratch = s.scratch[:0]
	var hasFormula, hasValue bool
	for name := range x.Children() {
		switch name {
		case "v":
			s.scratch = x.AppendText(s.scratch)
			hasValue = true
		case "is":
			s.scratch = appendRichText(s.scratch[:0], x)
			hasValue = true
		case "f":
			hasFormula = true
		}
	}
	value := string(s.scratch)
	switch kind := attrs.Get("t"); {
	case hasFormula && value == "" && (!hasValue || kind != "str"): // only text can be a result and empty
		return "the cell's formula has no saved result: open the workbook and save it again", table.Unreadable, nil
	case value == "":
		return "", table.Plain, nil
	case kind == "s":
		text, err := s.strings.get(value)
		return text, table.Plain, err
	case kind == "str", kind == "inlineStr":
		return unescapeCell(value), table.Plain, nil
	case kind == "e":
		return fmt.Sprintf("the cell shows the error %.20s", value), table.Unreadable, nil
	case kind == "b" && (value == "1" || value == "true"):
		return "TRUE", table.Plain, nil
	case kind == "b":
		return "FALSE", table.Plain, nil
	case kind == "d":
		return s.styles.showISODate(value, attrs.Get("s")), table.Date, nil
	default:
		return s.styles.show(value, attrs.Get("s"))
	}
}

const maxMergedCells = 5_000_000

var mergeTag = regexp.MustCompile(`mergeCell\s+ref=["'](\w+):(\w+)["']`)

// readMerges skims the whole part, since merged cells are listed after the
// rows. That also has the archive check the part's checksum.
func (s *sheet) readMerges() error {
	content, _, err := s.part(s.name)
	if err != nil {
		return err
	}
	s.merges = map[int][]merge{}
	tags, covered := bufio.NewReader(content), 0
	for {
		tag, err := tags.ReadSlice('<')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		tag, _, _ = bytes.Cut(tag, []byte(">"))
		if !bytes.Contains(tag, []byte("mergeCell")) {
			continue
		}
		corners := mergeTag.FindSubmatch(tag)
		if corners == nil {
			continue
		}
		column, first, firstErr := excelize.CellNameToCoordinates(string(corners[1]))
		_, last, lastErr := excelize.CellNameToCoordinates(string(corners[2]))
		if err := cmp.Or(firstErr, lastErr); err != nil {
			return err
		}
		if last <= first {
			continue
		}
		covered += last - first
		if covered > maxMergedCells {
			return table.TooLarge(0, "has more than %d merged cells", maxMergedCells)
		}
		s.merges[first] = append(s.merges[first], merge{column: column - 1, lastRow: last})
	}
}
