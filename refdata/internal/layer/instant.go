package layer

import (
	"errors"
	"math"
	"time"
	_ "time/tzdata" // a static binary in an empty container finds no zone database

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/memo"
	"github.com/acuan/acuan/refdata/reftype"
)

// Instant is milliseconds since 1970, a third the size of a time.Time.
type Instant int64

// The ends of time.
const (
	Earliest Instant = wire.EarliestMillis
	Latest   Instant = wire.LatestMillis
	Never    Instant = math.MaxInt64
)

// InstantOf cuts a time to milliseconds.
func InstantOf(t time.Time) Instant { return Instant(wire.Millis(t)) }

// Time gives the zero time for both Earliest and Never.
func (i Instant) Time() time.Time {
	if i == Never || i == Earliest {
		return time.Time{}
	}
	return time.UnixMilli(int64(i)).UTC()
}

// String is the instant as the wire writes it.
func (i Instant) String() string { return i.Time().Format(wire.InstantLayout) }

// StartOf is the date's first instant; a date not given starts at the earliest.
func StartOf(d reftype.Date, zone *time.Location) Instant { return InstantOf(d.Start(zone)) }

// EndOf is the first instant after the date; a date not given never ends.
func EndOf(d reftype.Date, zone *time.Location) Instant {
	if d.IsZero() {
		return Never
	}
	return InstantOf(d.End(zone))
}

// LoadZone finds a time zone by its IANA name.
var LoadZone = memo.Func(1024, func(name string) (*time.Location, error) {
	if name == "Local" {
		return nil, errors.New("the local zone differs between nodes")
	}
	return time.LoadLocation(name)
})
