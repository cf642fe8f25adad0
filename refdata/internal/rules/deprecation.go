package rules

import (
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// DeprecateRow returns one row as deprecated from now on.
func DeprecateRow(r layer.Row, reason string, now layer.Instant) (layer.Row, error) {
	if err := CheckReason(reason); err != nil {
		return r, err
	}
	if r.IsDeprecated() {
		return r, refuse.With(reftype.ErrAlreadyDeprecated, "code %q is already deprecated", r.Code)
	}
	r.Deprecated = now
	return r, nil
}

// RestoreRow returns one row with its deprecation lifted.
func RestoreRow(r layer.Row) (layer.Row, error) {
	if !r.IsDeprecated() {
		return r, refuse.With(reftype.ErrNotDeprecated, "code %q is not deprecated", r.Code)
	}
	r.Restore()
	return r, nil
}

// An Edit is about one period of a stored baseline code.
type Edit struct {
	Set     reftype.ValueSet
	Periods layer.Periods // all of the code's
	Picked  *layer.Row    // the one that the caller means
	Now     layer.Instant
}

// later returns the periods after the picked one.
func (e Edit) later() layer.Periods { return e.Periods[e.Periods.Index(e.Picked.ID)+1:] }

// Deprecate withdraws the picked period and those after it, so that the code does not
// come back by itself. related holds the successor, if there is such a row.
func (e Edit) Deprecate(d reftype.Deprecation, related layer.Periods) ([]layer.Change, error) {
	first, err := DeprecateRow(*e.Picked, d.Reason, e.Now)
	if err != nil {
		return nil, err
	}
	first.Successor = d.SupersededByCodeID
	if successor := related.Find(first.Successor); successor != nil {
		first.SuccessorCode = successor.Code
	}
	changes := []layer.Change{{Before: e.Picked, After: &first}}
	if e.Picked.From < e.Periods.Nearest(e.Now).From {
		return changes, nil // an old meaning of a code that has another by now
	}
	for before := range e.later().All() {
		if before.ID == first.Successor {
			break
		}
		if before.IsDeprecated() {
			continue
		}
		after := *before
		after.Deprecated = first.Deprecated
		after.Successor = first.Successor
		after.SuccessorCode = first.SuccessorCode
		changes = append(changes, layer.Change{Before: before, After: &after})
	}
	return changes, nil
}

// Restore lifts the picked period's deprecation, also from the later periods that it covered.
func (e Edit) Restore() ([]layer.Change, error) {
	first, err := RestoreRow(*e.Picked)
	if err != nil {
		return nil, err
	}
	changes := []layer.Change{{Before: e.Picked, After: &first}}
	for before := range e.later().All() {
		if before.Deprecated == e.Picked.Deprecated {
			after := *before
			after.Restore()
			changes = append(changes, layer.Change{Before: before, After: &after})
		}
	}
	// The schema may have changed while the code was deprecated.
	return changes, checkAgainstSchema(e.Set, rowsAfter(changes))
}
