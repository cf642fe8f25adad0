package refdata

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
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

// PlanSync reports what [Service.Sync] would do, and refuses what it would refuse.
func (s *Service) PlanSync(ctx context.Context, d Declaration) (SyncReport, error) {
	plan, err := s.planUnlocked(ctx, d)
	if err != nil {
		return plan.report, err
	}
	return plan.report, s.checkPlannedLinks(ctx, plan, nil)
}

// PlanSyncAll is [Service.PlanSync] for [Service.SyncAll].
func (s *Service) PlanSyncAll(ctx context.Context, declarations []Declaration) ([]SyncReport, error) {
	if _, err := keysOf(declarations); err != nil {
		return nil, err
	}
	plans := make([]syncPlan, len(declarations))
	planned := map[string][]layer.Change{}
	for i, d := range declarations {
		plan, err := s.planUnlocked(ctx, d)
		if err != nil {
			return nil, blameSet(d.Key, err)
		}
		plans[i] = plan
		planned[d.Key] = plan.changes
	}
	reports := make([]SyncReport, len(plans))
	for i, plan := range plans {
		if err := s.checkPlannedLinks(ctx, plan, planned); err != nil {
			return nil, blameSet(plan.set.Key, err)
		}
		reports[i] = plan.report
	}
	return reports, nil
}

func (s *Service) planUnlocked(ctx context.Context, d Declaration) (syncPlan, error) {
	stored, err := s.GetValueSet(ctx, d.Key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return syncPlan{}, err
	}
	plan, err := s.planSync(ctx, s.db(), rules.Declaration(d), stored, time.Now())
	return plan, store.Translate(err)
}

// checkPlannedLinks takes the changes to the other sets of the same sync.
func (s *Service) checkPlannedLinks(ctx context.Context, plan syncPlan, planned map[string][]layer.Change) error {
	if !plan.report.Changed() {
		return nil
	}
	check := linkCheck{service: s, db: s.db(), was: plan.was, set: plan.set, changes: plan.changes, planned: planned}
	return store.Translate(check.run(ctx))
}

// SyncAll is [Service.Sync] for several sets in one transaction, so they may link to
// each other. The reports are in the order of the declarations.
func (s *Service) SyncAll(ctx context.Context, by Actor, declarations []Declaration) ([]SyncReport, error) {
	keys, err := keysOf(declarations)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	reports := make([]SyncReport, len(declarations))
	err = s.allOrNothing(ctx, func(ctx context.Context, bound *Service) error {
		if _, err := bound.lockAll(ctx, by, keys); err != nil {
			return err
		}
		return bound.postponingLinks(ctx, func() error {
			for _, d := range targetsFirst(declarations, func(d Declaration) ValueSetInput { return d.ValueSetInput }) {
				report, err := bound.Sync(ctx, by, d)
				if err != nil {
					return blameSet(d.Key, err)
				}
				reports[slices.Index(keys, d.Key)] = report
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return reports, nil
}

// keysOf refuses a declaration whose own fields are at fault, or that repeats a key.
func keysOf(declarations []Declaration) (keys []string, err error) {
	for _, d := range declarations {
		if _, err := rules.Declaration(d).ValueSet(); err != nil {
			return nil, blameSet(d.Key, err)
		}
		if slices.Contains(keys, d.Key) {
			return nil, blameSet(d.Key, refuse.Invalid("key", "is given twice"))
		}
		keys = append(keys, d.Key)
	}
	return keys, nil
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
	was     ValueSet // as it is stored
	set     ValueSet
	changes []layer.Change
}

// planSync compares a declaration with stored, whose Version is 0 if there is no such set.
func (s *Service) planSync(ctx context.Context, db store.DB, d rules.Declaration, stored ValueSet, now time.Time) (plan syncPlan, err error) {
	plan.report = SyncReport{ValueSet: d.Key, SetCreated: stored.Version == 0}
	plan.was = stored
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
