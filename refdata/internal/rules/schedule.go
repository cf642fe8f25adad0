package rules

import (
	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// splitAt ends a stored period at from, and opens next there as a period of its own.
func splitAt(stored *layer.Row, next layer.Row, from layer.Instant) (closed, opened layer.Change) {
	ended := *stored
	ended.To = min(ended.To, from)
	next.ID = uuid.Nil
	next.From = max(next.From, from)
	return layer.Change{Before: stored, After: &ended}, layer.Change{After: &next}
}

// Schedule plans a dated change. The picked period must be the one nearest to its date.
// The new period comes first in the result.
func (e Edit) Schedule(c reftype.DatedChange) ([]layer.Change, error) {
	zone, err := layer.LoadZone(e.Set.TimeZone)
	if err != nil {
		return nil, err
	}
	from := layer.StartOf(c.From, zone)
	if err := e.admitChange(c, from); err != nil {
		return nil, err
	}
	next, err := PatchRow(e.Set, *e.Picked, nil, c.CodePatch)
	if err != nil {
		return nil, err
	}
	if layer.SameValue(e.Picked, &next) {
		return nil, refuse.Invalid("from", "nothing would change on that date: give the fields that are to differ")
	}
	closed, opened := splitAt(e.Picked, next, from)
	return []layer.Change{opened, closed}, nil
}

func (e Edit) admitChange(c reftype.DatedChange, from layer.Instant) error {
	const leavesGap = "cannot be part of a dated change, which keeps the code in force without a gap"
	period := e.Picked
	later := e.later()
	switch {
	case c.From.IsZero():
		return refuse.Invalid("from", "must be the date from which the change holds")
	case !c.ValidFrom.IsAbsent():
		return refuse.Invalid("validFrom", leavesGap)
	case !c.ValidTo.IsAbsent():
		return refuse.Invalid("validTo", leavesGap)
	case !period.Overlaps(from, from+1):
		return refuse.Invalid("from", "code %q is not in force on %s, so the change would leave a gap", period.Code, c.From)
	case period.IsDeprecated():
		return refuse.With(reftype.ErrAlreadyDeprecated, "code %q is deprecated; restore it first", period.Code)
	case period.From == from:
		return refuse.Invalid("from", "a period of code %q already starts on %s; edit that one", period.Code, c.From)
	case len(later) > 0 && later[0].From == period.To:
		// The later period is a copy from before this change, and would undo it.
		return refuse.Invalid("from", "is before a stored change to code %q, from %s; cancel that one first",
			period.Code, dayOf(later[0].From, e.Set))
	case len(e.Periods) >= limits.Periods:
		return refuse.Invalid("code", "%q already has %d periods", period.Code, limits.Periods)
	}
	return nil
}

// Cancel plans to take back the dated change that opens the picked period at from.
// The period before it comes first in the changes.
func (e Edit) Cancel(from reftype.Date, current layer.Layer) (Undo, error) {
	zone, err := layer.LoadZone(e.Set.TimeZone)
	if err != nil {
		return Undo{}, err
	}
	opened := e.Picked
	place := e.Periods.Index(opened.ID)
	later := e.later()
	switch {
	case from.IsZero():
		return Undo{}, refuse.Invalid("from", "must be the date of the change")
	case opened.From != layer.StartOf(from, zone) || place == 0 || e.Periods[place-1].To != opened.From:
		return Undo{}, refuse.With(reftype.ErrNotFound, "code %q has no change from %s", opened.Code, from)
	case opened.From <= e.Now:
		return Undo{}, refuse.Invalid("from", "the change to code %q has been in force since %s; make a new one instead", opened.Code, from)
	case len(later) > 0 && later[0].From == opened.To:
		// The later period is a copy of this one, and would bring the change back.
		return Undo{}, refuse.Invalid("from", "is before a stored change to code %q, from %s; cancel that one first",
			opened.Code, dayOf(later[0].From, e.Set))
	}
	closed := &e.Periods[place-1]
	reopened := *closed
	reopened.To = opened.To
	return Undo{
		Changes: []layer.Change{{Before: closed, After: &reopened}, {Before: opened}},
		Deleted: map[uuid.UUID]string{opened.ID: opened.Code},
		current: current,
	}, nil
}

// dayOf words an instant as people wrote it: as a day, if it is a midnight in the set's zone.
func dayOf(at layer.Instant, set reftype.ValueSet) string {
	zone, err := layer.LoadZone(set.TimeZone)
	if err != nil {
		return at.String()
	}
	day := reftype.Day(at.Time().In(zone).Date())
	if layer.StartOf(day, zone) != at {
		return at.String()
	}
	return day.String()
}
