package listfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func TestTheFirstAdviceLoadsEveryRow(t *testing.T) {
	runCases(t, []readCase{
		{name: "no header, and small letters", file: "en,English\nfr,French\nde,German\n", fixed: true, want: "en en=English; fr en=French; de en=German"},
		{name: "no header, and one column", file: "AED\nAFN\nALL\n", fixed: true, want: "AED en=AED; AFN en=AFN; ALL en=ALL"},
		{
			name: "one column with a stray separator", file: "A1\nA2\nA3,w\nA4\nA5\n", fixed: true,
			problem: "row 3: file: the row has 2 cells",
		},
		{name: "no header, and a first code unlike the next", file: "font/1d-x\ntext/csv\nimage/png\n", fixed: true, want: "font/1d-x en=font/1d-x; text/csv en=text/csv; image/png en=image/png"},
		{name: "a row that is commented out", file: "Kode,Nama,Ket\nA,Apel,x\nC,Ceri,x\n# old ones\n#B,,y\n", fixed: true, want: "A en=Apel; C en=Ceri"},
		{name: "a label that is sometimes a list", file: `{"A":"a","B":"b","C":["c","d"]}`, fixed: true, want: "A en=a; B en=b; C en=c"},
		{name: "a blank label", file: "code,name\nA,a\nB,\n", fixed: true, want: "A en=a; B en=B"},
		{name: "a blank label and other headers", file: "Kode,Nama\nA,Apel\nB,\nC,Ceri\n", fixed: true, want: "A en=Apel; B en=B; C en=Ceri"},
		{name: "numbers are no labels", file: "code,gdp\nAD,3100\nAE,50800\n", fixed: true, want: "AD en=AD; AE en=AE"},
		{name: "dates are no codes", file: "created,series,title\n2020-01-02,alder,Red alder\n2021-03-04,birch,Grey birch\n", fixed: true, want: "alder en=Red alder; birch en=Grey birch"},
		{
			name: "a field that sometimes repeats is not the list", fixed: true, want: "A1 en=Apple; B1 en=Bean",
			file: `<l><i ref="A1" text="Apple"><see to="x"/><see to="y"/></i><i ref="B1" text="Bean"><see to="z"/></i></l>`,
		},
		{
			name: "a small list does not stand in for a large one with the same code", mapping: listfile.Mapping{Code: "k"}, fixed: true, want: "A en=Apple; B en=Bean; C en=Corn",
			file: `{"few":[{"k":"X","name":"x"}],"many":[{"k":"A","t":"Apple"},{"k":"B","t":"Bean"},{"k":"C","t":"Corn"}]}`,
		},
		{
			name: "a column with a blank is no part of a key", file: "code,name,zone\nA,a,x\nA,b,y\nB,c,\n", fixed: true,
			want: "A en=a; A en=b; B en=c",
		},
	})
}

func TestTheAdvisedCodeIsOneThatEveryRowHas(t *testing.T) {
	var file strings.Builder
	file.WriteString("ident,radio_code,name\n")
	for i := range 400 {
		radio := fmt.Sprint("R", i)
		if i > 300 {
			radio = ""
		}
		fmt.Fprintf(&file, "P%d,%s,Port %d\n", i, radio, i)
	}
	if got := fixFor(t, file.String(), listfile.Options{}).Code; got != "ident" {
		t.Errorf("the advised code is %q, want ident", got)
	}
}

func TestNoRecordIsPassedOverInSilence(t *testing.T) {
	const both = "A en=a; B en=b"
	const rows = `<SimpleCodeList><Row><Value ColumnRef="code"><SimpleValue>A</SimpleValue></Value><Value ColumnRef="name"><SimpleValue>a</SimpleValue></Value></Row></SimpleCodeList>`
	runCases(t, []readCase{
		{name: "XML records with a language each", file: `<l><i code="A" name="a" lang="en"/><i code="B" name="b" lang="fr"/></l>`, want: both, account: "2 codes; columns [@lang]"},
		{name: "XML records named by their codes", file: `<l><A><name>a</name><n>1</n></A><B><name>b</name><n>2</n></B></l>`, want: both},
		{name: "XML lists side by side", file: `<l><new on="1"><i code="A" name="a"/><i code="B" name="b"/></new><old on="2"><i code="C" name="c"/></old></l>`, want: both, account: "2 codes; lists [old.i]"},
		{name: "one XML record of another name", file: `<l><i code="A" name="a"/><i code="B" name="b"/><old code="C" name="c"/></l>`, want: both, account: "2 codes; lists [old]"},
		{
			name: "a list beside the nested one that is read", want: both, account: "2 codes; lists [old]",
			file: `[{"id":1,"new":[{"code":"A","name":"a"},{"code":"B","name":"b"}],"old":[{"code":"C","name":"c"}]}]`,
		},
		{name: "the top of a tree", file: `{"code":"A","name":"a","parts":[{"code":"B","name":"b","parts":[]}]}`, want: "A en=a parent=∅; B en=b parent=A"},
		{name: "the top of a tree in XML", file: `<l><n code="A" name="a"><n code="B" name="b"/></n></l>`, want: "A en=a parent=∅; B en=b parent=A"},
		{name: "a wrapper with a code and a name", file: `{"code":"200","name":"Fruit","data":[{"code":"A","name":"a"},{"code":"B","name":"b"}]}`, want: both},
		{
			name: "a tree with other headers", fixed: true, want: "A en=Ash parent=∅; A1 en=Bay parent=A; A2 en=Elm parent=A; A3 en=Fir parent=A; A4 en=Oak parent=A",
			file: `[{"k":"A","t":"Ash","sub":[{"k":"A1","t":"Bay"},{"k":"A2","t":"Elm"},{"k":"A3","t":"Fir"},{"k":"A4","t":"Oak"}]}]`,
		},
		{name: "pages of records", file: `[{"page":1},[{"code":"A","name":"a"}],[{"code":"B","name":"b"}]]`, want: both, account: "2 codes; skipped [1]; columns [page]"},
		{name: "a row among records", file: `[{"code":"A","name":"a"},["B","b"]]`, problem: "row 2: file: this item of the array is not a record"},
		{name: "a list of pairs", file: "- AD: Andorra\n- AE: Emirates\n", fixed: true, want: "AD en=Andorra; AE en=Emirates"},
		{name: "a list of keyed records", file: "- A:\n    name: a\n- B:\n    name: b\n", want: both},
		{
			name: "XML fields that have their names as attributes", mapping: mapped("f.code", "f.name"), want: both, account: "2 codes; columns [f.name.@key]",
			file: `<t><row><f name="code">A</f><f name="name" key="1">a</f></row><row><f name="name">b</f><f name="code">B</f></row></t>`,
		},
		{
			name: "two such fields of one name", mapping: mapped("@code", "f.name"), problem: `no column "f.name"`,
			file: `<t><row code="A"><f name="name">a</f><f name="name">b</f></row><row code="B"><f name="name">c</f></row></t>`,
		},
		{name: "a code that is a word for a total", file: "code,name\nkg,Kilogram\ncount,1 piece\n", want: "kg en=Kilogram; count en=1 piece"},
		{name: "codes under the header name", file: "name,desc\nA00,Cholera\nA01,Typhoid fever\n", fixed: true, want: "A00 en=Cholera; A01 en=Typhoid fever"},
		{name: "bare values in JSON", file: `{"version":"1","codes":["AD","AE"]}`, fixed: true, want: "AD en=AD; AE en=AE"},
		{name: "bare values in XML", file: `<l><c>AD</c><c>AE</c></l>`, fixed: true, want: "AD en=AD; AE en=AE"},
		{name: "labels in a shape that is not ours", file: `[{"code":"A","labels":[{"locale":"en","text":"a"}]}]`, mapping: mapped("code", "labels.1.text"), want: "A en=a"},
		{name: "deprecated on a date", file: "code,name,Deprecated\nA,a,\nB,b,1989-01-01\n", want: "A en=a to=∅; B en=b to=1989-01-01"},
		{name: "genericode with its columns elsewhere", file: `<CodeList><ColumnSetRef/>` + rows + `</CodeList>`, want: "A en=a"},
		{name: "two genericode lists in one file", file: strings.Repeat(sample(t, "packaging.gc"), 2), problem: "more than one XML document"},
	})
}
