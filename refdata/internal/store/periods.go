package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// SavePeriods writes changes to several periods of one baseline code, as one version.
// The journal entry tells how subject became the row of the first change, which is returned.
func (w *SetWrite) SavePeriods(ctx context.Context, subject *layer.Row, changes []layer.Change, e JournalEntry) (reftype.Code, error) {
	if err := w.CheckLinks(ctx, changes); err != nil {
		return reftype.Code{}, err
	}
	written := make([]layer.Row, len(changes))
	for i, c := range changes {
		if c.After == nil {
			w.Set.Size--
			continue
		}
		written[i] = w.rowOf(c)
		if c.Before == nil {
			w.Set.Size++
		}
	}
	code := written[0].AsCode(w.Set.ID)
	e.describeRow(&written[0])
	e.After = Snapshot(&code)
	if subject != nil {
		e.Before = Snapshot(new(subject.AsCode(w.Set.ID)))
	}
	w.raise()
	err := send(ctx, w.Tx, func(b *pgx.Batch) {
		for i, c := range changes {
			if c.After != nil {
				baselineRows.queueWrite(b, c.Before, &written[i], w.Set.Key)
				continue
			}
			b.Queue(`WITH gone AS (DELETE FROM acuan.codes WHERE id = $1 RETURNING *)
				INSERT INTO acuan.code_history SELECT *, $2::bigint FROM gone`, nullID(c.Before.ID), w.Version)
		}
		w.queueRecord(b, e)
	})
	return code, blameHostKey(err)
}
