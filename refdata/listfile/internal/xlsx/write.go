package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/xml"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

const (
	sheetPart = "xl/worksheets/sheet1.xml"
	// sheetStart freezes the header and gives each column a width and a style.
	sheetStart = xml.Header + `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">` +
		`<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>` +
		`<cols><col min="1" max="%d" width="24" customWidth="1" style="%d"/></cols><sheetData>`
	sheetEnd = `</sheetData></worksheet>`
)

// Write saves rows of text, each of width cells, as a workbook. It takes an
// empty one from excelize and streams the sheet into it.
// The library's own stream writer would spool the sheet to disk and
// replace control characters.
func Write(w io.Writer, width int, rows iter.Seq[[]string]) error {
	empty, textStyle, err := emptyWorkbook()
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, part := range empty.File {
		if part.Name == sheetPart {
			continue
		}
		if err := archive.Copy(part); err != nil {
			return err
		}
	}
	part, err := archive.Create(sheetPart)
	if err != nil {
		return err
	}
	if err := writeSheet(part, width, rows, textStyle); err != nil {
		return err
	}
	return archive.Close()
}

// emptyWorkbook has the style Text, under which an edited 007 or =1+1 stays as typed.
func emptyWorkbook() (*zip.Reader, int, error) {
	book := excelize.NewFile()
	defer book.Close()
	style, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return nil, 0, err
	}
	saved, err := book.WriteToBuffer()
	if err != nil {
		return nil, 0, err
	}
	archive, err := zip.NewReader(bytes.NewReader(saved.Bytes()), int64(saved.Len()))
	return archive, style, err
}

func writeSheet(w io.Writer, width int, rows iter.Seq[[]string], style int) error {
	letters := make([]string, width)
	for i := range letters {
		name, err := excelize.ColumnNumberToName(i + 1)
		if err != nil {
			return table.Refuse(0, "format", "the set has more locales than a sheet has columns; export it as CSV or JSON")
		}
		letters[i] = name
	}
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, sheetStart, len(letters), style)
	cellStart := fmt.Sprintf(`" s="%d" t="inlineStr"><is><t>`, style)
	var line []byte
	count := 0
	for cells := range rows {
		count++
		if count > excelize.TotalRows {
			return table.Refuse(0, "format", "the set has more codes than a sheet has rows; export it as CSV or JSON")
		}
		number := strconv.Itoa(count)
		line = appendAll(line[:0], `<row r="`, number, `">`)
		for i, cell := range cells {
			if cell != "" {
				line = appendAll(line, `<c r="`, letters[i], number, cellStart, escapeCell(cell), `</t></is></c>`)
			}
		}
		if _, err := out.Write(append(line, "</row>"...)); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(sheetEnd) // Flush reports a failure too
	return out.Flush()
}

func appendAll(line []byte, parts ...string) []byte {
	for _, part := range parts {
		line = append(line, part...)
	}
	return line
}

// cellEscaper writes text for XML, with what XML cannot hold as _xHHHH_.
// It replaces single bytes only, so that it copies no text that it leaves alone.
var cellEscaper = func() *strings.Replacer {
	pairs := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;"}
	for char := range rune(' ') {
		if char != '\t' && char != '\n' {
			pairs = append(pairs, string(char), fmt.Sprintf("_x%04X_", char))
		}
	}
	return strings.NewReplacer(pairs...)
}()

// looksEscaped is text that a reader could take for the start of _xHHHH_.
var looksEscaped = regexp.MustCompile(`_(x[0-9A-Fa-f]{4})`)

func escapeCell(text string) string {
	if strings.Contains(text, "_x") {
		text = looksEscaped.ReplaceAllString(text, "_x005F_$1")
	}
	return strings.ReplaceAll(strings.ReplaceAll(cellEscaper.Replace(text), "\ufffe", "_xFFFE_"), "\uffff", "_xFFFF_")
}
