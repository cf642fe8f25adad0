package listfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func mapped(code, label string) listfile.Mapping {
	return listfile.Mapping{Code: code, Label: pairs{"en": label}}
}

func TestAFaultyRowDoesNotBecomeTheHeader(t *testing.T) {
	file := "ISO,Country\n"
	for i := range 60 {
		file += fmt.Sprintf("%c%c,Land %d\n", 'A'+i/26, 'A'+i%26, i)
	}
	file = strings.Replace(file, "Land 27", "Bonaire, Saba", 1)
	runCases(t, []readCase{
		{name: "no mapping", file: file, problem: `the columns found are "ISO", "Country"`},
		{name: "the mapping offered", file: file, fixed: true, problem: "row 29: file: the row has 3 cells and the header 2"},
		{name: "its cells as the mapping", file: file, mapping: mapped("BB", "Bonaire"), problem: "row 29: mapping: this row looks like data"},
	})
}

func TestFindingTheHeader(t *testing.T) {
	const provinces = "11,ACEH\n12,SUMATERA UTARA\n13,SUMATERA BARAT\n"
	const allProvinces = "11 en=ACEH; 12 en=SUMATERA UTARA; 13 en=SUMATERA BARAT"
	const fruit = "A,Apple\nB,Bean\n"
	const bothFruits = "A en=Apple; B en=Bean"
	noHeader := listfile.Mapping{Code: "#1", Label: pairs{"en": "#2"}, HeaderRow: new(0)}
	runCases(t, []readCase{
		{
			name: "under a title as wide as it", file: "Daftar Kode,Wilayah,2024\n\nKode,Nama,Ket\n11,Aceh,x\n12,Riau,\n", fixed: true,
			want: "11 en=Aceh; 12 en=Riau", account: "2 codes; title [1]; blank [2]; header [3]; columns [Ket]",
		},
		{name: "in unknown words", file: "Luettelo,Alueet,Vuosi\n\nTunnus,Nimi,Muu\n11,Aceh,x\n12,Riau,y\n", problem: `found are "Tunnus", "Nimi", "Muu"`},
		{name: "under a title that is mapped", file: "Daftar,Wilayah\nKode,Nama\n11,Aceh\n12,Riau\n", mapping: mapped("Daftar", "Wilayah"), want: "11 en=Aceh; 12 en=Riau"},
		{name: "under group headings", file: "General,,Details,More\nCode*,Name (1),Size,Unit\nA,Apple,1,g\n", want: "A en=Apple"},
		{name: "under group headings, in other words", file: "General,,Details,More\nItem*,Wording,Size,Unit\nA1,Apple,1,g\nB1,Bean,2,g\n", problem: `found are "Item*"`},
		{name: "in a comment", file: "# Fruit\n#code,name\n" + fruit, want: bothFruits},
		{name: "at the end of a long comment", file: strings.Repeat("# Fruit, by us\n", 200) + "# code\tname\nA\tApple\n", want: "A en=Apple"},
		{name: "none, under a comment", file: "# Provinces, by code\n" + provinces, fixed: true, want: allProvinces},
		{name: "in two rows", file: "code,name,\n,English,French\nA,Apple,Pomme\n", mapping: listfile.Mapping{Code: "code", Label: pairs{"fr": "French"}}, want: "A fr=Pomme"},
		{name: "above column numbers", file: "code,name\n(1),(2)\n" + fruit, want: bothFruits, account: "2 codes; header [1 2]"},
		{name: "above units", file: "code,name\n(text),(max. 40)\n" + fruit, want: bothFruits},
		{name: "above its translation", file: "code,name\nKode,Nama\n" + fruit, want: bothFruits},
		{name: "above codes that are its words", file: "code,name\nid,Identifier\ncode,Code of it\nname,Name\n", want: "id en=Identifier; code en=Code of it; name en=Name"},
		{name: "sorted in among the data", file: "A,Apple\nB,Bean\ncode,name\nD,Date\n", problem: "row 1: mapping: this row looks like data, but stands above the header in row 3"},
		{name: "with a column that it does not name", file: "code,\n" + fruit, fixed: true, want: bothFruits},
		{name: "with a name twice", file: "code,name,name\nA,Apple,x\n", fixed: true, want: "A en=Apple"},

		{name: "none", file: provinces, problem: `{"code":"#1","label":{"en":"#2"},"headerRow":0}`},
		{name: "none, with the first row's cells as columns", file: provinces, mapping: mapped("11", "ACEH"), problem: `"headerRow":0`},
		{name: "none, mended", file: provinces, mapping: mapped("11", "ACEH"), fixed: true, want: allProvinces},
		{name: "none, by places alone", file: provinces, mapping: mapped("#1", "#2"), problem: `"headerRow":0`},
		{name: "none, from Indonesia on", file: "ID,Indonesia\nIE,Ireland\nIL,Israel\n", mapping: mapped("ID", "Indonesia"), problem: `"headerRow":0`},
		{name: "none, under a title", file: "Provinces\n\n" + provinces, problem: `"headerRow":0`},
		{name: "none, as said", file: provinces, mapping: noHeader, want: allProvinces, account: "3 codes"},
		{name: "none, as last time", file: provinces, last: noHeader, want: allProvinces},
		{name: "none last time, and one now", file: "name,code\nApple,A\n", last: noHeader, want: "A en=Apple"},

		{name: "by places", file: "Fruit\nKey,Text\n" + fruit, mapping: mapped("#1", "#2"), want: bothFruits},
		{name: "in the row given", file: "X,Y\n" + fruit, mapping: listfile.Mapping{Code: "X", Label: pairs{"en": "Y"}, HeaderRow: new(1)}, want: bothFruits},
		{name: "far down", file: strings.Repeat("title\n", 300) + "code,name\n" + fruit, mapping: listfile.Mapping{HeaderRow: new(301)}, want: bothFruits},
		{name: "in a row that is not there", file: "code,name\n", mapping: listfile.Mapping{HeaderRow: new(9)}, problem: "mapping.headerRow"},
		{name: "moved since last time", file: "New title\nKey,Text\n" + fruit, last: listfile.Mapping{Code: "Key", Label: pairs{"en": "Text"}, HeaderRow: new(1)}, want: bothFruits},
	})
}

func TestRemarksAreNoCodes(t *testing.T) {
	const start = "code,name\nA,Apple\nB,Bean\n"
	const both = "A en=Apple; B en=Bean"
	var cases []readCase
	for _, remark := range []string{
		"# checked, in May, by us\n", "#checked\n", "// end\n", "\nSource: Statistics Office\n", "Source: Statistics Office, 2024, page 3\n", "\nSource,Statistics Office\n",
		"\nTotal,2\n", "Total,2\n", "\nTotal\n", "\nTOTAL,2 items\n", "\nPrepared by the office\n", "\nNotes:\nAll codes are final.\n", "© 2024 Office,\n",
		"\nCODE,Name\n", ",see the annex\n",
	} {
		cases = append(cases, readCase{name: remark, file: start + remark, want: both})
	}
	runCases(t, append(cases,
		readCase{name: "a row of sums", file: "code,name,n\nA,Apple,1\nTotal,,1\n", want: "A en=Apple"},
		readCase{name: "labels that start like comments", file: "name,code\nHorses,01\n-- Other,02\n# of legs,03\n", want: "01 en=Horses; 02 en=-- Other; 03 en=# of legs"},
		readCase{name: "listed", file: start + "\nTotal,2\n", want: both, account: "2 codes; header [1]; blank [4]; skipped [5]"},
		readCase{name: "codes after a gap", file: start + "\n99,Other\n\nTOTAL,All fruit\n#F00,Red\n", want: both + "; 99 en=Other; TOTAL en=All fruit; #F00 en=Red"},
		readCase{name: "a code without a label after a gap", file: start + "\nC,\n", want: both + "; C en=∅"},
		readCase{name: "beside the table", file: "code,name,,\nA,Apple,,ask Sari\nB,Bean,,\n", want: both, account: "2 codes; header [1]; columns [#4]"},
		readCase{name: "beside the table, past the header", file: "code,name\nA,Apple,,ask Sari\nB,Bean\n", want: both, account: "2 codes; header [1]; columns [#4]"},
		readCase{name: "footnotes", file: "code,name\nA*,Apple (1)\nB,Bean\n\n* provisional\n(1) also crab apples\n", want: both, note: `left out of "A*", "Apple (1)"`},
		readCase{name: "a code with and without its footnote", file: "code,name\nA*,Apple\nA,Apple\n\n* provisional\n", want: "A en=Apple; A en=Apple", account: "1 codes; header [1]; blank [4]; skipped [5]; merged [3]"},
		readCase{name: "a star that nothing explains", file: "code,name\nG01*,Meningitis\n", want: "G01* en=Meningitis", note: "is kept in these codes"},
	))
}

func TestDamagedCells(t *testing.T) {
	runCases(t, []readCase{
		{name: "a rounded code", file: "code,name\n1.10101E+09,First\n", problem: `row 2: code: "1.10101E+09" is a long number that a spreadsheet has rounded`},
		{name: "a code that became a date", file: "code,name\n1-13,a\n2-Jan,b\n", problem: "row 3: code: the code is the date 2-Jan"},
		{name: "a list of months", file: "code,name\nJan-24,a\nFeb-24,b\n", want: "Jan-24 en=a; Feb-24 en=b"},
		{name: "a control character", file: "code,name\nA,Ap\x1b[2Jple\n", problem: "row 2: name: \"Ap\\x1b[2Jple\" has the control character U+001B"},
		{name: "twins by normal form", file: "code,name\n\u00c5L,a\nA\u030aL,b\n", problem: `row 3: code: "A\u030aL" looks the same as "\u00c5L" in row 2`},
		{name: "twins by kind of space", file: "code,name\nC D,a\nC\u00a0D,b\n", problem: "row 3: code:"},
		{name: "twins by case", file: "code,name\nkg,a\nKG,b\n", want: "kg en=a; KG en=b", note: `"kg and KG"`},
		{name: "twins in an export", file: "code,label_en,metadata_json\nC D,a,\nC\u00a0D,b,\n", want: "C D en=a meta=∅; C\u00a0D en=b meta=∅"},
		{name: "quotes that swallow a row", file: "code,name\nA,\"Apple\nB,Bean\nC,Corn 5\"\nD,Date\n", problem: `row 2: file: a quotation mark in this row takes in the row "B,Bean"`},
		{name: "a cell of several lines", file: "code,name\nA,\"Apple, with\nB, C and D\"\n", want: "A en=Apple, with\nB, C and D"},
		{name: "a separator that shifts a row", file: "code,name,note\nA,Apple,\nB,Bond, J,\nC,Corn,\n", problem: "row 3: file: the row has 4 cells"},
	})
}
