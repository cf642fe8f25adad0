package layer

import (
	"time"

	"github.com/acuan/acuan/refdata/reftype"
)

// The methods here give a View its instant and its revision.

// Written is when the later of the view's layers was written, in microseconds since 1970.
func (v *View) Written() int64 {
	if v.Own == NoOverlay {
		return v.Stamp.Written
	}
	return max(v.Stamp.Written, v.Own.Stamp.Written)
}

func (v *View) writtenAt() Instant { return Instant(v.Written() / 1000) }

// Check is what a revision of the view's layers has as its check.
func (v *View) Check() uint32 { return checkOf(v.Stamp, v.Own.Stamp) }

// DateNow dates the view at the present. That never precedes the layers' writing,
// so a node whose clock lags still sees its own deprecations.
func (v *View) DateNow() {
	v.At = v.writtenAt()
	// The clock is a quarter of a look-up's time, and only a date set in advance needs it.
	if v.timeline.changesAfter(v.At) || v.Own.timeline.changesAfter(v.At) {
		v.At = max(v.At, InstantOf(time.Now()))
	}
	place := &v.Own.revisionText
	if v.Own == NoOverlay {
		place = &v.revisionText
	}
	v.Revision = v.revision().textIn(place)
}

// DateAsKnown is DateNow for an instant that was once the present.
func (v *View) DateAsKnown(then time.Time) { v.dateAt(max(v.writtenAt(), InstantOf(then))) }

// DateAsOf dates the view at the start of a date, in the set's zone.
func (v *View) DateAsOf(date reftype.Date) { v.dateAt(StartOf(date, v.Zone)) }

// DateAsPinned dates the view as a revision says. text is how the caller wrote it.
func (v *View) DateAsPinned(pinned Revision, text string) {
	v.At = pinned.At
	if pinned.At == Never {
		v.At = v.writtenAt()
	}
	v.Revision = text
	if pinned.Check == 0 {
		v.dateAt(v.At) // the answer gets the full revision
	}
}

func (v *View) dateAt(t Instant) {
	v.At = t
	v.Revision = v.revision().pastText()
}

func (v *View) revision() Revision {
	r := Revision{Version: v.Set.Version, Tenant: v.Own.Stamp.Version, At: Never}
	written := v.writtenAt()
	if v.At != written {
		if since := v.lastChange(v.At); since != v.lastChange(written) {
			r.At = since
		}
	}
	// The first release would misread an instant before the writing. It refuses a check.
	if v.Written() >= v.CheckedSince || r.At < written {
		r.Check = v.Check()
	}
	return r
}

func (v *View) lastChange(t Instant) Instant {
	return max(v.timeline.lastChange(t), v.Own.timeline.lastChange(t))
}
