package listfile_test

import (
	"errors"
	"html"
	"testing"
	"unicode/utf8"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// readsOrRefuses holds any file to this: a refusal, or entries of valid text.
func readsOrRefuses(t *testing.T, text string) refdata.ImportInput {
	t.Helper()
	_, previewErr := listfile.Preview(t.Context(), fileOf(text), listfile.Options{})
	input, readErr := listfile.Read(t.Context(), fileOf(text), listfile.Options{})
	for _, err := range []error{previewErr, readErr} {
		if err != nil && !errors.Is(err, refdata.ErrInvalid) {
			t.Fatalf("%v is not a refusal", err)
		}
	}
	for _, entry := range input.Codes {
		if entry.Code == "" || entry.Row < 1 || !utf8.ValidString(show([]refdata.Entry{entry})) {
			t.Fatalf("bad entry %+v", entry)
		}
	}
	if readErr == nil && len(input.File.Faults) == 0 {
		checkAccountAddsUp(t, input.File.Account)
	}
	return input
}

func FuzzText(f *testing.F) {
	for _, name := range []string{"payment-terms.csv", "leave-types.json", "visit-types.fhir.json", "packaging.gc"} {
		f.Add(sample(f, name))
	}
	f.Add("sep=;\r\ncode;name;valid_to;parent;sort_order;deprecated;metadata_json\r\n'-1;\"a\"\"\nb\";1/2/2026;A;1;yes;{}")
	f.Add(export(f, listfile.JSON, []refdata.Code{named("A", "Apple")}))
	f.Fuzz(func(t *testing.T, text string) { readsOrRefuses(t, text) })
}

func FuzzRecords(f *testing.F) {
	f.Add(`{"a":{"X":{"code":"A","name":{"en":"a"},"sub":[{"code":"B","name":{"en":"b"}}]},"Y":{"code":"C"}},"rows":[["code","name"],[1,2]]}`)
	f.Add("base: &b {name: x}\nlist:\n- code: 002\n  <<: *b\n  children:\n  - {code: B, name: ~}\n")
	f.Add(`<r xml:lang="en"><i code="A"><name>a<b>c</b></name><name xml:lang="fr">é</name><s>1</s><s k="v">2</s><i code="B"><name/></i></i><i code="C"/></r>`)
	f.Fuzz(func(t *testing.T, text string) { readsOrRefuses(t, text) })
}

// Any mapping that parses is read or refused.
func FuzzMapping(f *testing.F) {
	const rows = "a,b,name,id,parent,status\nA,,x,1,0,active\n,01,y,2,1,old\n\nTotal,2\nA,02,,3,9,\n"
	f.Add(rows, `{"levels":["a","b"],"blankLabel":"code","where":["status!=old"],"keepOrder":true}`)
	f.Add(rows, `{"code":"{a}-{#2}","parent":"parent","parentKey":"id","link":{"k":"id"},"deprecated":"status=old","headerRow":1}`)
	f.Add(rows, `{"code":"#1","label":{"en":"#3"},"headerRow":0,"parentByPrefix":true,"duplicates":"merge"}`)
	f.Add(`{"x":[{"k":"A","s":[{"code":"B","name":"b"}]}]}`, `{"code":"{../k}-{code}","sheet":"s","meta":{"m":"name"}}`)
	f.Fuzz(func(t *testing.T, text, mappingText string) {
		mapping, err := listfile.ParseMapping([]byte(mappingText))
		if err != nil {
			return
		}
		for _, opts := range []listfile.Options{{Mapping: mapping}, {Last: mapping}} {
			if _, err := listfile.Read(t.Context(), fileOf(text), opts); err != nil && !errors.Is(err, refdata.ErrInvalid) {
				t.Fatalf("%v is not a refusal", err)
			}
		}
	})
}

func FuzzWorkbook(f *testing.F) {
	workbook := book(f, [][]any{{"code", "name"}}, nil)
	f.Add(`<row r="2"><c r="A2" s="1"><v>45293.5</v></c><c t="inlineStr"><is><r><t>a_x000D_</t></r></is></c></row>`, `#,##0.0;[Red]-0`)
	f.Add(`<row><c s="1"><v>-7</v></c><c t="s"><v>1</v></c></row><row><c t="b"><v>1</v></c></row></sheetData><mergeCell ref="B2:B3"/><sheetData>`, `d/m/yy h:mm`)
	f.Add(`<row><c s="1"><v>0.75</v></c><c s="1"><v>1e30</v></c></row>`, `# ?/? "x" 0.0E+00 [h]:mm %`)
	f.Fuzz(func(t *testing.T, rows, format string) {
		styles := `<s><numFmts><f numFmtId="200" formatCode="` + html.EscapeString(format) + `"/></numFmts><cellXfs><xf/><xf numFmtId="200"/></cellXfs></s>`
		readsOrRefuses(t, withPart(t, withPart(t, workbook, "xl/styles.xml", styles), firstSheet, headed+rows+"</sheetData></worksheet>"))
	})
}

// A date that is read at all is written back in a form that reads the same.
func FuzzDate(f *testing.F) {
	for _, text := range []string{"2026-07", "21/7/2026 8:30 PM", "1989 to 1990", "July 1st, 2026", "20260721", "2026-07-21 08:00:00+07"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, entry := range readsOrRefuses(t, dated(text+"|"+text)).Codes {
			if date, ok := entry.ValidTo.Get(); ok {
				if again, err := refdata.ParseDate(date.String()); err != nil || again != date {
					t.Fatalf("%q is %s, which reads back as %s, %v", text, date, again, err)
				}
			}
		}
	})
}
