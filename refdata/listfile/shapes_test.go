package listfile_test

import (
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func TestTrees(t *testing.T) {
	levels := listfile.Mapping{Levels: []string{"section", "group", "class"}}
	const stairs = "section,group,class,name\nA,,,a\n,01,,b\n,,011,c\nB,,,d\n,,021,e\n"
	const tree = "A en=a parent=∅; 01 en=b parent=A; 011 en=c parent=01; B en=d parent=∅; 021 en=e parent=B"
	runCases(t, []readCase{
		{name: "a column for each level", file: stairs, mapping: levels, want: tree},
		{name: "levels that the refusal offers", file: stairs, fixed: true, want: tree},
		{name: "levels as last time", file: stairs, last: levels.With(listfile.Mapping{Label: pairs{"en": "name"}}), want: tree},
		{
			name: "levels that repeat those above", file: "section,group,class,name\nA,01,011,c\nA,01,,b\nA,,,a\n", mapping: levels,
			want: "011 en=c parent=01; 01 en=b parent=A; A en=a parent=∅",
		},
		{
			name: "by prefix", file: "code,name\n01.1.1,c\n01,a\n01.1,b\n31-33,m\n311,f\n3111,g\n", mapping: listfile.Mapping{ParentByPrefix: true},
			want: "01.1.1 en=c parent=01.1; 01 en=a parent=∅; 01.1 en=b parent=01; 31-33 en=m parent=∅; 311 en=f parent=31-33; 3111 en=g parent=311",
		},
		{name: "by a row's id", file: "id,code,name,parent_id\n1,A,a,0\n2,B,b,1\n", want: "A en=a parent=∅; B en=b parent=A"},
		{name: "by ids that are also codes", file: "id,code,name,parent_id\n1,2,a,\n2,1,b,1\n", want: "2 en=a parent=∅; 1 en=b parent=2"},
		{name: "by codes, beside an id", file: "id,code,name,parent_id\n1,A,a,\n2,B,b,A\n", want: "A en=a parent=∅; B en=b parent=A"},
		{
			name: "by a key that no row has", file: "n,code,name,up\n1,A,a,\n2,B,b,7\n", mapping: listfile.Mapping{Parent: "up", ParentKey: "n"},
			problem: `row 3: up: no row has "7" in "n"`,
		},
		{name: "words for no parent", file: "code,name,parent\nA,a,-\nB,b,NULL\nC,c,root\nD,d,0\n", want: "A en=a parent=∅; B en=b parent=∅; C en=c parent=∅; D en=d parent=∅"},
		{name: "such a word as a code", file: "code,name,parent\nNA,a,-\nKH,b,NA\n", want: "NA en=a parent=∅; KH en=b parent=NA"},
		{name: "levels and a parent", file: stairs, mapping: listfile.Mapping{Levels: []string{"section"}, Parent: "group"}, problem: "mapping.levels"},
		{
			name: "headings", file: "code,name,kind\nA,a,group\nB,b,item\n", mapping: listfile.Mapping{Heading: "kind=group"},
			want: "A en=a heading; B en=b",
		},
		{name: "a heading that is a code", file: "code,name,heading\n0101,a,01\n0102,b,1\n", want: "0101 en=a; 0102 en=b", note: `"heading" is not read`},
	})
}

func TestWithdrawnCodes(t *testing.T) {
	const second = "A en=a; B en=b deprecated"
	runCases(t, []readCase{
		{name: "a status", file: "code,name,status\nA,a,Active\nB,b,withdrawn\n", want: second},
		{name: "a status that is not known", file: "code,name,status\nA,a,active\nB,b,paused\n", problem: `{"deprecated":"status=paused"}`},
		{name: "a status of ones and zeros", file: "code,name,status\nA,a,1\nB,b,0\n", fixed: true, want: second},
		{name: "a status of another kind", file: "code,name,status\nA,a,Member State\n", want: "A en=a", note: `"status" is not read`},
		{name: "active", file: `[{"code":"A","name":"a","active":true},{"code":"B","name":"b","active":false}]`, want: second},
		{name: "active as yes and no", file: "code,name,Is active\nA,a,\nB,b,N\n", want: second},
		{name: "the values given", file: "code,name,s\nA,a,1\nB,b,X\n", mapping: listfile.Mapping{Deprecated: "s=w,x"}, want: second},
		{name: "an end date", file: "code,name,start_date,end_date\nA,a,2020,2021\n", want: "A en=a from=2020 to=2021"},
		{name: "withdrawn on a date", file: "code,name,withdrawn\nA,a,\nB,b,2021-03-01\n", want: "A en=a to=∅; B en=b to=2021-03-01"},
		{name: "a stored mapping that leaves the status out", file: "code,name,status\nB,b,withdrawn\n", last: mapped("code", "name"), want: "B en=b", note: `does not name them: "status"`},
		{name: "a stored column with an equals sign", file: "code,name,x=old\nB,b,yes\n", last: mapped("code", "name").With(listfile.Mapping{Deprecated: "x=old"}), want: "B en=b deprecated"},
	})
}

func TestChoosingRowsAndColumns(t *testing.T) {
	const file = "land,code,name\nAD,02,Canillo\nAE,02,Dubai\n\"Korea, South\",03,\n,04,Nowhere\n"
	where := func(conditions ...string) listfile.Mapping { return listfile.Mapping{Where: conditions} }
	runCases(t, []readCase{
		{name: "where", file: file, mapping: where("land=ad"), want: "02 en=Canillo", account: "1 codes; header [1]; filtered [3 4 5]"},
		{name: "where not", file: file, mapping: where("land!=AD,AE", "name!="), want: "04 en=Nowhere"},
		{name: "where either", file: file, mapping: where("land=AD", "land=Korea, South"), want: "02 en=Canillo; 03 en=∅"},
		{name: "where nothing is", file: file, mapping: where("land=XX"), problem: "no row with a code is left"},
		{name: "where, over the last mapping", file: file, mapping: where("land=AE"), last: mapped("land", "name"), want: "AE en=Dubai"},
		{name: "where without a value", file: file, mapping: where("land"), problem: "mapping.where"},
		{
			name: "joined columns", file: file, mapping: listfile.Mapping{Code: "{land}-{#2}", BlankLabel: listfile.BlankLabelSkip},
			want: "AD-02 en=Canillo; AE-02 en=Dubai", account: "2 codes; header [1]; skipped [4]; skipped [5]",
		},
		{name: "a joined column that is missing", file: file, mapping: listfile.Mapping{Code: "{state}-{code}"}, problem: `there is no column "state"`},
		{name: "the code for a blank label", file: "code,name\nA,\n", mapping: listfile.Mapping{BlankLabel: listfile.BlankLabelCode}, want: "A en=A"},
		{name: "codes alone", file: "code\nA\nB\n", fixed: true, want: "A en=A; B en=B"},
		{name: "the file's order", file: "code,name\nB,b\nA,a\nB,b\n", mapping: listfile.Mapping{KeepOrder: true}, want: "B en=b sort=1; A en=a sort=2; B en=b sort=1"},
	})
}

func TestPartialMappings(t *testing.T) {
	partial := listfile.Mapping{Partial: true}
	runCases(t, []readCase{
		{name: "a translation", file: "code,name_fr\nA,Pomme\n", mapping: partial, want: "A fr=Pomme"},
		{name: "only the fields named", file: "code,name,to\nA,Old name,1\n", mapping: partial.With(listfile.Mapping{Link: pairs{"old": "to"}}), want: `A meta={"old":"1"}`},
		{name: "a blank label", file: "code,name,sort_order\nA,,1\n", mapping: partial, want: "A sort=1"},
		{name: "parents that are not in the file", file: "code,parent\nKH,NA\nB,-\n", mapping: partial, want: "KH parent=NA; B parent=∅"},
		{name: "nothing to change", file: "code,x\nA,1\n", mapping: partial, problem: "which column holds the labels"},
		{name: "parents by prefix", file: "code,name\n11,a\n", mapping: partial.With(listfile.Mapping{ParentByPrefix: true}), problem: "needs the whole list"},
		{name: "codes alone, as last time", file: "item\nA\n", last: listfile.Mapping{Code: "item", BlankLabel: listfile.BlankLabelCode}, want: "A en=A"},
	})
}

func TestTheOptionsOfOneImportAreNotKept(t *testing.T) {
	mapping, err := listfile.ParseMapping([]byte(`{"partial":true,"overwrite":true,"effective":"2026-07-01"}`))
	check(t, err)
	input, err := listfile.Read(t.Context(), fileOf("code,name\nA,a\n"), listfile.Options{Mapping: mapping, Last: mapped("code", "name")})
	check(t, err)
	if want := (refdata.ImportOptions{Partial: true, Overwrite: true, Effective: refdata.Day(2026, 7, 1)}); input.ImportOptions != want {
		t.Errorf("the options are %+v, want %+v", input.ImportOptions, want)
	}
	if want := refdata.JSON(`{"code":"code","label":{"en":"name"}}`); input.File.Mapping != want {
		t.Errorf("the mapping kept is %s, want %s", input.File.Mapping, want)
	}
}

func TestRepeatedCodes(t *testing.T) {
	const subdivisions = "land,code,name,type\nAD,02,Canillo,Parish\nAE,02,Dubai,Emirate\nAF,02,Balkh,Parish\n"
	merge := listfile.Mapping{Duplicates: refdata.DuplicatesMerge}
	runCases(t, []readCase{
		{name: "the column that tells them apart", file: subdivisions, fixed: true, want: "AD-02 en=Canillo; AE-02 en=Dubai; AF-02 en=Balkh"},
		{
			name: "what a merge drops", file: subdivisions, mapping: merge, want: "02 en=Canillo; 02 en=Dubai; 02 en=Balkh",
			note: `Merging drops these labels: "02 Dubai", "02 Balkh".`, account: "1 codes; header [1]; merged [3 4]; columns [land type]",
		},
		{name: "rows that agree", file: "code,name\nA,a\nA,a\n", want: "A en=a; A en=a", account: "1 codes; header [1]; merged [3]"},
		{name: "periods", file: "code,name,valid_from,valid_to\nA,a,,2020\nA,b,2021,\n", want: "A en=a from=∅ to=2020; A en=b from=2021 to=∅", account: "2 codes; header [1]"},
	})
}

func TestTypedMetadataAndLinks(t *testing.T) {
	const schema = `{"$defs":{"n":{"type":["integer","null"]}},"properties":{"n":{"$ref":"#/$defs/n"},"rate":{"type":"number"},"ok":{"type":"boolean"},
		"tags":{"type":"array","items":{"type":"string"}},"either":{"type":["string","number"]}}}`
	typed := func(name, key, cell, want, problem string) readCase {
		c := readCase{name: name, file: "code|name|x\nA|a|" + cell + "\n", mapping: listfile.Mapping{Meta: pairs{key: "x"}}, schema: schema, problem: problem}
		c.want = `A en=a meta={"` + key + `":` + want + `}`
		return c
	}
	link := listfile.Mapping{Link: pairs{"old": "to"}}
	runCases(t, []readCase{
		typed("a whole number", "n", "008", "8", ""),
		typed("no number", "n", "N.A.", "null", ""),
		typed("grouped digits", "n", "2.000", "", `row 2: x: "2.000" is not a whole number`),
		typed("a decimal comma", "rate", "-0,50", "-0.50", ""),
		typed("a comma that may group", "rate", "1,234", "", "is not a number"),
		typed("yes", "ok", "Yes", "true", ""),
		typed("a list", "tags", "USD, EUR", `["USD","EUR"]`, ""),
		typed("text where it is allowed", "either", "008", `"008"`, ""),
		typed("a key without a type", "other", "1", `"1"`, ""),
		{
			name: "links add up", file: "code,name,to\nA,a,2\nB,b,1\nA,a,1\nC,c,\n", mapping: link, account: "3 codes; header [1]; merged [4]",
			want: `A en=a meta={"old":["1","2"]}; B en=b meta={"old":"1"}; A en=a meta={"old":["1","2"]}; C en=c meta={"old":null}`,
		},
		{
			name: "links of two periods do not", file: "code,name,to,valid_from,valid_to\nA,a,1,,2020\nA,a,2,2021,\n", mapping: link,
			want: `A en=a from=∅ to=2020 meta={"old":"1"}; A en=a from=2021 to=∅ meta={"old":"2"}`,
		},
		{
			name: "an array of links, beside other metadata", file: `[{"code":"A","name":"a","to":["2",1]}]`, mapping: link.With(listfile.Mapping{Meta: pairs{"n": "name"}}),
			want: `A en=a meta={"n":"a","old":["1","2"]}`,
		},
		{name: "a link that is an array by the schema", file: "code,name,to\nA,a,1\n", mapping: link, schema: `{"properties":{"old":{"type":"array"}}}`, want: `A en=a meta={"old":["1"]}`},
	})
}
