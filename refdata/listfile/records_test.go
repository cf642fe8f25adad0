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
		{name: "an object of names, none in the set's locale", file: `[{"code":"A","name":{"fr":"Pomme"},"description":["red"]}]`, want: "A fr=Pomme"},
		{name: "an object that is asked for", file: `[{"code":"A","name":"x","size":{ "g": 1.50 }}]`, mapping: listfile.Mapping{Metadata: "size"}, want: `A en=x meta={"g":1.50}`},
		{
			name: "one locale in two spellings", want: "A pt-BR=a; B pt-BR=b",
			file: `[{"code":"A","labels":[{"locale":"pt-BR","label":"a"}]},{"code":"B","labels":[{"locale":" pt-br","label":"b"}]}]`,
		},
		{
			name: "an entry with what is not read", want: `A en=a meta={"n":1}`, note: `Not read: "replace".`,
			file: `[{"code":"A","metadata":{"n":1},"labels":[{"locale":"en","label":"a"}],"replace":true}]`,
		},
		{name: "a bad locale", file: `[{"code":"A","labels":[{"locale":"en","label":"a"},{"locale":"fr.","label":"b"}]}]`, problem: `row 1: labels: the locale "fr."`},
		{name: "labels of another kind", file: `[{"code":"A","name":"x","labels":["red"]}]`, mapping: listfile.Mapping{Meta: pairs{"tags": "labels"}}, want: `A en=x meta={"tags":"[\"red\"]"}`},
		{name: "the first of two arrays", file: two, want: "A en=Apple", note: `the file has "fruit", "nuts"`},
		{name: "the array asked for", file: two, mapping: listfile.Mapping{Sheet: "nuts"}, want: "P en=Pecan"},
		{name: "cut off", file: "[{\"code\":\"A\",\"name\":\"Apple\"},\n{\"code\":", problem: "cut off or not valid JSON: line 2"},
		{name: "a repeated key", file: `[{"code":"A","code":"B","name":"x"}]`, problem: "duplicate"},
		{name: "one record a line", file: "{\"code\":\"A\"}\n{\"code\":\"B\"}\n", problem: "more than one JSON value"},
		{name: "no records", file: `{"codes":[]}`, problem: "no array of records"},
		{name: "an item that is no record", file: `[{"code":"A","name":"x"},"B"]`, problem: "row 2: file: this item"},
		{name: "not UTF-8", file: "[{\"code\":\"A\",\"name\":\"\xe9\"}]", problem: "name its encoding"},
	})
}

func TestFHIR(t *testing.T) {
	system := func(rest string) string { return `{` + rest + `,"resourceType":"CodeSystem"}` }
	const active = `meta={"notSelectable":null,"status":null}`
	runCases(t, []readCase{
		{
			name: "the sample", file: sample(t, "visit-types.fhir.json"), note: `The code stands in for a missing display: "FAX"`,
			want: `ONSITE en=On site en~=∅ id=Di tempat parent=∅ meta={"notSelectable":true,"status":null} heading; ` +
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
		{
			name: "properties as FHIR defines them",
			file: system(`"property":[{"code":"isA","uri":"http://hl7.org/fhir/concept-properties#parent"},{"code":"abstract","uri":"http://hl7.org/fhir/concept-properties#notSelectable"}],` +
				`"concept":[{"code":"A","display":"a","property":[{"code":"abstract","valueBoolean":true}]},{"code":"B","display":"b"},` +
				`{"code":"C","display":"c","property":[{"code":"isA","valueCode":"B"},{"code":"isA","valueCode":"A"}]}]`),
			want: `A en=a en~=∅ parent=∅ meta={"abstract":true,"otherParents":null} heading; B en=b en~=∅ parent=∅ meta={"abstract":null,"otherParents":null}; ` +
				`C en=c en~=∅ parent=B meta={"abstract":null,"otherParents":["A"]}`,
		},
		{
			name: "deprecated is still in use, and retired is not",
			file: system(`"concept":[{"code":"A","display":"a","property":[{"code":"status","valueCode":"deprecated"}]},` +
				`{"code":"B","display":"b","property":[{"code":"retirementDate","valueDateTime":"2020-01-01"}]}]`),
			want: `A en=a en~=∅ parent=∅ to=∅ meta={"retirementDate":null,"status":"deprecated"}; B en=b en~=∅ parent=∅ to=2019-12-31 meta={"retirementDate":"2020-01-01","status":null}`,
		},
		{
			name: "a translation before a synonym", want: "A de=Name en=a en~=∅ parent=∅; B de=Erw en=b en~=∅ parent=∅",
			file: system(`"concept":[{"code":"A","display":"a","designation":[{"language":"de","use":{"code":"900000000000013009"},"value":"Synonym"},{"language":"de","value":"Name"}]},` +
				`{"code":"B","display":"b","_display":{"extension":[{"url":"http://hl7.org/fhir/StructureDefinition/translation",` +
				`"extension":[{"url":"lang","valueCode":"de"},{"url":"content","valueString":"Erw"}]}]}}]`),
		},
		{name: "a bad language", file: system(`"concept":[{"code":"A","designation":[{"language":"x!","value":"y"}]}]`), problem: "row 1: designation.language"},
		{name: "no concepts", file: system(`"content":"not-present"`), problem: "defines no concepts"},
		{name: "another resource", file: `{"resourceType":"ValueSet"}`, problem: "only a CodeSystem"},
		{name: "cut off", file: sample(t, "visit-types.fhir.json")[:700], problem: "cut off"},
	})
}

func TestGenericode(t *testing.T) {
	packaging := sample(t, "packaging.gc")
	latin1 := strings.NewReplacer("UTF-8", "ISO-8859-1", "×", "\xd7").Replace(packaging)
	const want = "BOX en=Box id=Kotak; CRT en=Crate id=Peti; PAL en=Pallet, 120 × 80 cm id=Palet, 120 × 80 cm; SCK en=Sack id=Karung"
	runCases(t, []readCase{
		{name: "the sample", file: packaging, want: want},
		{name: "values by position", file: regexp.MustCompile(`Value ColumnRef="\w+"`).ReplaceAllString(packaging, "Value"), want: want},
		{name: "in UTF-16", file: asUTF16(strings.Replace(packaging, "UTF-8", "UTF-16", 1)), want: want},
		{name: "in a named encoding", file: latin1, mapping: listfile.Mapping{Encoding: "iso-8859-1"}, want: want},
		{name: "in the encoding that it declares", file: latin1, want: want},
		{name: "in another than it declares", file: strings.Replace(packaging, "×", "\xd7", 1), problem: "name its encoding"},
		{name: "saved again as UTF-8", file: strings.Replace(packaging, "UTF-8", "ISO-8859-1", 1), want: want},
		{
			name: "a name after a column that only has the word", want: "A en=Apple",
			file: `<CodeList><ColumnSet><Column Id="code"/><Column Id="former-name"><Data Lang="en"/></Column><Column Id="name"><Data Lang="en"/></Column></ColumnSet>` +
				`<SimpleCodeList><Row><Value><SimpleValue>A</SimpleValue></Value><Value/><Value><SimpleValue>Apple</SimpleValue></Value></Row></SimpleCodeList></CodeList>`,
		},
		{name: "a tag closed by another", file: strings.Replace(packaging, "</Row>", "</Value>", 1), problem: "row 1: file: is damaged"},
		{name: "cut off", file: packaging[:len(packaging)-100], problem: "row 4: file: is damaged, cut off"},
		{name: "an unknown column", file: strings.Replace(packaging, `ColumnRef="english"`, `ColumnRef="x"`, 1), problem: "row 1: file: a value is in a column"},
		{name: "an entity", file: strings.NewReplacer("<gc:CodeList", `<!DOCTYPE a [<!ENTITY e "x">]><gc:CodeList`, "Kotak", "&e;").Replace(packaging), problem: "entity"},
		{
			name: "columns by their short names", want: "A en=Alpha beta",
			file: `<CodeList><ColumnSet><Column Id="c"><ShortName>Code</ShortName></Column><Column Id="n"><ShortName>Name</ShortName></Column></ColumnSet>` +
				"<SimpleCodeList><Row><Value><SimpleValue>A</SimpleValue></Value><Value><SimpleValue>Alpha\n    beta</SimpleValue></Value></Row></SimpleCodeList></CodeList>",
		},
		{name: "another kind of CodeList", file: `<CodeList><Code code="A" name="a"/><Code code="B" name="b"/></CodeList>`, want: "A en=a; B en=b"},
	})
}
