package listfile_test

import (
	"archive/zip"
	"cmp"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/acuan/acuan/refdata/listfile"
)

// book saves a workbook whose first sheet has these rows, after edit.
func book(tb testing.TB, rows [][]any, edit func(*excelize.File)) string {
	tb.Helper()
	f := excelize.NewFile()
	defer f.Close()
	for i, cells := range rows {
		check(tb, f.SetSheetRow("Sheet1", "A"+strconv.Itoa(i+1), &cells))
	}
	if edit != nil {
		edit(f)
	}
	saved, err := f.WriteToBuffer()
	check(tb, err)
	return saved.String()
}

// withPart replaces one part of a workbook.
func withPart(tb testing.TB, workbook, name, content string) string {
	tb.Helper()
	archive, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	check(tb, err)
	var saved strings.Builder
	out := zip.NewWriter(&saved)
	for _, part := range archive.File {
		if part.Name != name {
			check(tb, out.Copy(part))
		}
	}
	part, err := out.CreateHeader(&zip.FileHeader{Name: name})
	check(tb, err)
	_, err = io.WriteString(part, content)
	check(tb, cmp.Or(err, out.Close()))
	return saved.String()
}

const firstSheet = "xl/worksheets/sheet1.xml"

// headed is a sheet's XML up to its second row, in a workbook whose shared strings are code and name.
const headed = `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>`

func TestACellIsTheTextItShows(t *testing.T) {
	var cases []readCase
	for _, c := range []struct {
		value        any
		format, want string
	}{
		{7, "000", "007"}, {1234, "000", "1234"}, {1.1, "0.00", "1.10"}, {101, `00\.00`, "01.01"}, {1234.5, "#,##0.0", "1,234.5"},
		{1.2000000000000002, "General", "1.2"}, {1e15, "General", "1000000000000000"}, {true, "General", "TRUE"}, {"007", "@", "007"},
		{5, `0 "days"`, "5 days"}, {45293, "m/d/yy", "2024-01-02"}, {45293, "[$-421]dd mmmm yyyy", "2024-01-02"},
		{45293, "mmm-yy", "2024-01-02"}, {1101012001, "0.00E+00", "1101012001"}, {45293.5, "d/m/yyyy h:mm", "2024-01-02 12:00:00"}, {1, "yyyy-mm-dd", "1900-01-01"},
		{61, "yyyy-mm-dd", "1900-03-01"}, {2958465, "yyyy-mm-dd", "9999-12-31"},
	} {
		file := book(t, [][]any{{"code", "name"}, {"x", c.value}}, func(f *excelize.File) {
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			check(t, cmp.Or(err, f.SetCellStyle("Sheet1", "B2", "B2", style)))
		})
		cases = append(cases, readCase{name: c.want, file: file, want: "x en=" + c.want})
	}
	runCases(t, cases)
}

func TestWorkbooks(t *testing.T) {
	fruit := [][]any{{"code", "name"}, {"A", "Apple"}}
	sheet := func(xml string) string { return withPart(t, book(t, fruit, nil), firstSheet, headed+xml) }
	nuts := func(f *excelize.File) {
		_, err := f.NewSheet("Nuts")
		check(t, cmp.Or(err, f.SetSheetRow("Nuts", "B3", &[]any{"code", "name"}), f.SetSheetRow("Nuts", "B4", &[]any{"P", "Pecan", "aside"})))
	}
	const end = "</sheetData></worksheet>"
	runCases(t, []readCase{
		{
			name: "the sample", file: sample(t, "shifts.xlsx"), mapping: listfile.Mapping{Code: "code", Label: pairs{"id": "name_id"}, ValidFrom: "valid_from"},
			want: "001 id=Sif pagi from=2024-01-02; 002 id=Sif siang from=2024-01-02; 003 id=Sif malam from=2024-03-04; 012 id=Siaga from=2025-06-07",
		},
		{name: "the first of two sheets", file: book(t, fruit, nuts), want: "A en=Apple", note: "Name the sheet to read another"},
		{name: "past a cover sheet", file: book(t, [][]any{{"Read me"}}, nuts), want: "P en=Pecan"},
		{name: "the sheet asked for", file: book(t, fruit, nuts), mapping: listfile.Mapping{Sheet: "nuts"}, want: "P en=Pecan"},
		{name: "the last import's sheet", file: book(t, fruit, nuts), last: listfile.Mapping{Code: "code", Label: pairs{"en": "name"}, Sheet: "Nuts"}, want: "P en=Pecan"},
		{name: "a missing sheet", file: book(t, fruit, nuts), mapping: listfile.Mapping{Sheet: "Seeds"}, problem: `the file has "Sheet1", "Nuts"`},
		{
			name: "merged cells", want: "A en=Apple parent=∅; B en=Bean parent=A; C en=Corn parent=A; D en=Date parent=∅",
			file: book(t, [][]any{{"code", "name", "parent"}, {"A", "Apple"}, {"B", "Bean", "A"}, {"C", "Corn"}, {"D", "Date"}}, func(f *excelize.File) {
				check(t, f.MergeCell("Sheet1", "C3", "C4"))
			}),
		},
		{
			name: "dates counted from 1904", want: "A en=Apple from=2024-01-02",
			file: book(t, [][]any{{"code", "name", "valid_from"}, {"A", "Apple", 43831}}, func(f *excelize.File) {
				style, err := f.NewStyle(&excelize.Style{NumFmt: 14})
				check(t, cmp.Or(err, f.SetCellStyle("Sheet1", "C2", "C2", style), f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)})))
			}),
		},
		{
			name: "runs, phonetic guides and formulas", want: "A1 en=東京",
			file: sheet(`<row><c t="str"><f>"A"&amp;1</f><v>A1</v></c><c t="inlineStr"><is><r><rPr/><t>東</t></r><r><t>京</t></r><rPh><t>トウ</t></rPh></is></c><c t="e"><v>#N/A</v></c></row>` + end),
		},
		{name: "an escaped surrogate pair", file: sheet(`<row><c><v>1</v></c><c t="str"><v>_xD83C__xDF4E_ x</v></c></row>` + end), want: "1 en=🍎 x"},
		{name: "an error in a mapped cell", file: sheet(`<row r="7"><c><v>1</v></c><c t="e"><v>#REF!</v></c></row>` + end), problem: "row 7: name: the cell shows the error #REF!"},
		{name: "a formula never worked out", file: sheet(`<row><c><v>1</v></c><c><f>A2</f></c></row>` + end), problem: "no saved result"},
		{name: "a formula of text never worked out", file: sheet(`<row><c><v>1</v></c><c t="str"><f>A2</f></c></row>` + end), problem: "no saved result"},
		{name: "a formula whose result is blank", file: sheet(`<row><c><v>1</v></c><c t="str"><f>""</f><v/></c></row>` + end), want: "1 en=∅"},
		{
			name: "a raised capital", want: "21 en=Miningᵀ",
			file: sheet(`<row><c><v>21</v></c><c t="inlineStr"><is><r><t>Mining</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>T</t></r></is></c></row>` + end),
		},
		{
			name: "a raised footnote mark", want: "01 en=x",
			file: sheet(`<row><c t="inlineStr"><is><r><t>01</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>1</t></r></is></c><c t="str"><v>x</v></c></row>` +
				`<row r="4"><c t="str"><v>1) Provisional</v></c></row>` + end),
		},
		{
			name: "a code that became a date", problem: "row 3: code: the code is the date 2026-01-01",
			file: book(t, [][]any{{"code", "name"}, {"1.1", "One"}, {46023, "Was 1-1"}}, func(f *excelize.File) {
				style, err := f.NewStyle(&excelize.Style{NumFmt: 16})
				check(t, cmp.Or(err, f.SetCellStyle("Sheet1", "A3", "A3", style)))
			}),
		},
		{
			name: "a header of two rows", want: "A en=Apple fr=Pomme", mapping: listfile.Mapping{Code: "code", Label: pairs{"en": "name", "fr": "#3"}},
			file: book(t, [][]any{{"code", "name"}, {nil, "English", "French"}, {"A", "Apple", "Pomme"}}, func(f *excelize.File) {
				check(t, cmp.Or(f.MergeCell("Sheet1", "A1", "A2"), f.MergeCell("Sheet1", "B1", "C1")))
			}),
		},
		{name: "a sheet cut off", file: sheet(`<row><c><v>1</v></c><c><v>2</v></c></row><row><c>`), problem: "row 3: file: is damaged"},
		{name: "a string that is not there", file: sheet(`<row><c t="s"><v>99</v></c></row>` + end), problem: "no shared string"},
		{name: "an archive cut off", file: sample(t, "shifts.xlsx")[:3000], problem: "is damaged"},
		{name: "another archive", file: withPart(t, sample(t, "shifts.xlsx"), "_rels/.rels", `<R><R Type="officeDocument" Target="word/document.xml"/></R>`), problem: "no xlsx workbook"},
	})
}
