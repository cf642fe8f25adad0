package refdata

import (
	"context"
	"errors"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// SyncReport is what a sync does, or would do, to one value set.
type SyncReport struct {
	ValueSet   string `json:"valueSet"`
	SetCreated bool   `json:"setCreated"`
	SetUpdated bool   `json:"setUpdated"` // its own fields, such as the name
	// OwnedBy is the other module that owns the set, which is then left alone.
	OwnedBy string `json:"ownedBy"`
	// Diff lists under Conflicts the declared codes that the module does not own.
	Diff Diff `json:"diff"`
}

// Changed reports whether the sync changes anything.
func (r SyncReport) Changed() bool {
	return r.SetCreated || r.SetUpdated || r.Diff.Changed()
}

// PlanSync reports what [Service.Sync] would do.
func (s *Service) PlanSync(ctx context.Context, d Declaration) (SyncReport, error) {
	stored, err := s.GetValueSet(ctx, d.Key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return SyncReport{}, err
	}
	plan, err := s.planSync(ctx, s.db(), rules.Declaration(d), stored, time.Now())
	return plan.report, store.Translate(err)
}

// Sync makes a value set what its declaration says. It is safe to repeat,
// deprecates codes that are no longer declared, and leaves alone a set or code
// that the module does not own.
func (s *Service) Sync(ctx context.Context, by Actor, d Declaration) (SyncReport, error) {
	declared := rules.Declaration(d)
	if _, err := declared.ValueSet(); err != nil {
		return SyncReport{}, err
	}
	var plan syncPlan
	err := s.lockSet(ctx, store.SetLock{By: by, ValueSet: d.Key}, func(w *store.SetWrite) (err error) {
		plan, err = s.planSync(ctx, w.Tx, declared, w.Set, w.Now)
		if err != nil || !plan.report.Changed() {
			return err
		}
		entry := store.JournalEntry{
			Type:    EventValueSetSynced,
			Payload: EventPayload{OverridePolicy: plan.set.OverridePolicy, DiffCounts: &plan.report.Diff.Counts},
		}
		if plan.report.SetCreated {
			plan.set.ID = layer.NewID()
			plan.set.CreatedAt = w.Now
		} else {
			entry.Before = store.Snapshot(&w.Set)
		}
		w.Set = plan.set
		return w.SaveSync(ctx, plan.changes, entry)
	})
	return plan.report, err
}

// A syncPlan is what a sync would store.
type syncPlan struct {
	report  SyncReport
	set     ValueSet
	changes []layer.Change
}

// planSync compares a declaration with stored, whose Version is 0 if there is no such set.
func (s *Service) planSync(ctx context.Context, db store.DB, d rules.Declaration, stored ValueSet, now time.Time) (plan syncPlan, err error) {
	plan.report = SyncReport{ValueSet: d.Key, SetCreated: stored.Version == 0}
	plan.set, err = d.ValueSet()
	if err != nil {
		return plan, err
	}
	base := layer.NoBaseline
	if !plan.report.SetCreated {
		if !stored.ManagedByDescriptor || stored.OwnerModule != d.Module {
			plan.report.OwnedBy = stored.OwnerModule
			return plan, nil
		}
		plan.set = rules.InPlaceOf(stored, plan.set)
		plan.report.SetUpdated = plan.set != stored
		base, err = s.baselineOf(ctx, db, stored)
		if err != nil {
			return plan, err
		}
	}
	p, err := d.Plan(base, plan.set, layer.InstantOf(now))
	if err != nil {
		return plan, err
	}
	if plan.report.SetUpdated {
		if err := s.checkDefinition(ctx, db, rules.Redefinition{Was: stored, Next: plan.set}, p.Changes); err != nil {
			return plan, err
		}
	}
	plan.changes = p.Changes
	plan.report.Diff = p.Diff(nil)
	plan.report.Diff.MassDeprecation = false // a declaration cannot be cut off by accident
	return plan, nil
}
