package xlsx

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

// cellStyles turns a workbook's numbers into the text that they show.
type cellStyles struct {
	formats  []*numberFormat // by style
	date1904 bool
	scratch  *excelize.File // formats one cell at a time
}

type numberFormat struct {
	id     int
	code   string // "" for a built-in format
	layout string // for a date, its ISO 8601 layout
	kind   table.Kind
	style  int // in the scratch workbook, once used
}

// Excel's own limits are 65,490 styles, 250 formats and 255 characters a format.
const (
	maxStyles      = 1 << 17
	maxFormats     = 2000
	maxFormatBytes = 1000
)

func (c *cellStyles) read(x *xmlwalk.Reader) error {
	byID := map[int]*numberFormat{}
	for list := range x.Children() {
		if list != "numFmts" && list != "cellXfs" {
			continue
		}
		for _, attrs := range x.Children() {
			id, _ := strconv.Atoi(attrs.Get("numFmtId")) // absent is 0, General
			code := attrs.Get("formatCode")
			if list == "numFmts" || byID[id] == nil {
				byID[id] = newNumberFormat(id, code)
			}
			if list == "cellXfs" {
				c.formats = append(c.formats, byID[id])
			}
			if len(c.formats) > maxStyles || len(byID) > maxFormats || len(code) > maxFormatBytes {
				return table.TooLarge(0, "has more cell formats, or longer ones, than a spreadsheet allows")
			}
		}
	}
	return x.Err
}

// Built-in formats.
const (
	exponentFormat    = 11
	dayMonthFormat    = 16
	monthYearFormat   = 17
	dateAndTimeFormat = 22
	engineeringFormat = 48
	textFormat        = 49
)

// formatLiterals are the parts of a number format that are not placeholders.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].|;.*|general|am/pm`)

func newNumberFormat(id int, code string) *numberFormat {
	f := &numberFormat{id: id, code: code}
	placeholders := formatLiterals.ReplaceAllString(strings.ToLower(code), "")
	has := func(letters string) bool { return strings.ContainsAny(placeholders, letters) }
	builtIn := code == ""
	switch {
	case builtIn && id == dateAndTimeFormat, has("dy") && has("hs"):
		f.layout, f.kind = time.DateTime, table.Date
	case builtIn && (id == dayMonthFormat || id == monthYearFormat), has("d") != has("y"):
		f.layout, f.kind = time.DateOnly, table.ShortDate
	case has("d"), builtIn && (id == 14 || id == 15 || 27 <= id && id <= 31 || id == 36 || 50 <= id && id <= 58):
		f.layout, f.kind = time.DateOnly, table.Date
	case builtIn && (id == exponentFormat || id == engineeringFormat), strings.Contains(placeholders, "e+"):
		f.id, f.code = 0, "" // an exponent hides digits that the cell still holds
	}
	return f
}

func (c *cellStyles) format(style string) *numberFormat {
	i, _ := strconv.Atoi(style) // absent is 0
	if i < 0 || i >= len(c.formats) {
		return &numberFormat{}
	}
	return c.formats[i]
}

// showISODate serves the few programs that store a date as text.
func (c *cellStyles) showISODate(value, style string) string {
	t, err := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(value, "Z"))
	if err != nil {
		return value
	}
	return t.Format(cmp.Or(c.format(style).layout, time.DateTime))
}

// show gives a number as its cell shows it, but a date always as its whole day
// in ISO 8601, since what a date cell shows depends on who opens it.
func (c *cellStyles) show(value, style string) (string, table.Kind, error) {
	const lastDay = 2958465 // 9999-12-31
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return value, table.Plain, nil // it is text, and shows as it is
	}
	plain := plainNumber(value, number)
	switch f := c.format(style); {
	case f.layout != "" && (number < 0 || number >= lastDay+1):
		return fmt.Sprintf("the cell is formatted as a date but holds %.40s", value), table.Unreadable, nil
	case f.layout != "":
		t, err := excelize.ExcelDateToTime(number, c.date1904)
		return t.Round(time.Second).Format(f.layout), f.kind, err
	case f.code == "" && (f.id == 0 || f.id == textFormat), f.code == "@", strings.EqualFold(f.code, "general"):
		return plain, table.Plain, nil
	case f.code != "" && strings.Trim(f.code, "0") == "" && isDigits(plain):
		return f.code[:max(0, len(f.code)-len(plain))] + plain, table.Plain, nil
	default:
		text, err := c.formatted(plain, f)
		return text, table.Plain, err
	}
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// plainNumber has the 15 digits that Excel keeps, and no exponent: a long
// numeric code is its digits, however narrow its column.
func plainNumber(value string, number float64) string {
	if isDigits(value) {
		return value
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64) // FormatFloat wrote it
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (c *cellStyles) formatted(number string, f *numberFormat) (text string, err error) {
	const sheet, cell = "Sheet1", "A1"
	if c.scratch == nil {
		c.scratch = excelize.NewFile() // in memory only, so it needs no Close
	}
	if f.style == 0 {
		style := excelize.Style{NumFmt: f.id}
		if f.code != "" {
			style = excelize.Style{CustomNumFmt: &f.code}
		}
		f.style, err = c.scratch.NewStyle(&style)
		if err != nil {
			return "", err
		}
	}
	if err := cmp.Or(c.scratch.SetCellDefault(sheet, cell, number), c.scratch.SetCellStyle(sheet, cell, cell, f.style)); err != nil {
		return "", err
	}
	text, err = c.scratch.GetCellValue(sheet, cell)
	return strings.ToValidUTF8(text, ""), err
}
