package rules

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Undo is the changes that take an import or a dated change back, to be made to the current layer.
type Undo struct {
	Changes []layer.Change
	// Deleted has the code of each row that the changes delete, by the row's id.
	Deleted map[uuid.UUID]string

	current layer.Layer
}

// ImportVersions are a layer before an import, after it, and now.
type ImportVersions struct{ Found, Left, Current layer.Layer }

// PlanUndo leads from what an import left to what it found, unless a row has been changed since.
func PlanUndo(v ImportVersions) (Undo, error) {
	undo := Undo{Changes: layer.Compare(v.Left, v.Found), Deleted: map[uuid.UUID]string{}, current: v.Current}
	var changed []string
	for _, c := range undo.Changes {
		now := v.Current.Periods(c.Code()).Find(c.Before.ID)
		if now == nil || !layer.SameValue(now, c.Before) {
			changed = append(changed, c.Code())
		}
		if c.After == nil {
			undo.Deleted[c.Before.ID] = c.Code()
		}
	}
	if len(changed) > 0 {
		return Undo{}, changedSince("these codes have been changed since the import: %s", refuse.NameCodes(slices.Compact(changed)))
	}
	return undo, nil
}

func changedSince(format string, args ...any) error {
	return refuse.With(reftype.ErrChangedSinceImport, format+"; undo the later changes first, the newest import before the others", args...)
}

// noLongerFits keeps the misfit as an error, so that an interface can word its faults.
func noLongerFits(misfit error) error {
	return changedSince("what the import found no longer fits (%v)", misfit)
}

// Check refuses an Undo that would delete a row in use, or leave the set out of
// shape. outside are the references from tenants and from the host's tables.
func (u Undo) Check(set reftype.ValueSet, outside []layer.Reference) error {
	if err := u.CheckUnused(outside); err != nil {
		return err
	}
	var f refuse.Faults
	u.after().check(&f)
	if misfit := cmp.Or(f.Err(), checkAgainstSchema(set, rowsAfter(u.Changes))); misfit != nil {
		return noLongerFits(misfit)
	}
	return nil
}

func (u Undo) after() *shape { return &shape{stored: u.current.Periods, changes: u.Changes} }

// CheckUnused refuses an Undo that would delete a row in use.
func (u Undo) CheckUnused(outside []layer.Reference) error {
	after := u.after()
	var inUse []string
	for _, r := range slices.Concat(outside, u.ownReferences(after)) {
		_, gone := u.Deleted[r.Period]
		if gone || len(after.periods(r.Code)) == 0 {
			inUse = append(inUse, r.Code)
		}
	}
	if len(inUse) == 0 {
		return nil
	}
	slices.Sort(inUse)
	return refuse.With(reftype.ErrReferenced,
		"that would delete codes or periods that a tenant, a child, a predecessor or another table refers to: %s",
		refuse.NameCodes(slices.Compact(inUse)))
}

// ownReferences lists the parents and successors of the baseline rows that stay.
func (u Undo) ownReferences(after *shape) (references []layer.Reference) {
	if len(u.Deleted) == 0 {
		return nil
	}
	for r := range u.current.All() {
		_, gone := u.Deleted[r.ID]
		if gone || r.Parent == "" && r.SuccessorCode == "" {
			continue
		}
		r = after.periods(r.Code).Find(r.ID)
		if r.Parent != "" {
			references = append(references, layer.Reference{Code: r.Parent})
		}
		if r.SuccessorCode != "" {
			references = append(references, layer.Reference{Code: r.SuccessorCode, Period: r.Successor})
		}
	}
	return references
}
