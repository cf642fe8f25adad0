package refdata

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// RollbackImport puts back exactly what a committed import found, as a new
// version. It refuses, naming the codes, where one has been changed since
// ([ErrChangedSinceImport]) or one that it would delete is referred to by a
// tenant, a child, a predecessor or a host's foreign key ([ErrReferenced]).
func (s *Service) RollbackImport(ctx context.Context, by Actor, ref ImportRef) (Import, error) {
	return s.changeImport(ctx, by, ref, ImportCommitted, func(w *baselineWrite, i *Import, base baseline) error {
		undo, err := undoImport(ctx, w.tx, *i, base)
		if err != nil {
			return err
		}
		if err := s.checkUndo(ctx, w.tx, base, undo); err != nil {
			return err
		}
		err = w.saveImport(ctx, i, ImportRolledBack, EventImportRolledBack, undo, func(c change) row {
			r := *c.after
			r.version = w.version
			return r
		})
		const foreignKeyViolation = "23503"
		if reply, ok := errors.AsType[*pgconn.PgError](err); ok && reply.Code == foreignKeyViolation {
			return refuse(ErrReferenced, "table %s refers to a code that the rollback would delete: %s", reply.TableName, reply.Detail)
		}
		return err
	})
}

// undoImport returns the changes that lead from what an import left to what it found.
func undoImport(ctx context.Context, db batcher, i Import, current baseline) ([]change, error) {
	if n := i.DiffSummary.Counts; n.Created+n.Updated+n.Deprecated == 0 {
		return nil, nil // it made no version
	}
	left, err := rewind(ctx, db, current, i.BaseVersion+1)
	if err != nil {
		return nil, err
	}
	found, err := rewind(ctx, db, left, i.BaseVersion)
	if err != nil {
		return nil, err
	}
	undo := compare(left, found)
	var changed []string
	for _, c := range undo {
		if now := current.periods(c.code()).find(c.before.id); now == nil || !sameValue(now, c.before) {
			changed = append(changed, c.code())
		}
	}
	if len(changed) > 0 {
		return nil, changedSince("these codes have been changed since the import: " + nameCodes(slices.Compact(changed)))
	}
	return undo, nil
}

func changedSince(cause string) error {
	return refuse(ErrChangedSinceImport, "%s; undo the later changes first, the newest import before the others", cause)
}

func (s *Service) checkUndo(ctx context.Context, tx pgx.Tx, base baseline, undo []change) error {
	after := &shape{stored: base.periods, changes: undo}
	deleted := map[uuid.UUID]string{}
	var codes []string
	for _, c := range undo {
		if c.after == nil {
			deleted[c.before.id], codes = c.code(), append(codes, c.code())
		}
	}
	if len(deleted) > 0 {
		references, err := s.references(ctx, tx, base.set.Key, codes)
		if err != nil {
			return err
		}
		hosts, err := loadHostReferences(ctx, tx, deleted)
		if err != nil {
			return err
		}
		if err := after.checkDeleted(deleted, append(append(references, hosts...), after.ownReferences(base, deleted)...)); err != nil {
			return err
		}
	}
	var f faults
	if after.check(&f); f.count > 0 {
		return changedSince("what the import found no longer fits (" + f.err().Error() + ")")
	}
	return nil
}

// ownReferences lists the parents and successors of the baseline rows that stay.
func (s *shape) ownReferences(base baseline, deleted map[uuid.UUID]string) (references []reference) {
	for r := range base.all() {
		if _, gone := deleted[r.id]; gone || r.parent == "" && r.successorCode == "" {
			continue
		}
		if r = s.periods(r.code).find(r.id); r.parent != "" {
			references = append(references, reference{code: r.parent})
		}
		if r.successorCode != "" {
			references = append(references, reference{r.successorCode, r.successor})
		}
	}
	return references
}

func (s *shape) checkDeleted(deleted map[uuid.UUID]string, references []reference) error {
	var codes []string
	for _, r := range references {
		if _, gone := deleted[r.period]; gone || len(s.periods(r.code)) == 0 {
			codes = append(codes, r.code)
		}
	}
	if len(codes) == 0 {
		return nil
	}
	slices.Sort(codes)
	return refuse(ErrReferenced, "the rollback would delete codes that a tenant, a child, a predecessor or another table refers to: %s",
		nameCodes(slices.Compact(codes)))
}
