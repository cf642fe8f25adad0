package listfile_test

import (
	"archive/zip"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func TestNestedAndKeyedJSON(t *testing.T) {
	const tree = `[{"code":"1","name":"a","children":[{"code":"11","name":"b","children":[{"code":"111","name":"c","description":"d"}]}]},{"code":"2","name":"e"}]`
	const states = `[{"iso":"US","land":"x","states":[{"code":"CA","name":"a"},{"code":"NY","name":"b"}]},{"iso":"MX","land":"y","states":[{"code":"CA","name":"c"}]}]`
	runCases(t, []readCase{
		{name: "children", file: tree, want: "1 en=a en~=∅ parent=∅; 11 en=b en~=∅ parent=1; 111 en=c en~=d parent=11; 2 en=e en~=∅ parent=∅", account: "4 codes"},
		{name: "children under a stored mapping", file: tree, last: mapped("code", "name"), want: "1 en=a parent=∅; 11 en=b parent=1; 111 en=c parent=11; 2 en=e parent=∅"},
		{name: "children of a row that is left out", file: tree, mapping: mapped("code", "name").With(listfile.Mapping{Where: []string{"code!=11"}}), want: "1 en=a parent=∅; 111 en=c parent=1; 2 en=e parent=∅"},
		{
			name: "a nested list that is mapped", file: `[{"code":"A","name":"a","units":[{"code":"g","name":"gram"}]}]`, mapping: listfile.Mapping{Meta: pairs{"u": "units"}},
			want: `A en=a meta={"u":"[{\"code\":\"g\",\"name\":\"gram\"}]"}`, account: "1 codes",
		},
		{name: "references are no children", file: `[{"code":"A","name":"a","borders":[{"code":"B"}],"n":1}]`, want: "A en=a", account: "1 codes; columns [n]; lists [borders]"},
		{name: "deep in wrappers", file: `{"result":{"meta":{"page":1},"data":{"items":[{"code":"A","a":{"b":{"c":"x"}}}]}}}`, mapping: mapped("code", "a.b.c"), want: "A en=x"},
		{name: "the largest", file: `{"few":[{"code":"X","name":"x"}],"many":[{"code":"A","name":"a"},{"code":"B","name":"b"}]}`, want: "A en=a; B en=b", account: "2 codes; lists [few]"},
		{name: "not a small one for its plain headers", file: `{"few":[{"code":"X","name":"x"}],"many":[{"k":"A"},{"k":"B"},{"k":"C"}]}`, problem: `the columns found are "k"`},
		{name: "with a column of the outer record", file: states, mapping: mapped("{../iso}-{code}", "name"), want: "US-CA en=a; US-NY en=b; MX-CA en=c"},
		{name: "the outer records", file: states, mapping: mapped("iso", "land"), want: "US en=x; MX en=y", account: "2 codes; lists [states]"},
		{name: "keyed", file: `{"AD":{"name":"a"},"_note":"x","AE":{"name":"b"}}`, want: "AD en=a; AE en=b", account: "2 codes; skipped [2]"},
		{name: "keyed, with a code of its own", file: `{"aed":{"iso_code":"AED","name":"a"},"afn":{"iso_code":"AFN","name":"b"}}`, fixed: true, want: "AED en=a; AFN en=b"},
		{name: "keyed, with translations", file: `{"A":{"t":{"fr":{"name":"é"},"de":{"name":"ä"}}},"B":{"t":{"fr":{"name":"è"},"de":{"name":"ö"}}}}`, mapping: mapped("key", "t.fr.name"), want: "A en=é; B en=è"},
		{name: "pairs", file: `{"main":{"names":{"AD":"Andorra","AE":"Emirates"}}}`, fixed: true, want: "AD en=Andorra; AE en=Emirates"},
		{
			name: "lists by key", want: "A en=a; B en=b; C en=c; D en=d",
			file: `{"w":[{"code":"A","name":"a"}],"x":[{"code":"B","name":"b"}],"y":[{"code":"C","name":"c"}],"z":[{"code":"D","name":"d"}]}`,
		},
		{name: "rows as arrays", file: `[["code","name"],["A","a"]]`, want: "A en=a"},
		{name: "several labels in one", file: `[{"code":"A","names":["a","b"]}]`, mapping: mapped("code", "names"), problem: "holds several values"},
		{name: "the first of several", file: `{"A":["a","b"],"B":"c","C":"d"}`, mapping: mapped("key", "value"), fixed: true, want: "A en=a; B en=c; C en=d"},
		{name: "a code that only nested records have", file: `[{"id":1,"sub":[{"code":"A","name":"a"}]}]`, mapping: mapped("code", "name"), want: "A en=a", account: "1 codes"},
		{name: "a code that is called name", file: `[{"name":"aed","description":"UAE dirham"},{"name":"afn","description":"Afghani"}]`, fixed: true, want: "aed en=UAE dirham; afn en=Afghani"},
		{name: "a key that no database holds", file: `[{"code":"A","name":"a","x\u0000y":1}]`, want: "A en=a", account: "1 codes; columns [xy]"},
		{name: "too deep", file: strings.Repeat("[", 200), problem: "more than 100 deep"},
	})
}

func TestXMLRecords(t *testing.T) {
	runCases(t, []readCase{
		{
			name: "elements and attributes", want: `ALL en=Lek meta={"fund":null}; USN en=Dollar meta={"fund":"true"}`,
			file:    `<?xml version="1.0"?><T><Tbl><E><Nm>Lek</Nm><Ccy>ALL</Ccy></E><E><Nm Fund="true">Dollar</Nm><Ccy>USN</Ccy></E></Tbl></T>`,
			mapping: listfile.Mapping{Code: "Ccy", Label: pairs{"en": "Nm"}, Meta: pairs{"fund": "Nm.@Fund"}, Sheet: "E"},
		},
		{
			name: "languages", want: "A en=Apple fr=Pomme; B en=H2O fr=∅",
			file: `<l xmlns:x="u"><x:i code="A"><name xml:lang="fr">Pomme</name><name>Apple</name></x:i><x:i code="B"><name>H<sub>2</sub>O</name></x:i></l>`,
		},
		{name: "a record's own text", file: `<l><c id="AD">Andorra</c><c id="AE"><![CDATA[U&E]]></c></l>`, fixed: true, want: "AD en=Andorra; AE en=U&E"},
		{
			name: "nested, with only children", want: "1 en=a parent=∅; 11 en=b parent=1; 111 en=c parent=11; 2 en=d parent=∅",
			file: `<l><n code="1" name="a"><sub><n code="11" name="b"><sub><n code="111" name="c"/></sub></n></sub></n><n code="2" name="d"/></l>`,
		},
		{name: "one record", file: `<l><i><code>A</code><name>a</name></i></l>`, want: "A en=a"},
		{name: "a declared encoding", file: "<?xml version='1.0' encoding='ISO-8859-1'?><l><i code='A' name='\xe9'/><i code='B' name='b'/></l>", want: "A en=é; B en=b"},
		{name: "an entity", file: `<!DOCTYPE l [<!ENTITY e "x">]><l><i code="A" name="&e;"/></l>`, problem: "entity"},
		{name: "two documents", file: `<l><i code="A" name="a"/></l><l><i code="B" name="b"/></l>`, problem: "more than one XML document"},
		{name: "cut off", file: `<l><i code="A" name="a"/><i code="B" name="b"/>`, problem: "cut off"},
	})
}

func TestYAMLRecords(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	runCases(t, []readCase{
		{name: "scalars are text", file: "# Regions\n- code: 002\n  name: 1.10\n- code: NO\n  name: true\n", want: "002 en=1.10; NO en=true"},
		{name: "keyed", file: "---\nAD:\n  name: Andorra\nAE:\n  name: ~\n", want: "AD en=Andorra; AE en=∅"},
		{name: "merged", file: "base: &base\r\n  name: x\r\nlist:\r\n- {<<: *base, code: A}\r\n- {<<: *base, code: B, name: b}\r\n", want: "A en=x; B en=b"},
		{name: "a key twice", file: "AD: a\nAD: b\n", problem: `line 2: the key "AD" is given twice`},
		{name: "aliases without end", file: laughs, problem: "has aliases that stand for more than"},
		{name: "an alias in itself", file: "---\na: &a\n  <<: *a\n", problem: "alias"},
		{name: "two documents", file: "---\n- code: A\n---\n- code: B\n", problem: "more than one YAML document"},
		{name: "titles with colons are no YAML", file: "Title: Fruit\nDate: 2024\n\ncode,name\nA,a\n", want: "A en=a"},
	})
}

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var packed strings.Builder
	out := gzip.NewWriter(&packed)
	_, err := io.WriteString(out, content)
	check(t, cmp.Or(err, out.Close()))
	return packed.String()
}

func zipped(t *testing.T, files pairs) string {
	t.Helper()
	var packed strings.Builder
	out := zip.NewWriter(&packed)
	for name, content := range files {
		file, err := out.Create(name)
		check(t, err)
		_, err = io.WriteString(file, content)
		check(t, err)
	}
	check(t, out.Close())
	return packed.String()
}

func TestArchivesAndOtherFormats(t *testing.T) {
	const list = "code,name\nA,a\n"
	long := gzipped(t, manyRows(50_000))
	runCases(t, []readCase{
		{name: "gzip", file: gzipped(t, list), want: "A en=a"},
		{name: "gzip cut off", file: long[:len(long)/2], problem: "cut off or not valid gzip"},
		{name: "zip", file: zipped(t, pairs{"d/list.csv": list, "d/": "", "__MACOSX/._list.csv": "x"}), want: "A en=a"},
		{name: "a zipped workbook", file: zipped(t, pairs{"l.xlsx": book(t, [][]any{{"code", "name"}, {"A", "a"}}, nil)}), want: "A en=a"},
		{name: "a zip of two", file: zipped(t, pairs{"a.csv": list, "b.csv": list}), problem: "a zip archive of 2 files"},
		{name: "gzip twice", file: gzipped(t, gzipped(t, list)), problem: "an archive inside an archive"},
		{name: "ods", file: zipped(t, pairs{"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": ""}), problem: ".ods"},
		{name: "SQL", file: "-- Countries\n/* all */\nCREATE TABLE country (code text, name text);\n", problem: "an SQL dump"},
		{name: "SQL inserts", file: "INSERT INTO `c` (code,name) VALUES ('A','a');\n", problem: "an SQL dump"},
		{name: "HTML", file: "\n<!DOCTYPE html><html><body>Sign in", problem: "an HTML page"},
		{name: "FHIR as XML", file: `<?xml version="1.0" encoding="UTF-8"?><CodeSystem xmlns="http://hl7.org/fhir"/>`, problem: "FHIR as XML"},
		{name: "TOML", file: "[[item]]\ncode = \"A\"\n", problem: "TOML"},
	})
}
