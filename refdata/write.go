package refdata

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// write is a mutation under way: its transaction, with the set locked. A
// mutation checks all that it can before it sends its first write.
type write struct {
	tx      pgx.Tx
	by      Actor
	set     ValueSet
	now     time.Time // by the database's clock, which all nodes share
	version int64     // that this write makes
}

// after keeps the times of a layer's versions rising, whatever the clock does.
func (w *write) after(previous time.Time) {
	if w.now = w.now.UTC(); !w.now.After(previous) {
		w.now = previous.Add(time.Microsecond)
	}
}

func (w *write) queueClock(b *pgx.Batch) { queueScan(b, `SELECT clock_timestamp()`, nil, &w.now) }

// stamp returns the row that a change writes.
func (w *write) stamp(c change) row {
	r, now := *c.after, instantOf(w.now)
	r.version, r.updated = w.version, now
	if c.before == nil {
		r.id, r.created = newID(), now
	}
	if r.isDeprecated() && (c.before == nil || !c.before.isDeprecated()) {
		r.deprecated = now
	}
	return r
}

// queueRow writes one stamped row, and keeps the one it supersedes.
func (t *rowTable) queueRow(b *pgx.Batch, before, after *row, owner ...any) {
	if before == nil {
		b.Queue(t.insert, t.values(after, owner...)...)
	} else {
		b.Queue(t.update, t.values(after, owner...)...)
	}
}

type baselineWrite struct{ write }

// lockSet runs fn with the set locked, whether or not it exists. read, if not
// nil, adds queries to the round trip that takes the lock.
func (s *Service) lockSet(ctx context.Context, by Actor, key string, read func(*pgx.Batch), fn func(*baselineWrite) error) error {
	return s.mutate(ctx, by, func(tx pgx.Tx) (layerKey, int64, error) {
		w := &baselineWrite{write{tx: tx, by: by}}
		err := send(ctx, tx, func(b *pgx.Batch) {
			b.Queue(`SELECT `+lockSetSQL("$1"), key)
			queueSet(b, key, &w.set)
			w.queueClock(b)
			if read != nil {
				read(b)
			}
		})
		if err == nil {
			w.version = w.set.Version + 1
			w.after(w.set.UpdatedAt)
			err = fn(w)
		}
		return layerKey{set: key}, w.set.Version, err
	})
}

// changeSet is lockSet for a set that has to exist.
func (s *Service) changeSet(ctx context.Context, by Actor, key string, read func(*pgx.Batch), fn func(*baselineWrite) error) error {
	if !validKey(key) {
		return unknownSet(key)
	}
	return s.lockSet(ctx, by, key, read, func(w *baselineWrite) error {
		if w.set.Version == 0 {
			return unknownSet(key)
		}
		return fn(w)
	})
}

// raise gives the set its new version. It comes before the set is described.
func (w *baselineWrite) raise() {
	w.set.Version, w.set.UpdatedAt = w.version, w.now
	w.set.derive()
}

// queueRecord writes the journal entry and, if its version was raised, the set.
func (w *baselineWrite) queueRecord(b *pgx.Batch, e entry) {
	e.by, e.at = w.by, w.now
	if w.set.Version != w.version {
		e.queue(b, w.set)
		return
	}
	e.version = w.version
	e.queue(b, w.set)
	queueSaveSet(b, w.set)
}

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
