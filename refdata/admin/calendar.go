package admin

import (
	"cmp"
	"sync"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/reftype"
)

// A calendar writes instants as a value set reads them: the text parses back to the same instant.
type calendar struct{ zone *time.Location }

// zones saves reading a zone's file for each page. It holds only names that exist.
var zones sync.Map

func calendarOf(set refdata.ValueSet) (calendar, error) {
	if known, ok := zones.Load(set.TimeZone); ok {
		return known.(calendar), nil
	}
	zone, err := time.LoadLocation(set.TimeZone)
	if err == nil {
		zones.Store(set.TimeZone, calendar{zone})
	}
	return calendar{zone}, err
}

// start writes the beginning of a window, as a day if it is a day's first instant.
func (c calendar) start(t time.Time) string { return c.write(t, t) }

// date writes the first instant of a date, and nothing for the zero one.
func (c calendar) date(d refdata.Date) string { return c.start(d.Start(cmp.Or(c.zone, time.UTC))) }

// end writes the end of a window, as the last day within it if it is a day's first instant.
func (c calendar) end(t time.Time) string { return c.write(t, t.Add(-time.Millisecond)) }

func (c calendar) write(t, withinDay time.Time) string {
	if t.IsZero() {
		return ""
	}
	local := t.In(cmp.Or(c.zone, time.UTC))
	if local.Day() != local.Add(-time.Millisecond).Day() {
		return withinDay.In(local.Location()).Format(time.DateOnly)
	}
	// ISO 8601 has no offsets with seconds, which zones had in the past, and no fifth digit of the year.
	if _, offset := local.Zone(); offset%60 != 0 || local.Year() > 9999 {
		local = t.UTC()
	}
	return local.Format("2006-01-02T15:04:05.999Z07:00")
}

func (c calendar) window(from, to time.Time) string {
	switch {
	case from.IsZero() && to.IsZero():
		return "always"
	case to.IsZero():
		return "from " + c.start(from)
	case from.IsZero():
		return "until " + c.end(to)
	}
	return c.start(from) + " to " + c.end(to)
}

// span is window as part of a sentence.
func (c calendar) span(w reftype.Window) string {
	switch {
	case w.From.IsZero() && w.To.IsZero():
		return "for all time"
	case w.From.IsZero() || w.To.IsZero():
		return c.window(w.From, w.To)
	}
	return "from " + c.window(w.From, w.To)
}
