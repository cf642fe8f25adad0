package listfile_test

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

var exportFormats = []listfile.Format{listfile.CSV, listfile.XLSX, listfile.JSON}

func export(tb testing.TB, format listfile.Format, codes []refdata.Code) string {
	tb.Helper()
	var file strings.Builder
	check(tb, listfile.Write(&file, format, refdata.ValueSet{Key: "things", DefaultLocale: "en"}, slices.Values(codes)))
	return file.String()
}

func named(code, label string) refdata.Code {
	return refdata.Code{Period: refdata.Period{Code: code, Labels: []refdata.Label{{Locale: "en", Label: label}}}}
}

func TestAnyTextSurvivesAnExport(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"=", "+", "-", "@", "'", `"`, ",", ";", "\t", "\r", "\n", " ", "\v", "<", "&", "_", "_x000D_", "_x005F", "x0041_", "0", "NA", "é", "\ufeff", "\uffff", "😀", `\.`,
	})
	text := rapid.Custom(func(t *rapid.T) string {
		return cmp.Or(strings.TrimSpace(strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "pieces"), "")), "x")
	})
	seed := 0
	for range 60 {
		var codes []refdata.Code
		var want []string
		for range 30 {
			seed += 3
			code := named(text.Example(seed), text.Example(seed+1))
			code.Labels[0].Description, code.Parent = text.Example(seed+2), code.Code
			codes = append(codes, code)
			want = append(want, fmt.Sprintf("%s en=%s en~=%s parent=%[1]s", code.Code, code.Labels[0].Label, code.Labels[0].Description))
		}
		for _, format := range exportFormats {
			input, err := listfile.Read(t.Context(), fileOf(export(t, format, codes)), listfile.Options{})
			check(t, err)
			for i := range want {
				if got, _, _ := strings.Cut(show(input.Codes[i:i+1]), " from="); got != want[i] {
					t.Fatalf("%s:\ngot  %q\nwant %q", format, got, want[i])
				}
			}
		}
	}
}

func TestFormulasStayTextInASpreadsheet(t *testing.T) {
	codes := []refdata.Code{named("007", "=1+1"), named("-1", "@SUM(A1)"), named("+62", "'=x"), named("NA", "'s-Hertogenbosch")}

	rows, err := csv.NewReader(strings.NewReader(export(t, listfile.CSV, codes))).ReadAll()
	check(t, err)
	var got []string
	for _, cells := range rows[1:] {
		got = append(got, cells[:2]...)
	}
	if want := []string{"007", "'=1+1", "'-1", "'@SUM(A1)", "'+62", "''=x", "NA", "'s-Hertogenbosch"}; !slices.Equal(got, want) {
		t.Errorf("CSV has %q, want %q", got, want)
	}

	workbook, err := excelize.OpenReader(strings.NewReader(export(t, listfile.XLSX, codes)))
	check(t, err)
	defer workbook.Close()
	for cell, want := range (pairs{"A2": "007", "B2": "=1+1", "A3": "-1", "B4": "'=x"}) {
		value, valueErr := workbook.GetCellValue("Sheet1", cell)
		kind, kindErr := workbook.GetCellType("Sheet1", cell)
		check(t, cmp.Or(valueErr, kindErr))
		if value != want || kind != excelize.CellTypeInlineString {
			t.Errorf("%s is %q of type %d, want the text %q", cell, value, kind, want)
		}
	}
}

func TestAJSONExportIsAnImportRequest(t *testing.T) {
	input, err := patch.Parse[refdata.ImportInput]([]byte(export(t, listfile.JSON, []refdata.Code{named("A", "Apple")})))
	check(t, err)
	if got, want := show(input.Codes), "A en=Apple parent=∅ from=∅ to=∅ sort=0 meta=∅"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	_, closed := io.Pipe()
	check(t, closed.Close())
	for _, format := range exportFormats {
		if err := listfile.Write(closed, format, refdata.ValueSet{}, slices.Values([]refdata.Code{named("A", "Apple")})); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	if _, err := listfile.ParseFormat("fhir"); !errors.Is(err, refdata.ErrInvalid) {
		t.Errorf("a format that is only read: got %v", err)
	}
}
