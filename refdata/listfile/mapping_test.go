package listfile_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func TestPlainHeaders(t *testing.T) {
	runCases(t, []readCase{
		{
			name: "all of them", file: "Code,Label,Name (fra),Description,Parent,Valid From,validTo,sort-order,deprecated\nA,Apple,Pomme,Red,,2020,,1.0,\nB,Bean,,,A,,2026-07,,yes\n",
			want: "A en=Apple en~=Red fr=Pomme parent=∅ from=2020 to=∅ sort=1; B en=Bean en~=∅ fr=∅ parent=A from=∅ to=2026-07 sort=∅ deprecated",
		},
		{name: "the set's locale", file: "code,name,label_en\nA,Apel,Apple\n", locale: "id", want: "A en=Apple id=Apel"},
		{name: "description as the label", file: "code,description\nA,Apple\n", want: "A en=Apple"},
		{name: "words that are also languages", file: "code,name,name_alt,name_new,name_cn\nA,Apple,x,y,z\n", want: "A en=Apple"},
		{name: "a description without its label", file: "code,name,description_fr\nA,Apple,Rouge\n", want: "A en=Apple"},
		{name: "parents of another list", file: "code,name,parent\nA,Apple,X\nB,Bean,Y\n", want: "A en=Apple; B en=Bean", note: "map it as the parent"},
		{name: "a mistake in a tree", file: "code,name,parent\nA,Apple,A\nB,Bean,A\nC,Corn,Z\n", want: "A en=Apple parent=A; B en=Bean parent=A; C en=Corn parent=Z"},
		{name: "deprecated holds something else", file: "code,name,deprecated\nA,Apple,in 4.1\n", want: "A en=Apple", note: `"deprecated" is not read`},
		{name: "a mistake among flags", file: "code,name,deprecated\nA,Apple,no\nB,Bean,nope\n", problem: `row 3: deprecated: "nope"`},
		{name: "grouped digits", file: "code;name;sort_order\nA;Apple;2.000\n", problem: `row 2: sort_order: "2.000"`},
		{name: "none", file: "Title\nid,text,x\n1,2,3\n", problem: `the codes and which the labels; the columns found are "id", "text", "x"`},
		{name: "twice", file: "code,name,name\nA,B,C\n", problem: "columns 2 and 3 both have this name"},
	})
}

func TestGivenAndRememberedMappings(t *testing.T) {
	const file = "Item  No,code,name,Nama,parent,Ledger\n1,A,Apple,Apel,,008\n2,B,Bean,,A,\n"
	full := listfile.Mapping{Code: "item no", Label: pairs{"IND": "NAMA"}}
	runCases(t, []readCase{
		{name: "a whole one is taken as it stands", file: file, mapping: full, want: "1 id=Apel; 2 id=∅", note: `Not read, since the mapping does not name them: "parent", "name"`},
		{name: "a partial one is completed", file: file, mapping: listfile.Mapping{Label: pairs{"id": "name"}}, want: "A id=Apple parent=∅; B id=Bean parent=A"},
		{
			name: "metadata stays text, and blank clears", file: file, mapping: listfile.Mapping{Code: "code", Label: pairs{"en": "name"}, Meta: pairs{`n"o`: "ledger"}},
			want: `A en=Apple meta={"n\"o":"008"}; B en=Bean meta={"n\"o":null}`,
		},
		{
			name: "a key over a column of objects", file: "code,name,more,n\nA,Apple,\"{\"\"n\"\":1,\"\"m\"\":1.10}\",x\n", mapping: listfile.Mapping{Metadata: "more", Meta: pairs{"n": "n"}},
			want: `A en=Apple meta={"m":1.10,"n":"x"}`,
		},
		{name: "a given parent is kept", file: "code,name,parent\nA,Apple,X\n", mapping: listfile.Mapping{Parent: "parent"}, want: "A en=Apple parent=X"},
		{
			name: "a missing column", file: "\ufeff" + file, mapping: listfile.Mapping{Code: "code", Label: pairs{"en": "Text"}},
			problem: `there is no column "Text"; the columns found are "Item  No", "code", "name", "Nama", "parent", "Ledger"`,
		},
		{name: "a bad locale", file: file, mapping: listfile.Mapping{Label: pairs{"english!": "name"}}, problem: "mapping.label"},
		{name: "one locale twice", file: file, mapping: listfile.Mapping{Label: pairs{"de": "name", "deu": "Nama"}}, problem: "two columns for de"},
		{name: "the last one", file: file, last: full, want: "1 id=Apel; 2 id=∅", note: "as in the last import"},
		{name: "not the last one, with a column gone", file: "code,name\nA,Apple\n", last: full, want: "A en=Apple"},
		{name: "not the last one, with a column given", file: file, last: full, mapping: listfile.Mapping{Code: "code"}, want: "A en=Apple parent=∅; B en=Bean parent=A"},
		{
			name: "not the last one, for an export", file: "code,label_en,label_id,metadata_json\n'-1,Apple,Apel,\n",
			last: listfile.Mapping{Code: "code", Label: pairs{"en": "label_id"}}, want: "-1 en=Apple id=Apel meta=∅",
		},
		{name: "a misspelt column in an export", file: "code,label_en,valid_too,metadata_json\nA,Apple,2020,\n", want: "A en=Apple meta=∅", note: `Not read: "valid_too".`},
		{name: "not the last encoding", file: "code,name\nA,é\n", last: listfile.Mapping{Code: "code", Label: pairs{"en": "name"}, Encoding: "latin1"}, want: "A en=é"},
	})
}

func TestWhatIsKeptOfAFile(t *testing.T) {
	const text = "Fruit\nKey,Text\nA,Apple\n,Nothing\n\nB,Bean\n"
	file := fileOf(text)
	file.Name = `C:\lists\FRUIT.CSV`
	last := listfile.Mapping{Code: "key", Label: pairs{"en": "text"}, Duplicates: refdata.DuplicatesMerge}
	var done, total int64
	input, err := listfile.Read(t.Context(), file, listfile.Options{Last: last, Progress: func(d, n int64) { done, total = d, n }})
	check(t, err)
	want := &refdata.SourceFile{
		Name: "FRUIT.CSV", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Skipped: []int{4},
		Mapping: `{"code":"Key","label":{"en":"Text"},"duplicates":"merge"}`,
		Notes:   []string{"The columns are mapped as in the last import."},
		Columns: pairs{"code": "Key", "labels.en": "Text"},
		Account: &refdata.Account{Rows: 6, Codes: 2, Others: []refdata.RowGroup{
			{Fate: refdata.RowTitle, Count: 1, Rows: []int{1}},
			{Fate: refdata.RowHeader, Count: 1, Rows: []int{2}},
			{Fate: refdata.RowSkipped, Reason: "no code", Count: 1, Rows: []int{4}},
			{Fate: refdata.RowBlank, Count: 1, Rows: []int{5}},
		}},
	}
	if !reflect.DeepEqual(input.File, want) {
		t.Errorf("got  %+v\nwant %+v", input.File, want)
	}
	if input.Duplicates != refdata.DuplicatesMerge || input.Codes[1].Row != 6 || done != file.Size || total != file.Size {
		t.Errorf("duplicates %q, last row %d, progress %d of %d", input.Duplicates, input.Codes[1].Row, done, total)
	}
}

func TestParseMappingNamesWhatIsWrong(t *testing.T) {
	for text, want := range (pairs{
		`{"lable":{}}`: "lable", `{"label":"name"}`: "label", `{"duplicates":"drop"}`: "mapping.duplicates",
		`{"dateOrder":"dmy"}`: "mapping.dateOrder", `{"meta":{"a":""}}`: "mapping.meta", `[]`: "object",
	}) {
		if _, err := listfile.ParseMapping([]byte(text)); !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal that names %s", text, err, want)
		}
	}
}

func TestDefaultLocale(t *testing.T) {
	for file, want := range (pairs{
		"code,name\n":                            "en",
		"code,label_id,label_en\n":               "en",
		"code,label_id,label_fr\n":               "id",
		"code,label_id,label_en,metadata_json\n": "id",
		sample(t, "packaging.gc"):                "en",
		`{"resourceType":"CodeSystem","language":"de-CH","concept":[{"code":"A"}]}`: "de-CH",
	}) {
		if got, err := listfile.DefaultLocale(t.Context(), fileOf(file), listfile.Mapping{}); got != want || err != nil {
			t.Errorf("%.50q: got %q, %v, want %q", file, got, err, want)
		}
	}
}
