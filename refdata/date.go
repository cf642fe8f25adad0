package refdata

import (
	"fmt"
	"math"
	"time"

	"github.com/acuan/acuan/internal/wire"
)

// Date is a time as people write it: an exact instant, or a day, month or year
// without a zone, which each value set reads in its own time zone. As the start
// of a window, or a time to ask about, it means its first instant; as the end
// of a window it includes the whole of it. The zero Date is "not given".
type Date struct {
	clock instant // the wall clock as if it were UTC, unless unit is exact
	unit  dateUnit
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
	return Date{instantOf(t), exact}
}

// Day is a calendar day in the value set's time zone.
func Day(y int, m time.Month, d int) Date {
	return Date{instantOf(time.Date(y, m, d, 0, 0, 0, 0, time.UTC)), day}
}

// ParseDate reads ISO 8601: 2026, 2026-07, 2026-07-01, or a date and time with
// or without a zone.
func ParseDate(text string) (Date, error) {
	for _, form := range dateLayouts {
		if t, err := time.Parse(form.layout, text); err == nil && t.Year() > 0 {
			return Date{instantOf(t), form.unit}, nil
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
	return d.clock.time().Format(layouts[d.unit])
}

// MarshalJSON writes the zero Date as null.
func (d Date) MarshalJSON() ([]byte, error) { return wordOrNull(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

// start is the date's first instant; a date not given starts at the earliest.
func (d Date) start(zone *time.Location) instant {
	switch d.unit {
	case notGiven:
		return earliest
	case exact:
		return d.clock
	}
	return inZone(d.clock.time(), zone)
}

// end is the first instant after the date; a date not given never ends.
func (d Date) end(zone *time.Location) instant {
	switch d.unit {
	case notGiven:
		return never
	case day:
		return inZone(d.clock.time().AddDate(0, 0, 1), zone)
	case month:
		return inZone(d.clock.time().AddDate(0, 1, 0), zone)
	case year:
		return inZone(d.clock.time().AddDate(1, 0, 0), zone)
	}
	return d.start(zone)
}

func inZone(wall time.Time, zone *time.Location) instant {
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
	// Where summer time skips midnight, time.Date may land on the day before.
	if t.Day() != wall.Day() {
		_, t = t.ZoneBounds()
	}
	return instantOf(t)
}

// instant is milliseconds since 1970, a third the size of a time.Time.
type instant int64

const (
	earliest instant = -62135596800000 // 0001-01-01, Go's zero time
	latest   instant = 253402300799999 // the last that ISO 8601 writes with four digits
	never    instant = math.MaxInt64
)

func instantOf(t time.Time) instant { return min(max(instant(t.UnixMilli()), earliest), latest) }

// time gives the zero time for both earliest and never.
func (i instant) time() time.Time {
	if i == never || i == earliest {
		return time.Time{}
	}
	return time.UnixMilli(int64(i)).UTC()
}
