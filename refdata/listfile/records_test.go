package listfile_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/listfile"
)

func TestJSONRecords(t *testing.T) {
	const two = `{"tags":["x"],"fruit":[{"code":"A","name":"Apple"}],"nuts":[{"code":"P","name":"Pecan"}]}`
	runCases(t, []readCase{
		{name: "bare, with keys that come late", file: `[{"code":1.10,"name":"A"},{"name":"B","code":"007","name_fr":"Bé"}]`, want: "1.10 en=A fr=∅; 007 en=B fr=Bé"},
		{name: "in UTF-16", file: asUTF16(`{"é":[{"code":"A","name":"é"}]}`), want: "A en=é"},
		{name: "an object of names", file: `[{"code":"A","name":{"en":"Apple","fr":"Pomme"}}]`, want: "A en=Apple fr=Pomme"},
		{name: "the first of two arrays", file: two, want: "A en=Apple", note: `the file has "fruit", "nuts"`},
		{name: "the array asked for", file: two, mapping: listfile.Mapping{Sheet: "nuts"}, want: "P en=Pecan"},
		{name: "cut off", file: "[{\"code\":\"A\",\"name\":\"Apple\"},\n{\"code\":", problem: "cut off or not valid JSON: line 2"},
		{name: "a repeated key", file: `[{"code":"A","code":"B","name":"x"}]`, problem: "duplicate"},
		{name: "one record a line", file: "{\"code\":\"A\"}\n{\"code\":\"B\"}\n", problem: "more than one JSON value"},
		{name: "no records", file: `{"a":[1,2]}`, problem: "no array of records"},
		{name: "an item that is no record", file: `[{"code":"A","name":"x"},"B"]`, problem: "row 2: file: this item"},
		{name: "not UTF-8", file: "[{\"code\":\"A\",\"name\":\"\xe9\"}]", problem: "--encoding"},
	})
}

func TestFHIR(t *testing.T) {
	system := func(rest string) string { return `{` + rest + `,"resourceType":"CodeSystem"}` }
	const active = `meta={"notSelectable":null,"status":null}`
	runCases(t, []readCase{
		{
			name: "the sample", file: sample(t, "visit-types.fhir.json"), note: `The code stands in for a missing display: "FAX"`,
			want: `ONSITE en=On site en~=∅ id=Di tempat parent=∅ meta={"notSelectable":true,"status":null}; ` +
				`CLINIC en=Clinic visit en~=The patient comes to the clinic. id=Kunjungan klinik parent=ONSITE ` + active + `; ` +
				`HOME en=Home visit en~=∅ id=Kunjungan rumah parent=ONSITE ` + active + `; REMOTE en=Remote en~=∅ id=Jarak jauh parent=∅ ` + active + `; ` +
				`VIDEO en=Video call en~=∅ id=∅ parent=REMOTE ` + active + `; FAX en=FAX en~=∅ id=∅ parent=REMOTE meta={"notSelectable":null,"status":"retired"} deprecated`,
		},
		{
			name: "parents as properties",
			file: system(`"language":"en-GB","concept":[{"code":"A","display":"a","property":[{"code":"child","valueCode":"B"}]},{"code":"B","display":"b"},` +
				`{"code":"C","display":"c","property":[{"code":"subsumedBy","valueCode":"B"}]}]`),
			want: "A en=a en~=∅ parent=∅; B en=b en~=∅ parent=A; C en=c en~=∅ parent=B",
		},
		{
			name: "a new language since the last import", last: listfile.Mapping{Code: "code", Label: pairs{"en": "display"}},
			file: system(`"concept":[{"code":"A","display":"a","designation":[{"value":"synonym"},{"language":"en","value":"other"},` +
				`{"language":"de","use":{"code":"definition"},"value":"lang"},{"language":"de","value":"kurz"}]}]`),
			want: "A de=kurz de~=lang en=a en~=∅ parent=∅",
		},
		{name: "a bad language", file: system(`"concept":[{"code":"A","designation":[{"language":"x!","value":"y"}]}]`), problem: "row 1: designation.language"},
		{name: "no concepts", file: system(`"content":"not-present"`), problem: "defines no concepts"},
		{name: "another resource", file: `{"resourceType":"ValueSet"}`, problem: "only a CodeSystem"},
		{name: "cut off", file: sample(t, "visit-types.fhir.json")[:700], problem: "cut off"},
	})
}

func TestGenericode(t *testing.T) {
	packaging := sample(t, "packaging.gc")
	const want = "BOX en=Box id=Kotak; CRT en=Crate id=Peti; PAL en=Pallet, 120 × 80 cm id=Palet, 120 × 80 cm; SCK en=Sack id=Karung"
	runCases(t, []readCase{
		{name: "the sample", file: packaging, want: want},
		{name: "values by position", file: regexp.MustCompile(`Value ColumnRef="\w+"`).ReplaceAllString(packaging, "Value"), want: want},
		{name: "in UTF-16", file: asUTF16(strings.Replace(packaging, "UTF-8", "UTF-16", 1)), want: want},
		{name: "in a declared encoding", file: strings.NewReplacer("UTF-8", "ISO-8859-1", "×", "\xd7").Replace(packaging), want: want},
		{name: "cut off", file: packaging[:len(packaging)-100], problem: "row 4: file: is damaged, cut off"},
		{name: "an unknown column", file: strings.Replace(packaging, `ColumnRef="english"`, `ColumnRef="x"`, 1), problem: "row 1: file: a value is in a column"},
		{name: "an entity", file: strings.NewReplacer("<gc:CodeList", `<!DOCTYPE a [<!ENTITY e "x">]><gc:CodeList`, "Kotak", "&e;").Replace(packaging), problem: "entity"},
		{name: "other XML", file: `<?xml version="1.0"?><list/>`, problem: "only a genericode CodeList"},
	})
}
