package refdata

import (
	"testing"
	"time"
)

func FuzzParseDate(f *testing.F) {
	for _, seed := range []string{"2026", "2026-07", "2026-07-01", "2026-07-01T08:00", "0001-01-01T00:00:00+07:00", "9999-12-31"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDate(text)
		if err != nil {
			return
		}
		if again, err := ParseDate(d.String()); err != nil || again != d || d.end(time.UTC) < d.start(time.UTC) {
			t.Errorf("%q is written %q, which reads as %v, %v", text, d, again, err)
		}
	})
}

func FuzzParseRevision(f *testing.F) {
	for _, seed := range []string{"1", "12.3", "12.3.m5d4ruo0", "1..", "+1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := parseRevision("revision", text); err == nil {
			if again, err := parseRevision("revision", r.String()); err != nil || again != r {
				t.Errorf("%q is written %q, which reads as %v, %v", text, r, again, err)
			}
		}
	})
}

func FuzzSchemaAndMetadata(f *testing.F) {
	f.Add(`{"properties":{"a":{"$ref":"#/$defs/x"}},"$defs":{"x":{"multipleOf":0.1}}}`, `{"b":[1,{"c":null}], "a":1.50}`)
	f.Fuzz(func(t *testing.T, schema, metadata string) {
		checked, err := canonicalObject(JSON(metadata), maxMetadataDepth)
		if err != nil {
			return
		}
		if again := layOver(checked, emptyObject); again != checked {
			t.Errorf("%s becomes %s", checked, again)
		}
		if stored, err := checkSchema(JSON(schema)); err == nil {
			compiled, _ := compileSchema(string(stored))
			_ = matchSchema(compiled, checked)
		}
	})
}

func TestDayBeginsOnTheDayWhereMidnightIsSkipped(t *testing.T) {
	zone, err := loadZone("America/Sao_Paulo")
	if err != nil {
		t.Fatal(err)
	}
	if got := Day(2018, time.November, 4).start(zone).time().In(zone).Format(time.DateTime); got != "2018-11-04 01:00:00" {
		t.Errorf("the day begins at %s", got)
	}
}
