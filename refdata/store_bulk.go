package refdata

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// saveAll writes many changes with a few statements, and then their journal
// entry. stamp gives the row to write for a change, and describe the entry once
// the set has its new version. Either all of it is written or none.
func (w *baselineWrite) saveAll(ctx context.Context, changes []change, stamp func(change) row, describe func(*pgx.Batch) entry) error {
	var created, updated []change
	var superseded, deleted []pgtype.UUID
	for _, c := range changes {
		if c.before == nil {
			created = append(created, c)
			continue
		}
		if superseded = append(superseded, nullID(c.before.id)); c.after == nil {
			deleted = append(deleted, nullID(c.before.id))
		} else {
			updated = append(updated, c)
		}
	}
	return atomically(ctx, w.tx.Begin, func(tx pgx.Tx) error {
		if err := w.copyRows(ctx, tx, "codes", created, stamp); err != nil {
			return err
		}
		if err := w.copyRows(ctx, tx, "code_staging", updated, stamp); err != nil {
			return err
		}
		began := w.now
		err := send(ctx, tx, func(b *pgx.Batch) {
			if len(superseded) > 0 {
				b.Queue(`INSERT INTO acuan.code_history SELECT *, $2::bigint FROM acuan.codes WHERE id = ANY ($1)`, superseded, w.version)
			}
			if len(updated) > 0 {
				b.Queue(moveStaged)
			}
			if len(deleted) > 0 {
				b.Queue(`DELETE FROM acuan.codes WHERE id = ANY ($1)`, deleted)
			}
			w.queueClock(b) // the version is dated as near to its commit as can be
		})
		if err != nil {
			return err
		}
		w.after(began)
		if w.set.Size += len(created) - len(deleted); len(changes) > 0 {
			w.raise()
		}
		return send(ctx, tx, func(b *pgx.Batch) {
			e := describe(b)
			e.codes = changedCodes(changes)
			w.queueRecord(b, e)
		})
	})
}

var moveStaged = `WITH staged AS (DELETE FROM acuan.code_staging RETURNING *)
	UPDATE acuan.codes SET (` + strings.Join(baselineRows.columns[1:], ", ") + `) =
	(staged.` + strings.Join(baselineRows.columns[1:], ", staged.") + `) FROM staged WHERE codes.id = staged.id`

func (w *baselineWrite) copyRows(ctx context.Context, tx pgx.Tx, table string, changes []change, stamp func(change) row) error {
	if len(changes) == 0 {
		return nil
	}
	var set any = w.set.Key
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"acuan", table}, append(slices.Clone(baselineRows.columns), "set_key"),
		pgx.CopyFromSlice(len(changes), func(i int) ([]any, error) {
			r := stamp(changes[i])
			return baselineRows.values(&r, set), nil
		}))
	return err
}

// changedCodes is nil where nodes had better read the whole set.
func changedCodes(changes []change) []string {
	if len(changes) > maxCatchUp {
		return nil
	}
	codes := make([]string, len(changes))
	for i, c := range changes {
		codes[i] = c.code()
	}
	return slices.Compact(codes)
}
