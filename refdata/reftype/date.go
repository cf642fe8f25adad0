package reftype

import (
	"fmt"
	"time"

	"github.com/acuan/acuan/internal/wire"
)

// Date is a time as people write it: an exact instant, or a day, month or year
// without a zone, which each value set reads in its own time zone. As the start
// of a window, or a time to ask about, it means its first instant; as the end
// of a window it includes the whole of it. The zero Date is "not given".
type Date struct {
	millis int64 // the wall clock as if it were UTC, unless unit is exact
	unit   dateUnit
}

type dateUnit uint8

const (
	notGiven dateUnit = iota
	exact
	wallClock
	day
	month
	year
)

var dateLayouts = []struct {
	layout string
	unit   dateUnit
}{
	{time.DateOnly, day},
	{time.RFC3339, exact},
	{"2006-01", month},
	{"2006", year},
	{"2006-01-02T15:04:05", wallClock},
	{"2006-01-02T15:04", wallClock},
	{"2006-01-02T15:04Z07:00", exact},
	{"2006-01-02T15:04:05Z0700", exact},
	{"2006-01-02T15:04:05Z07", exact},
}

// At is the instant t, to the millisecond. The zero time gives the zero Date.
func At(t time.Time) Date {
	if t.IsZero() {
		return Date{}
	}
	return Date{millis: wire.Millis(t), unit: exact}
}

// Day is a calendar day in the value set's time zone.
func Day(y int, m time.Month, d int) Date {
	return Date{millis: wire.Millis(time.Date(y, m, d, 0, 0, 0, 0, time.UTC)), unit: day}
}

// ParseDate reads ISO 8601: 2026, 2026-07, 2026-07-01, or a date and time with
// or without a zone.
func ParseDate(text string) (Date, error) {
	for _, form := range dateLayouts {
		if t, err := time.Parse(form.layout, text); err == nil && t.Year() > 0 {
			return Date{millis: wire.Millis(t), unit: form.unit}, nil
		}
	}
	return Date{}, fmt.Errorf("%.40q is not a date such as 2026-07-01, 2026-07, 2026 or 2026-07-01T08:00:00Z", text)
}

// IsZero reports whether no date is given.
func (d Date) IsZero() bool { return d.unit == notGiven }

// String is the form that [ParseDate] reads, or "" for the zero Date.
func (d Date) String() string {
	layouts := [...]string{
		exact: wire.InstantLayout, wallClock: "2006-01-02T15:04:05.000",
		day: time.DateOnly, month: "2006-01", year: "2006",
	}
	return d.clock().Format(layouts[d.unit])
}

// MarshalJSON writes the zero Date as null.
func (d Date) MarshalJSON() ([]byte, error) { return wordOrNull(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

func (d Date) clock() time.Time { return time.UnixMilli(d.millis).UTC() }

// Start is the date's first instant in a zone. It is the zero time for the zero Date.
func (d Date) Start(zone *time.Location) time.Time {
	switch d.unit {
	case notGiven:
		return time.Time{}
	case exact:
		return d.clock()
	}
	return inZone(d.clock(), zone)
}

// End is the first instant after a day, month or year in a zone. Any other Date ends at its Start.
func (d Date) End(zone *time.Location) time.Time {
	switch d.unit {
	case day:
		return inZone(d.clock().AddDate(0, 0, 1), zone)
	case month:
		return inZone(d.clock().AddDate(0, 1, 0), zone)
	case year:
		return inZone(d.clock().AddDate(1, 0, 0), zone)
	}
	return d.Start(zone)
}

func inZone(wall time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return wall
	}
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	// Where summer time skips midnight, time.Date may land on the day before.
	if t.Day() != wall.Day() {
		_, t = t.ZoneBounds()
	}
	return t
}
