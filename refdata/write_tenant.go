package refdata

import (
	"context"

	"github.com/jackc/pgx/v5"
)

type tenantWrite struct {
	write
	state   tenantState
	entered bool // the transaction's statements are the tenant's already
}

// tenantTarget finds the set of a tenant's write: setIs is SQL for its key, in
// which $1 is the tenant and $2 is value.
type tenantTarget struct {
	setIs   string
	value   any
	missing error
}

func bySetKey(key string) tenantTarget {
	// It mentions $1 so that every target takes the same arguments.
	return tenantTarget{`(SELECT $2::text COLLATE "C" WHERE $1::text <> '')`, searchKey(key), unknownSet(key)}
}

// changeTenant runs fn with the tenant's part of a set locked, and the baseline
// held still.
func (s *Service) changeTenant(ctx context.Context, by Actor, target tenantTarget, read func(*pgx.Batch), fn func(*tenantWrite) error) error {
	if err := requireTenant(by.TenantID); err != nil {
		return err
	}
	return s.mutate(ctx, by, func(tx pgx.Tx) (layerKey, int64, error) {
		w := &tenantWrite{write: write{tx: tx, by: by}}
		var fixed bool
		var err error
		w.entered, err = enterTenant(ctx, tx, by.TenantID, func(b *pgx.Batch) {
			b.Queue(`SELECT `+lockTenantSQL("key", "$1")+` FROM (SELECT `+target.setIs+` OFFSET 0) target (key)`, by.TenantID, target.value)
			queueEach(b, `SELECT `+setColumns+`, clock_timestamp(), coalesce(revision, 0), coalesce(own, 0), coalesce(revised, created_at), `+snapshotIsFixed+`
				FROM acuan.value_sets LEFT JOIN (
					SELECT set_key, revision, size, updated_at FROM acuan.tenant_revisions WHERE tenant_id = $1
				) state (set_key, revision, own, revised) ON set_key = key WHERE key = `+target.setIs,
				args{by.TenantID, target.value}, func(rows pgx.Rows) (err error) {
					w.set, err = scanSetAnd(rows, &w.now, &w.state.revision, &w.state.size, &w.state.updated, &fixed)
					return err
				})
			read(b)
		})
		if err == nil && w.set.Version == 0 {
			err = target.missing
		}
		if err == nil && fixed {
			err = s.requireLatest(ctx, w.set)
		}
		if err == nil {
			w.version = w.state.revision + 1
			w.after(w.state.updated)
			err = fn(w)
		}
		return layerKey{w.set.Key, by.TenantID}, w.state.revision, err
	})
}

func (w *tenantWrite) send(ctx context.Context, queue func(*pgx.Batch)) error {
	if w.entered {
		return send(ctx, w.tx, queue)
	}
	return sendAs(ctx, w.tx, w.by.TenantID, queue)
}

// save sends the statements that queue adds, with the journal entry and the
// tenant's new revision.
func (w *tenantWrite) save(ctx context.Context, e entry, queue func(*pgx.Batch)) error {
	w.state.revision = w.version
	e.by, e.at, e.version, e.tenant = w.by, w.now, w.version, true
	return w.send(ctx, func(b *pgx.Batch) {
		queue(b)
		e.queue(b, w.set)
		b.Queue(`INSERT INTO acuan.tenant_revisions VALUES ($1, $2, $3, $4, $5, currval('acuan.journal_seq'))
			ON CONFLICT (set_key, tenant_id) DO UPDATE SET (revision, size, updated_at, seq) = ($3, $4, $5, excluded.seq)`,
			w.by.TenantID, w.set.Key, w.version, w.state.size, w.now)
	})
}
