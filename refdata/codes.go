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
		change := layer.Change{After: &next}
		if err := checkShape(ctx, w, change, *stored); err != nil {
			return err
		}
		created, err = w.SaveCode(ctx, change, store.JournalEntry{Type: EventCodeCreated})
		return err
	})
	return created, err
}

// checkShape checks a change against the rows that it leads to, of which known are at hand.
func checkShape(ctx context.Context, w *store.SetWrite, c layer.Change, known layer.Periods) error {
	if c.Moves() && c.After.Parent != "" {
		var reads store.Reads
		above := reads.Lineage(w.Set.Key, c.After.Parent)
		if err := w.Read(ctx, &reads); err != nil {
			return err
		}
		known = rules.Union(known, *above)
	}
	return rules.CheckShape(c, known)
}

// A codeEdit is a change to one stored baseline code.
type codeEdit struct {
	ref   CodeRef
	entry store.JournalEntry
	// successor, unless it is nil, names a row that apply finds among the related ones.
	successor uuid.UUID
	apply     func(w *store.SetWrite, stored layer.Row, related layer.Periods) (layer.Row, error)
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
		before, err := rules.PickPeriod(ref, w.Set, *stored, w.Instant())
		if err != nil {
			return err
		}
		if err := cmp.Or(rules.AcceptsEdits(w.Set, before), s.checkVersion(before.Version)); err != nil {
			return err
		}
		related := rules.Union(*stored, *successors)
		after, err := edit.apply(w, *before, related)
		if err := cmp.Or(err, rules.AcceptsCodes(w.Set)); err != nil {
			return err
		}
		if layer.SameValue(before, &after) {
			code = before.AsCode(w.Set.ID)
			return nil
		}
		change := layer.Change{Before: before, After: &after}
		if err := checkShape(ctx, w, change, related); err != nil {
			return err
		}
		code, err = w.SaveCode(ctx, change, edit.entry)
		return err
	})
	return code, err
}

// UpdateCode patches a baseline code, also a deprecated one.
func (s *Service) UpdateCode(ctx context.Context, by Actor, ref CodeRef, p CodePatch) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:   ref,
		entry: store.JournalEntry{Type: EventCodeUpdated},
		apply: func(w *store.SetWrite, r layer.Row, _ layer.Periods) (layer.Row, error) {
			return rules.PatchRow(w.Set, r, nil, p)
		},
	})
}

// DeprecateCode withdraws a baseline code from now on. It is never deleted.
func (s *Service) DeprecateCode(ctx context.Context, by Actor, ref CodeRef, d Deprecation) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:       ref,
		entry:     store.JournalEntry{Type: EventCodeDeprecated, Payload: EventPayload{Reason: d.Reason}},
		successor: d.SupersededByCodeID,
		apply: func(w *store.SetWrite, r layer.Row, related layer.Periods) (layer.Row, error) {
			r.Successor = d.SupersededByCodeID
			if next := related.Find(r.Successor); next != nil {
				r.SuccessorCode = next.Code
			}
			return rules.DeprecateRow(r, d.Reason, w.Instant())
		},
	})
}

// RestoreCode lifts a baseline code's deprecation and clears its successor.
func (s *Service) RestoreCode(ctx context.Context, by Actor, ref CodeRef) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:   ref,
		entry: store.JournalEntry{Type: EventCodeRestored},
		apply: func(_ *store.SetWrite, r layer.Row, _ layer.Periods) (layer.Row, error) { return rules.RestoreRow(r) },
	})
}
