package listfile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/delimited"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// text is a column's value in the row being read.
func (m *mapper) text(c *column) string {
	var text string
	switch {
	case !c.isMapped():
	case c.glue != nil:
		text = c.read(m.cell)
	case c.places[0] < len(m.row.Cells) && m.row.Cells[c.places[0]] != "":
		text = m.cell(c.places[0])
	}
	m.textBytes += len(text)
	return text
}

func (m *mapper) cell(place int) string {
	text := m.row.Cell(place)
	if text == "" {
		return ""
	}
	guarded := m.Separator != 0 && delimited.IsGuarded(text)
	switch {
	case m.row.Kind(place) == table.Unreadable:
		m.cellFault(m.header.names[place], "%s", text)
		return ""
	case m.export && guarded:
		return text[1:]
	case m.export || m.Verbatim:
	case guarded:
		m.apostrophes.add(text)
	case m.Separator != 0 && text[0] == '=':
		return delimited.FormulaText(text)
	case strings.IndexByte(text, '\r') >= 0: // the line ends of whoever saved the file
		return lineEnds.Replace(text)
	}
	return text
}

// words is the text of a column that people will read: a code, a label or a description.
// An export is spared the checks, since it has what the set already holds.
func (m *mapper) words(c *column) string {
	text := m.text(c)
	if m.export || text == "" {
		return text
	}
	if m.row.Kind(c.place()) == table.Structure {
		m.fault(refdata.Fault{
			Row: m.row.Number, Field: c.name, Fix: m.firstItemFix(c.name),
			Problem: fmt.Sprintf("holds several values, not one: %.60s. Name one of its parts as the column", text),
		})
	} else if control, found := firstControl(text); found {
		m.cellFault(c.name, "%.60q has the control character %U", text, control)
	}
	return text
}

// firstItemFix is the mapping with the first item of a list in place of the list, if that is a column.
func (m *mapper) firstItemFix(list string) refdata.JSON {
	first := m.header.first(list + ".1")
	if first == "" || len(m.file.Faults) > 0 {
		return ""
	}
	m.listFix = m.mapping.replaced(list, first)
	return m.listFix.asFix()
}

// firstControl finds a control character other than a tab or a line end.
func firstControl(text string) (rune, bool) {
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || 0x7f <= r && r < 0xa0 {
			return r, true
		}
	}
	return 0, false
}

// What a spreadsheet makes of codes that it takes for numbers or dates.
var (
	roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$|^\d[.,]\d+e\+\d\d$`)
	shortDate     = regexp.MustCompile(`^\d\d?-` + shortMonth + `(-\d\d)?$|^` + shortMonth + `-\d\d$`)
)

const shortMonth = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`

// dateCode is a code that is a date, which is damage unless the list is one of dates.
type dateCode struct {
	row          int
	column, text string
	certain      bool
}

func (m *mapper) readCode(c *column) string {
	code := m.words(c)
	if code == "" {
		return ""
	}
	for _, place := range c.places {
		text, kind := m.row.Cell(place), m.row.Kind(place)
		switch {
		case kind == table.Date, kind == table.ShortDate:
			m.dateCodes = append(m.dateCodes, dateCode{row: m.row.Number, column: c.name, text: text, certain: kind == table.ShortDate})
		case m.Verbatim || m.export:
		case strings.IndexByte(text, '+') > 0 && roundedNumber.MatchString(text):
			m.cellFault(c.name, "%.40q is a long number that a spreadsheet has rounded, and its last digits are lost: take the original file, or format the column as text", text)
		case strings.IndexByte(text, '-') > 0 && len(text) <= len("10-Jan-01") && shortDate.MatchString(text):
			m.dateCodes = append(m.dateCodes, dateCode{row: m.row.Number, column: c.name, text: text})
		}
	}
	return code
}

func (m *mapper) checkDateCodes() {
	for _, code := range m.dateCodes {
		if code.certain || len(m.dateCodes) < len(m.entries) {
			m.fault(refdata.Fault{Row: code.row, Field: code.column, Problem: fmt.Sprintf(
				"the code is the date %s, which is what a spreadsheet makes of one such as 1-2: take the original file, or format the column as text and type it again", code.text)})
		}
	}
}
