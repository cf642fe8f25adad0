package listfile_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func TestTextAsPeopleSaveIt(t *testing.T) {
	const want = "NA en=Namibië; 007 en=Bond, J"
	var cases []readCase
	for name, file := range (pairs{
		"clean":             "code,name\nNA,Namibië\n007,\"Bond, J\"\n",
		"byte-order mark":   "\ufeffcode,name\nNA,Namibië\n007,\"Bond, J\"\n",
		"semicolons":        "code;name\nNA;Namibië\n007;Bond, J\n",
		"bars":              "code|name\nNA|Namibië\n007|Bond, J\n",
		"separator hint":    "sep=:\ncode:name\nNA:Namibië\n007:Bond, J\n",
		"UTF-16 with tabs":  asUTF16("code\tname\r\nNA\tNamibië\r\n007\tBond, J\r\n"),
		"lone CR":           "code,name\rNA,Namibië\r007,\"Bond, J\"\r",
		"no last line end":  "code,name\nNA,Namibië\n007,\"Bond, J\"",
		"title, blank rows": "Codes, as of May, 2026\n\n;\ncode;name\n\nNA;Namibië\n ; \n007;Bond, J\n\n",
		"outer spaces":      " CODE , Name\u00a0\n NA\u00a0, Namibië \n007, \"Bond, J\" \n",
		"short and long":    "code,name,note\nNA,Namibië\n007,\"Bond, J\",,,\n",
		"text as formulas":  "code,name\n=\"NA\",Namibië\n\"=\"\"007\"\"\",\"Bond, J\"\n",
		"DOS end of file":   "code,name\r\nNA,Namibië\r\n007,\"Bond, J\"\r\n\x1a",
		"header again":      "code,name\nNA,Namibië\n\ufeffcode,name\n007,\"Bond, J\"\n",
	}) {
		cases = append(cases, readCase{name: name, file: file, want: want})
	}
	runCases(t, append(cases,
		readCase{name: "named encoding", file: "code,name\nNA,Namibi\xeb\n", mapping: listfile.Mapping{Encoding: "Windows-1252"}, want: "NA en=Namibië"},
		readCase{name: "CRLF in a cell", file: "code,name\r\nA,\"one\r\ntwo\"\r\n", want: "A en=one\ntwo"},
		readCase{
			name: "stray quotes", file: "code,name\nA,Soka\"an\nB,\"Soka\"an\"\nC,\"Big\" apple\nD,\"Soka\"\"an\"\n",
			want: `A en=Soka"an; B en=Soka"an; C en="Big" apple; D en=Soka"an`,
		},
		readCase{name: "a publisher's apostrophes", file: "code,name\n'-1,'s-Hertogenbosch\nB,'=x\n", want: "'-1 en='s-Hertogenbosch; B en='=x", note: "apostrophe"},
		readCase{name: "a short row", file: "code,name,name_fr\nA,Apple\n", want: "A en=Apple fr=∅", note: "as if the rest were blank: 2."},
		readCase{name: "perhaps cut in the last cell", file: "code,name\nA,Apple\nB,Ban", want: "A en=Apple; B en=Ban", note: "Row 3 ends without"},
	))
}

func TestBadTextIsRefusedWithItsCause(t *testing.T) {
	runCases(t, []readCase{
		{name: "empty", file: "\n\n", problem: "is empty"},
		{name: "header only", file: "code,name\n", problem: "no row has a code"},
		{name: "cut in a row", file: "code,kind,name\nA,x,Apple\nB,x", problem: "row 3: file: the file ends after 2 of this row's 3 cells"},
		{name: "cut in a quote", file: "code,name\nA,Apple\nB,\"Ban", problem: "row 3: file: the file ends inside a quoted cell"},
		{name: "open quote", file: "code,name\nA,\"Apple\nB,\"Banana\"\n", problem: "row 2: file: a quotation mark in this row is never closed"},
		{name: "bare separator", file: "code,name\nA,Apple\nB,Bond, J\n", problem: "row 3: file: the row has 3 cells and the header 2"},
		{name: "not UTF-8", file: "code,name\nA,Apple\nNA,Namibi\xeb\n", problem: "row 3: file: has bytes that are not valid text: save it as UTF-8, or name its encoding; try the mapping {\"encoding\":\"windows-1252\"}"},
		{name: "not UTF-8, though named", file: "code,name\nNA,Namibi\xeb\n", mapping: listfile.Mapping{Encoding: "utf-8"}, problem: `"encoding"`},
		{name: "UTF-16 without a mark", file: asUTF16("code,name\nA,B\n")[2:], problem: `{"encoding":"utf-16le"}`},
		{name: "unknown encoding", file: "code,name\n", mapping: listfile.Mapping{Encoding: "ebcdic"}, problem: "mapping.encoding"},
		{name: "old workbook", file: "\xd0\xcf\x11\xe0\xa1\xb1", problem: "save it as .xlsx"},
	})
}

// The file is many blocks long, so rows, quotes and line ends fall on their edges.
func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", `"`, ",", ";", "\n", " ", "印"}
	var file strings.Builder
	out := csv.NewWriter(&file)
	out.UseCRLF = true
	check(t, out.Write([]string{"code", "name"}))
	var want []string
	for i := range 100_000 {
		label := "x"
		for range random.IntN(6) {
			label += pieces[random.IntN(len(pieces))]
		}
		want = append(want, strings.TrimSpace(label))
		check(t, out.Write([]string{strconv.Itoa(i), label}))
	}
	out.Flush()
	input, err := listfile.Read(t.Context(), fileOf(file.String()), listfile.Options{})
	check(t, err)
	if len(input.Codes) != len(want) {
		t.Fatalf("read %d rows of %d", len(input.Codes), len(want))
	}
	for i, entry := range input.Codes {
		if got, _ := entry.Labels[0].Label.Get(); got != want[i] || entry.Row != i+2 {
			t.Fatalf("row %d is %q, want row %d, %q", entry.Row, got, i+2, want[i])
		}
	}
}

func manyRows(n int) string {
	var file strings.Builder
	file.WriteString("code,name\n")
	for i := range n {
		fmt.Fprintf(&file, "%07d,Item %d\n", i, i)
	}
	return file.String()
}

func TestRowsCostNoAllocationsOfTheirOwn(t *testing.T) {
	const rows = 50_000
	file := fileOf(manyRows(rows))
	allocations := testing.AllocsPerRun(1, func() {
		_, err := listfile.Read(t.Context(), file, listfile.Options{})
		check(t, err)
	})
	if allocations > rows/10 {
		t.Errorf("%d rows took %.0f allocations", rows, allocations)
	}
}
