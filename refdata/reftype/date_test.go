package reftype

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
		if again, err := ParseDate(d.String()); err != nil || again != d || d.End(time.UTC).Before(d.Start(time.UTC)) {
			t.Errorf("%q is written %q, which reads as %v, %v", text, d, again, err)
		}
	})
}

func TestDayBeginsOnTheDayWhereMidnightIsSkipped(t *testing.T) {
	zone, err := time.LoadLocation("America/Sao_Paulo")
	if err != nil {
		t.Fatal(err)
	}
	if got := Day(2018, time.November, 4).Start(zone).In(zone).Format(time.DateTime); got != "2018-11-04 01:00:00" {
		t.Errorf("the day begins at %s", got)
	}
}
