package refdata

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// CreateTenantCode adds an override or an extension for the actor's tenant.
func (s *Service) CreateTenantCode(ctx context.Context, by Actor, in TenantCodeInput) (created TenantCode, err error) {
	var reads store.Reads
	own := reads.TenantPeriods(by.TenantID, in.ValueSet, in.Code)
	var bases *layer.Periods
	if in.BaseCodeID == uuid.Nil {
		bases = reads.Periods(in.ValueSet, in.Code)
	} else {
		bases = reads.BaselineRow(in.ValueSet, in.BaseCodeID)
	}
	lock := store.TenantLock{By: by, Target: store.BySetKey(by.TenantID, in.ValueSet), Reads: &reads}
	err = s.changeTenant(ctx, lock, func(w *store.TenantWrite) error {
		next, err := rules.NewTenantRow(in, w.Set, *bases, *own)
		if err != nil {
			return err
		}
		if w.State.Size >= s.config.MaxTenantCodes {
			return refuse.With(ErrTenantCodeLimit, "a tenant may have at most %d codes in one value set", s.config.MaxTenantCodes)
		}
		change, err := checkTenantShape(ctx, w, layer.Change{After: &next}, *own)
		if err != nil {
			return err
		}
		created, err = w.SaveCode(ctx, change, nil, store.JournalEntry{Type: EventTenantCodeCreated})
		return err
	})
	return created, err
}

// checkTenantShape checks a change to an extension against the tenant's rows of its code, and those above it.
func checkTenantShape(ctx context.Context, w *store.TenantWrite, c layer.Change, own layer.Periods) (store.TenantChange, error) {
	change := store.TenantChange{Change: c}
	if c.After.IsOverride() {
		return change, nil
	}
	own = rules.Extensions(own)
	parent := c.After.Parent
	if !c.Moves() || parent == "" {
		return change, rules.CheckShape(c, own)
	}
	var reads store.Reads
	above := reads.TenantLineage(w.By.TenantID, w.Set.Key, parent)
	inBaseline := reads.Periods(w.Set.Key, parent)
	if err := w.Read(ctx, &reads); err != nil {
		return change, err
	}
	change.UnderBaseline = len(*above) == 0 && len(*inBaseline) > 0
	if change.UnderBaseline {
		*above = layer.Periods{layer.BlankRow(parent)} // nothing in the baseline hangs under an extension
	}
	return change, rules.CheckShape(c, rules.Union(own, *above))
}

// A tenantEdit is a change to one stored tenant code.
type tenantEdit struct {
	id    uuid.UUID
	entry store.JournalEntry
	// plan gives the changes. The first is to the row with that id.
	plan func(rules.TenantEdit) ([]layer.Change, error)
}

// editTenantCode records nothing for an edit that changes nothing.
func (s *Service) editTenantCode(ctx context.Context, by Actor, edit tenantEdit) (code TenantCode, err error) {
	var reads store.Reads
	own := reads.TenantPeriodsOf(by.TenantID, edit.id)
	overridden := reads.OverriddenRow(by.TenantID, edit.id)
	lock := store.TenantLock{By: by, Target: store.ByTenantCode(by.TenantID, edit.id), Reads: &reads}
	err = s.changeTenant(ctx, lock, func(w *store.TenantWrite) error {
		picked := own.Find(edit.id)
		if picked == nil {
			return lock.Target.Missing()
		}
		if err := s.checkVersion(picked.Version); err != nil {
			return err
		}
		changes, err := edit.plan(rules.TenantEdit{Set: w.Set, Own: *own, Picked: picked, Base: overridden.Find(picked.Origin), Now: w.Instant()})
		if err := cmp.Or(err, rules.AcceptsCodes(w.Set)); err != nil {
			return err
		}
		if layer.SameValue(picked, changes[0].After) {
			code = picked.AsTenantCode(w.Set, by.TenantID)
			return nil
		}
		change, err := checkTenantShape(ctx, w, changes[0], *own)
		if err != nil {
			return err
		}
		code, err = w.SaveCode(ctx, change, changes[1:], edit.entry)
		return err
	})
	return code, err
}

// UpdateTenantCode patches one of the actor's tenant's codes. A deprecated one
// is [ErrNotFound].
func (s *Service) UpdateTenantCode(ctx context.Context, by Actor, id uuid.UUID, p CodePatch) (TenantCode, error) {
	return s.editTenantCode(ctx, by, tenantEdit{
		id:    id,
		entry: store.JournalEntry{Type: EventTenantCodeUpdated},
		plan:  func(edit rules.TenantEdit) ([]layer.Change, error) { return edit.Patch(p) },
	})
}

// DeprecateTenantCode withdraws one of the actor's tenant's codes. For an override,
// the baseline answers again. An extension's later periods are withdrawn with it.
func (s *Service) DeprecateTenantCode(ctx context.Context, by Actor, id uuid.UUID, reason string) (TenantCode, error) {
	return s.editTenantCode(ctx, by, tenantEdit{
		id:    id,
		entry: store.JournalEntry{Type: EventTenantCodeDeprecated, Payload: EventPayload{Reason: reason}},
		plan:  func(edit rules.TenantEdit) ([]layer.Change, error) { return edit.Withdraw(reason) },
	})
}

// RestoreTenantCode lifts the deprecation of one of the actor's tenant's codes, if
// the set's policy and schema still allow it.
func (s *Service) RestoreTenantCode(ctx context.Context, by Actor, id uuid.UUID) (TenantCode, error) {
	return s.editTenantCode(ctx, by, tenantEdit{
		id:    id,
		entry: store.JournalEntry{Type: EventTenantCodeRestored},
		plan:  rules.TenantEdit.Restore,
	})
}
