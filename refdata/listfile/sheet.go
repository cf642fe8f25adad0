package listfile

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
}

func (s *sheet) rows(yield func(row, error) bool) {
	var r row
	if err := s.readRows(&r, yield); err != nil {
		yield(row{}, malformed(r.number, "xlsx", err))
	}
}

func (s *sheet) readRows(r *row, yield func(row, error) bool) error {
	if s.merges == nil && !s.src.sampling {
		if err := s.readMerges(); err != nil {
			return err
		}
	}
	x := s.xml(s.name, true)
	if !x.enter("sheetData") {
		return x.err
	}
	reaching := map[int]merge{} // by column
	for _, attrs := range x.children() {
		previous := r.number
		r.number++
		if stated := attrs.get("r"); stated != "" {
			r.number, _ = strconv.Atoi(stated) // 0 is refused below
		}
		if r.number <= previous || r.number > excelize.TotalRows {
			r.number = previous
			return errors.New("the next row's number is out of order")
		}
		if err := s.readCells(x, r); err != nil {
			return err
		}
		blank := r.isBlank()
		for column, m := range reaching {
			if m.lastRow < r.number {
				delete(reaching, column)
			} else if !blank {
				r.set(column, m.text)
			}
		}
		for _, m := range s.merges[r.number] {
			m.text = r.cell(m.column)
			reaching[m.column] = m
		}
		if !yield(*r, nil) {
			return nil
		}
	}
	return x.err
}

func (r *row) set(column int, text string) {
	if text == "" {
		return
	}
	if missing := column + 1 - len(r.cells); missing > 0 {
		r.cells = append(r.cells, make([]string, missing)...)
	}
	r.cells[column] = text
}

func (s *sheet) readCells(x *xmlReader, r *row) error {
	r.cells = r.cells[:0]
	column := -1
	for name, attrs := range x.children() {
		if name != "c" {
			continue
		}
		column++
		if ref := attrs.get("r"); ref != "" {
			number, err := excelize.ColumnNameToNumber(strings.TrimRight(ref, "0123456789"))
			if err != nil {
				return err
			}
			column = number - 1
		}
		if column < 0 || column >= maxColumns {
			return tooManyColumns(r.number)
		}
		text, err := s.readCell(x, attrs)
		if err != nil {
			return err
		}
		r.set(column, text)
	}
	return x.err
}

// readCell gives the text that a cell shows.
func (s *sheet) readCell(x *xmlReader, attrs attributes) (string, error) {
	s.scratch = s.scratch[:0]
	formula := false
	for name := range x.children() {
		switch name {
		case "v":
			s.scratch = x.appendText(s.scratch)
		case "is":
			s.scratch = appendRichText(s.scratch[:0], x)
		case "f":
			formula = true
		}
	}
	switch value, kind := string(s.scratch), attrs.get("t"); {
	case value == "" && formula && kind != "str":
		return unreadable + "the cell's formula has no saved result: open the workbook and save it again", nil
	case value == "":
		return "", nil
	case kind == "s":
		return s.strings.get(value)
	case kind == "str", kind == "inlineStr":
		return unescapeCell(value), nil
	case kind == "e":
		return fmt.Sprintf("%sthe cell shows the error %.20s", unreadable, value), nil
	case kind == "b" && (value == "1" || value == "true"):
		return "TRUE", nil
	case kind == "b":
		return "FALSE", nil
	case kind == "d":
		return s.styles.showISODate(value, attrs.get("s")), nil
	default:
		return s.styles.show(value, attrs.get("s"))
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
		if covered += last - first; covered > maxMergedCells {
			return tooLarge(0, "has more than %d merged cells", maxMergedCells)
		}
		s.merges[first] = append(s.merges[first], merge{column: column - 1, lastRow: last})
	}
}
