package refdata

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// CreateCode adds a baseline code or, with a window apart from its others, a
// further period of one.
func (s *Service) CreateCode(ctx context.Context, by Actor, valueSet string, in CodeInput) (created Code, err error) {
	var reads store.Reads
	stored := reads.Periods(valueSet, in.Code)
	err = s.changeSet(ctx, store.SetLock{By: by, ValueSet: valueSet, Reads: &reads}, func(w *store.SetWrite) error {
		next, err := rules.NewRow(in, w.Set, *stored)
		if err != nil {
			return err
		}
		changes := []layer.Change{{After: &next}}
		if err := checkShape(ctx, w, changes, *stored); err != nil {
			return err
		}
		created, err = w.SavePeriods(ctx, nil, changes, store.JournalEntry{Type: EventCodeCreated})
		return err
	})
	return created, err
}

// checkShape checks changes to one code against the rows that they lead to, of which
// known are at hand. Only the first change may give the code a new parent.
func checkShape(ctx context.Context, w *store.SetWrite, changes []layer.Change, known layer.Periods) error {
	if c := changes[0]; c.Moves() && c.After.Parent != "" {
		var reads store.Reads
		above := reads.Lineage(w.Set.Key, c.After.Parent)
		if err := w.Read(ctx, &reads); err != nil {
			return err
		}
		known = rules.Union(known, *above)
	}
	return rules.CheckShapeOfCode(changes, known)
}

// A codeEdit is a change to the periods of one stored baseline code.
type codeEdit struct {
	ref   CodeRef
	entry store.JournalEntry
	// nearest lets plan judge a date that no period holds.
	nearest bool
	// successor, unless it is nil, names a row that plan finds among the related ones.
	successor uuid.UUID
	// plan gives the changes. The row of the first is the edit's result.
	plan func(w *store.SetWrite, edit rules.Edit, related layer.Periods) ([]layer.Change, error)
}

func (e codeEdit) pick(w *store.SetWrite, stored layer.Periods) (*layer.Row, error) {
	if !e.nearest {
		return rules.PickPeriod(e.ref, w.Set, stored, w.Instant())
	}
	r, _, err := rules.NearestPeriod(e.ref, w.Set, stored, w.Instant())
	return r, err
}

// editCode records nothing for an edit that changes nothing.
func (s *Service) editCode(ctx context.Context, by Actor, edit codeEdit) (code Code, err error) {
	ref := edit.ref
	var reads store.Reads
	stored := reads.Periods(ref.ValueSet, ref.Code)
	successors := new(layer.Periods)
	if edit.successor != uuid.Nil {
		successors = reads.Successors(ref.ValueSet, edit.successor)
	}
	err = s.changeSet(ctx, store.SetLock{By: by, ValueSet: ref.ValueSet, Reads: &reads}, func(w *store.SetWrite) error {
		picked, err := edit.pick(w, *stored)
		if err != nil {
			return err
		}
		if err := cmp.Or(rules.AcceptsEdits(w.Set, picked), s.checkVersion(picked.Version)); err != nil {
			return err
		}
		related := rules.Union(*stored, *successors)
		changes, err := edit.plan(w, rules.Edit{Set: w.Set, Periods: *stored, Picked: picked, Now: w.Instant()}, related)
		if err := cmp.Or(err, rules.AcceptsCodes(w.Set)); err != nil {
			return err
		}
		if len(changes) == 1 && layer.SameValue(picked, changes[0].After) {
			code = picked.AsCode(w.Set.ID)
			return nil
		}
		if err := checkShape(ctx, w, changes, related); err != nil {
			return err
		}
		code, err = w.SavePeriods(ctx, picked, changes, edit.entry)
		return err
	})
	return code, err
}

// UpdateCode patches one period of a baseline code, also a deprecated one, for all of
// its window. To change a code from a date on, use [Service.ScheduleChange].
func (s *Service) UpdateCode(ctx context.Context, by Actor, ref CodeRef, p CodePatch) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:   ref,
		entry: store.JournalEntry{Type: EventCodeUpdated},
		plan: func(w *store.SetWrite, edit rules.Edit, _ layer.Periods) ([]layer.Change, error) {
			after, err := rules.PatchRow(w.Set, *edit.Picked, nil, p)
			return []layer.Change{{Before: edit.Picked, After: &after}}, err
		},
	})
}

// DeprecateCode withdraws a baseline code from now on, its later periods included.
// It is never deleted.
func (s *Service) DeprecateCode(ctx context.Context, by Actor, ref CodeRef, d Deprecation) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:       ref,
		entry:     store.JournalEntry{Type: EventCodeDeprecated, Payload: EventPayload{Reason: d.Reason}},
		successor: d.SupersededByCodeID,
		plan: func(_ *store.SetWrite, edit rules.Edit, related layer.Periods) ([]layer.Change, error) {
			return edit.Deprecate(d, related)
		},
	})
}

// RestoreCode lifts a baseline code's deprecation, from all the periods that it
// covered, and clears its successor.
func (s *Service) RestoreCode(ctx context.Context, by Actor, ref CodeRef) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:   ref,
		entry: store.JournalEntry{Type: EventCodeRestored},
		plan: func(_ *store.SetWrite, edit rules.Edit, _ layer.Periods) ([]layer.Change, error) {
			return edit.Restore()
		},
	})
}
