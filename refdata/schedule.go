package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// ScheduleChange changes a baseline code from a date: it ends the period that holds
// the date, and opens a copy of it with the patch applied, which it returns. Earlier
// dates keep their answers. The date must not be before a stored change.
func (s *Service) ScheduleChange(ctx context.Context, by Actor, valueSet, code string, change DatedChange) (Code, error) {
	return s.editCode(ctx, by, codeEdit{
		ref:     CodeRef{ValueSet: valueSet, Code: code, AsOf: change.From},
		entry:   store.JournalEntry{Type: EventCodeUpdated, Payload: EventPayload{ChangeFrom: change.From}},
		nearest: true,
		plan: func(_ *store.SetWrite, edit rules.Edit, _ layer.Periods) ([]layer.Change, error) {
			return edit.Schedule(change)
		},
	})
}

// CancelChange takes back a dated change that is not in force yet, and returns the
// period that now carries on. It is refused with [ErrReferenced] while a tenant, a
// predecessor or a host's foreign key refers to the very period that the change opens.
func (s *Service) CancelChange(ctx context.Context, by Actor, valueSet, code string, from Date) (Code, error) {
	plan := func(w *store.SetWrite, edit rules.Edit, _ layer.Periods) ([]layer.Change, error) {
		base, err := s.lockedBaseline(ctx, &w.Write)
		if err != nil {
			return nil, err
		}
		undo, err := edit.Cancel(from, base)
		if err != nil {
			return nil, err
		}
		references, err := s.referencesTo(ctx, &w.Write, undo.Deleted)
		if err != nil {
			return nil, err
		}
		return undo.Changes, undo.CheckUnused(references)
	}
	return s.editCode(ctx, by, codeEdit{
		ref:     CodeRef{ValueSet: valueSet, Code: code, AsOf: from},
		entry:   store.JournalEntry{Type: EventCodeUpdated, Payload: EventPayload{ChangeFrom: from, Cancelled: true}},
		nearest: true,
		plan:    plan,
	})
}
