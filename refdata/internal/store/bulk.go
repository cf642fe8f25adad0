package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// A bulkWrite is many changes to a layer.
type bulkWrite struct {
	changes []layer.Change
	// rowOf gives the row to write for a change that is no deletion.
	rowOf func(layer.Change) layer.Row
	// describe gives the journal entry once the set has its new version. It may add statements.
	describe func(*pgx.Batch) JournalEntry
}

// saveAll writes the changes with a few statements, and then their journal
// entry. Either all of it is written or none.
func (w *SetWrite) saveAll(ctx context.Context, bulk bulkWrite) error {
	if err := w.CheckLinks(ctx, bulk.changes); err != nil {
		return err
	}
	var created, updated []layer.Change
	var superseded, deleted []pgtype.UUID
	for _, c := range bulk.changes {
		if c.Before == nil {
			created = append(created, c)
			continue
		}
		superseded = append(superseded, nullID(c.Before.ID))
		if c.After == nil {
			deleted = append(deleted, nullID(c.Before.ID))
		} else {
			updated = append(updated, c)
		}
	}
	return inSavepoint(ctx, w.Tx, func(tx pgx.Tx) error {
		if err := w.copyRows(ctx, tx, "codes", created, bulk.rowOf); err != nil {
			return err
		}
		if err := w.copyRows(ctx, tx, "code_staging", updated, bulk.rowOf); err != nil {
			return err
		}
		var finished time.Time
		err := send(ctx, tx, func(b *pgx.Batch) {
			if len(superseded) > 0 {
				b.Queue(`INSERT INTO acuan.code_history SELECT *, $2::bigint FROM acuan.codes WHERE id = ANY ($1)`, superseded, w.Version)
			}
			if len(updated) > 0 {
				b.Queue(moveStaged)
			}
			if len(deleted) > 0 {
				b.Queue(`DELETE FROM acuan.codes WHERE id = ANY ($1)`, deleted)
			}
			queueClock(b, &finished)
		})
		if err != nil {
			return err
		}
		w.Now = Later(finished, w.Now) // the version is dated as near to its commit as can be
		w.Set.Size += len(created) - len(deleted)
		if len(bulk.changes) > 0 {
			w.raise()
		}
		return send(ctx, tx, func(b *pgx.Batch) {
			e := bulk.describe(b)
			e.Codes = changedCodes(bulk.changes)
			w.queueRecord(b, e)
		})
	})
}

var moveStaged = `WITH staged AS (DELETE FROM acuan.code_staging RETURNING *)
	UPDATE acuan.codes SET (` + strings.Join(baselineRows.names()[1:], ", ") + `) =
	(staged.` + strings.Join(baselineRows.names()[1:], ", staged.") + `) FROM staged WHERE codes.id = staged.id`

func (w *SetWrite) copyRows(ctx context.Context, tx pgx.Tx, table string, changes []layer.Change, rowOf func(layer.Change) layer.Row) error {
	if len(changes) == 0 {
		return nil
	}
	var set any = w.Set.Key // boxed once, not for each row
	var r layer.Row
	rows := pgx.CopyFromSlice(len(changes), func(i int) ([]any, error) {
		r = rowOf(changes[i])
		return baselineRows.values(&r, set), nil
	})
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"acuan", table}, append(baselineRows.names(), "set_key"), rows)
	return err
}

// changedCodes is nil where nodes had better read the whole set.
func changedCodes(changes []layer.Change) []string {
	if len(changes) > maxCatchUp {
		return nil
	}
	codes := make([]string, len(changes))
	for i, c := range changes {
		codes[i] = c.Code()
	}
	return slices.Compact(codes)
}
