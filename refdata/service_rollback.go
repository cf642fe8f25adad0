package refdata

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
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

// loadHostReferences looks through the host's foreign keys to acuan.codes. Left
// to PostgreSQL, a key would name one code only, or cascade into the host's rows.
func loadHostReferences(ctx context.Context, db batcher, deleted map[uuid.UUID]string) (found []reference, err error) {
	type foreignKey struct {
		Table, Column      string
		Readable, Complete bool
		Cascades           bool
	}
	var keys []foreignKey
	err = send(ctx, db, func(b *pgx.Batch) {
		queueList(b, `SELECT format('%I.%I', nspname, relname), quote_ident(attname),
				has_schema_privilege(relnamespace, 'USAGE') AND has_column_privilege(conrelid, attnum, 'SELECT'),
				NOT row_security_active(conrelid), confdeltype NOT IN ('a', 'r')
			FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
			JOIN pg_class ON pg_class.oid = conrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
			WHERE contype = 'f' AND confrelid = 'acuan.codes'::regclass AND conrelid <> 'acuan.code_references'::regclass AND conparentid = 0`,
			nil, &keys, pgx.RowToStructByPos[foreignKey])
	})
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	ids := make([]pgtype.UUID, 0, len(deleted))
	for id := range deleted {
		ids = append(ids, nullID(id))
	}
	for _, key := range keys {
		if key.Cascades && (!key.Readable || !key.Complete) {
			return nil, refuse(ErrReferenced, "deleting codes would cascade into %s, whose rows this role cannot all see; "+
				"make its foreign key ON DELETE RESTRICT", key.Table)
		}
	}
	err = send(ctx, db, func(b *pgx.Batch) {
		// The lock keeps new references out until the codes are gone.
		b.Queue(`SELECT count(*) FROM (SELECT FROM acuan.codes WHERE id = ANY ($1) FOR UPDATE) locked`, ids)
		for _, key := range keys {
			if key.Readable && key.Complete {
				queueList(b, `SELECT DISTINCT `+key.Column+` FROM `+key.Table+` WHERE `+key.Column+` = ANY ($1)`, args{ids}, &found,
					func(rows pgx.CollectableRow) (reference, error) {
						id, err := pgx.RowTo[pgtype.UUID](rows)
						return reference{deleted[id.Bytes], id.Bytes}, err
					})
			}
		}
	})
	return found, err
}
