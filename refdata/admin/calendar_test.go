package admin

import (
	"testing"
	"time"

	"github.com/acuan/acuan/refdata"
)

func TestWindowsAreWrittenAsTheirSetReadsThem(t *testing.T) {
	for _, c := range []struct{ zone, from, to string }{
		{"UTC", "2026-01-01", "2026-12-31"},
		{"Asia/Jakarta", "2026-07-01", "2026-07-01"},
		{"Asia/Jakarta", "2026-07-01T08:00:00.001+07:00", "2026-07-01T23:59:59.999+07:00"},
		{"Asia/Jakarta", "1900-01-01T05:00:00Z", "9999-12-31"},
		{"America/Sao_Paulo", "2018-11-04", "2019-02-16"}, // a day without a midnight, and one of 25 hours
		{"America/Sao_Paulo", "2017-01-01", "2018-11-03"},
	} {
		from, _ := refdata.ParseDate(c.from)
		to, _ := refdata.ParseDate(c.to)
		port, err := refdata.NewStatic(refdata.Declaration{
			Module: "test", ValueSetInput: refdata.ValueSetInput{Key: "set", Name: "Set", TimeZone: c.zone},
			Codes: []refdata.CodeInput{{Code: "a", Labels: []refdata.Label{{Locale: "en", Label: "A"}}, ValidFrom: from, ValidTo: to}},
		})
		if err != nil {
			t.Fatal(err)
		}
		code, err := port.ResolveCode(t.Context(), "", "set", "a", refdata.Options{IncludeDeprecated: true})
		if err != nil {
			t.Fatal(err)
		}
		zone, _ := time.LoadLocation(c.zone)
		if got, want := (calendar{zone}).window(code.ValidFrom, code.ValidTo), c.from+" to "+c.to; got != want {
			t.Errorf("in %s: got %s, want %s", c.zone, got, want)
		}
	}
}
