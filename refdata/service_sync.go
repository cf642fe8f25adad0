package refdata

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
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
	n := r.Diff.Counts
	return r.SetCreated || r.SetUpdated || n.Created+n.Updated+n.Deprecated > 0
}

// PlanSync reports what [Service.Sync] would do.
func (s *Service) PlanSync(ctx context.Context, d Declaration) (SyncReport, error) {
	stored, err := s.GetValueSet(ctx, d.Key)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return SyncReport{}, err
	}
	report, _, _, err := s.planSync(ctx, s.db(), d, stored, time.Now())
	return report, translate(err)
}

// Sync makes a value set what its declaration says. It is safe to repeat,
// deprecates codes that are no longer declared, and leaves alone a set or code
// that the module does not own.
func (s *Service) Sync(ctx context.Context, by Actor, d Declaration) (report SyncReport, err error) {
	if _, err := d.valueSet(); err != nil {
		return report, err
	}
	err = s.lockSet(ctx, by, d.Key, nil, func(w *baselineWrite) error {
		var set ValueSet
		var p *plan
		if report, set, p, err = s.planSync(ctx, w.tx, d, w.set, w.now); err != nil || !report.Changed() {
			return err
		}
		e := entry{what: EventValueSetSynced, payload: EventPayload{OverridePolicy: set.OverridePolicy, DiffCounts: &report.Diff.Counts}}
		if report.SetCreated {
			set.ID, set.CreatedAt = newID(), w.now
		} else {
			e.before = snapshot(&w.set)
		}
		w.set = set
		return w.saveAll(ctx, p.changes, w.stamp, func(*pgx.Batch) entry {
			w.raise()
			e.resource, e.after = w.set.ID, snapshot(&w.set)
			return e
		})
	})
	return report, err
}

// planSync compares a declaration with stored, whose Version is 0 if there is no such set.
func (s *Service) planSync(ctx context.Context, db batcher, d Declaration, stored ValueSet, now time.Time) (report SyncReport, set ValueSet, p *plan, err error) {
	report = SyncReport{ValueSet: d.Key, SetCreated: stored.Version == 0}
	if set, err = d.valueSet(); err != nil {
		return report, set, nil, err
	}
	base := noBaseline
	if !report.SetCreated {
		if !stored.ManagedByDescriptor || stored.OwnerModule != d.Module {
			report.OwnedBy = stored.OwnerModule
			return report, set, nil, nil
		}
		set.ID, set.Version, set.Size, set.CreatedAt, set.UpdatedAt = stored.ID, stored.Version, stored.Size, stored.CreatedAt, stored.UpdatedAt
		report.SetUpdated = set != stored
		if err := checkPolicyChange(ctx, db, stored, set.OverridePolicy); err != nil {
			return report, set, nil, err
		}
		if base, err = s.baselineOf(ctx, db, stored); err != nil {
			return report, set, nil, err
		}
	}
	if p, err = d.plan(base, set, instantOf(now)); err == nil {
		report.Diff = p.diff(nil)
		report.Diff.MassDeprecation = false // a declaration cannot be cut off by accident
	}
	return report, set, p, err
}

// checkPolicyChange refuses to take from tenants what they may already have used.
func checkPolicyChange(ctx context.Context, db batcher, stored ValueSet, next Policy) error {
	was := stored.OverridePolicy
	if (next.AllowsExtension() || !was.AllowsExtension()) && (next.AllowsOverride() || !was.AllowsOverride()) {
		return nil
	}
	var used bool
	err := send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT EXISTS (SELECT FROM acuan.tenant_revisions WHERE set_key = $1)`, args{stored.Key}, &used)
	})
	if err == nil && used {
		return invalid("overridePolicy", "cannot be narrowed from %s to %s, because tenants have codes in %q", was, next, stored.Key)
	}
	return err
}
