package refdata

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
)

// changeImport runs fn with the set locked and in memory, if the import has the
// status that the step starts from.
func (s *Service) changeImport(ctx context.Context, by Actor, ref ImportRef, from ImportStatus, fn func(*baselineWrite, *Import, baseline) error) (i Import, err error) {
	var found []Import
	err = s.changeSet(ctx, by, ref.ValueSet, func(b *pgx.Batch) { queueImport(b, ref, &found) }, func(w *baselineWrite) error {
		if i, err = theImport(found, w.set, ref.ID); err != nil {
			return err
		}
		if i.Status != from {
			return refuse(ErrInvalidStatus, "import %s is %s, not %s", i.ID, i.Status, from)
		}
		if err := w.set.acceptsCodes(); err != nil {
			return err
		}
		base, err := s.baselineOf(ctx, w.tx, w.set)
		if err != nil {
			return err
		}
		if base.set.Version != w.set.Version {
			return outdatedSnapshot(w.set.Key)
		}
		return fn(w, &i, base)
	})
	return i, err
}

// saveImport writes an import's changes and its new status.
func (w *baselineWrite) saveImport(ctx context.Context, i *Import, status ImportStatus, what EventType, changes []change, stamp func(change) row) error {
	return w.saveAll(ctx, changes, stamp, func(b *pgx.Batch) entry {
		before := i.Status
		i.Status, i.UpdatedAt = status, w.now
		queueImportOutcome(b, *i)
		return i.entry(what, before)
	})
}

// CommitImport applies a validated import, all of it or none. It is refused with
// [ErrImportStale] if it would now overwrite or deprecate something that its dry
// run did not show. A refused import stays validated.
func (s *Service) CommitImport(ctx context.Context, by Actor, ref ImportRef, in CommitInput) (Import, error) {
	if blank(in.Checksum) {
		return Import{}, invalid("checksum", "must be the checksum of the dry run")
	}
	return s.changeImport(ctx, by, ref, ImportValidated, func(w *baselineWrite, i *Import, base baseline) error {
		if in.Checksum != i.Checksum {
			return refuse(ErrChecksumMismatch, "checksum: is not that of import %s", i.ID)
		}
		p, err := s.planAsReviewed(ctx, w.tx, *i, base)
		if err != nil {
			return err
		}
		blocked, err := s.blockedReplacements(ctx, w.tx, w.set.Key, p)
		if err != nil || len(blocked) > 0 {
			return cmp.Or(err, replaceBlocked(blocked))
		}
		diff := p.diff(nil)
		if diff.MassDeprecation && !in.AllowMassDeprecation {
			return refuse(ErrMassDeprecation, "the import deprecates %d of %d codes, as a cut-off file would; "+
				"if that is meant, commit with allowMassDeprecation", diff.Counts.Deprecated, p.inUse)
		}
		i.DiffSummary, i.BaseVersion = diff.summary(), base.set.Version
		return w.saveImport(ctx, i, ImportCommitted, EventImportCommitted, p.changes, func(c change) row {
			r := w.stamp(c)
			if c.before == nil {
				r.origin = i.ID
			}
			return r
		})
	})
}

// planAsReviewed is an import's plan for the current version, if its dry run
// showed all the harm that it does.
func (s *Service) planAsReviewed(ctx context.Context, db batcher, i Import, base baseline) (*plan, error) {
	reviewed, err := s.reviewedPlan(ctx, db, i, base)
	if err != nil || base.set.Version == i.BaseVersion {
		return reviewed, err
	}
	p, err := planFor(ctx, db, i, base)
	if err != nil {
		return nil, err
	}
	if unseen := p.unseen(reviewed); len(unseen) > 0 {
		return nil, stale("the commit would overwrite or deprecate what the dry run did not show: " + nameCodes(unseen))
	}
	return p, nil
}
