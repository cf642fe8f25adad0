package store

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// TenantWrite is a write to one tenant's layer of a set. The baseline is held still.
type TenantWrite struct {
	Write
	State TenantState
	// FixedSnapshot says that the transaction may read from before the lock.
	FixedSnapshot bool

	entered bool // the transaction's statements are the tenant's already
}

// TenantLock asks for a tenant's lock on a set, and for reads that it covers.
type TenantLock struct {
	By     reftype.Actor
	Target TenantTarget
	Reads  *Reads
	Wait   time.Duration // for the lock
}

// LockTenant begins a write to a tenant's layer of a set that has to exist.
func LockTenant(ctx context.Context, tx pgx.Tx, lock TenantLock) (w *TenantWrite, err error) {
	w = &TenantWrite{Write: Write{Tx: tx, By: lock.By}}
	target := lock.Target
	held := Held{Key: layer.Key{Tenant: target.Tenant}}
	scan := func(rows pgx.Rows) (err error) {
		w.Set, err = scanSetAnd(rows, &w.Now, &w.State.Revision, &w.State.Size, &w.State.Updated, &w.FixedSnapshot)
		return err
	}
	w.entered, err = enterTenant(ctx, tx, target.Tenant, func(b *pgx.Batch) {
		queueScan(b, `SELECT key, acuan.lock_layer(key, $1, $3) FROM `+holdOffErasure+`, (SELECT `+target.setIs+` OFFSET 0) target (key)`,
			append(target.args(), lock.Wait.Milliseconds()), (*textTarget)(&held.Key.Set), (*textTarget)(&held.Lock))
		queueEach(b, `SELECT `+setColumns+`, clock_timestamp(), coalesce(revision, 0), coalesce(own, 0), coalesce(revised, created_at), `+snapshotIsFixed+`
			FROM acuan.value_sets LEFT JOIN (
				SELECT set_key, revision, size, updated_at FROM acuan.tenant_revisions WHERE tenant_id = $1
			) state (set_key, revision, own, revised) ON set_key = key WHERE key = `+target.setIs, target.args(), scan)
		lock.Reads.queue(b)
	})
	err = cmp.Or(err, held.Refusal())
	if err == nil && w.Set.Version == 0 {
		err = target.Missing()
	}
	w.Version = w.State.Revision + 1
	w.Now = Later(w.Now, w.State.Updated)
	return w, err
}

// Read sends further reads.
func (w *TenantWrite) Read(ctx context.Context, reads *Reads) error { return w.send(ctx, reads.queue) }

func (w *TenantWrite) send(ctx context.Context, queue func(*pgx.Batch)) error {
	if w.entered {
		return send(ctx, w.Tx, queue)
	}
	return sendAs(ctx, w.Tx, w.By.TenantID, queue)
}

func (w *TenantWrite) key() layer.Key { return layer.Key{Set: w.Set.Key, Tenant: w.By.TenantID} }

// raise gives the tenant its new revision.
func (w *TenantWrite) raise() {
	w.State.Revision = w.Version
	w.State.Updated = w.Now
}

// queueRecord writes the journal entry and, if its revision was raised, the tenant's counters.
func (w *TenantWrite) queueRecord(b *pgx.Batch, e JournalEntry) {
	e.By = w.By
	e.At = w.Now
	e.Tenant = true
	if w.State.Revision != w.Version {
		e.queue(b, w.Set)
		// Readers of events learn from seq how far the journal has come.
		b.Queue(`UPDATE acuan.tenant_revisions SET seq = currval('acuan.journal_seq') WHERE tenant_id = $1 AND set_key = $2`,
			w.By.TenantID, w.Set.Key)
		return
	}
	e.Version = w.Version
	e.queue(b, w.Set)
	b.Queue(`INSERT INTO acuan.tenant_revisions VALUES ($1, $2, $3, $4, $5, currval('acuan.journal_seq'))
		ON CONFLICT (set_key, tenant_id) DO UPDATE SET (revision, size, updated_at, seq) = ($3, $4, $5, excluded.seq)`,
		w.By.TenantID, w.Set.Key, w.Version, w.State.Size, w.Now)
}

// save sends the statements that queue adds, as a new revision with its journal entry.
func (w *TenantWrite) save(ctx context.Context, e JournalEntry, queue func(*pgx.Batch)) error {
	w.raise()
	return w.send(ctx, func(b *pgx.Batch) {
		queue(b)
		w.queueRecord(b, e)
	})
}

// TenantChange is a change to one of a tenant's rows.
type TenantChange struct {
	layer.Change
	// UnderBaseline says that an extension has been given a baseline code as its parent.
	UnderBaseline bool
}

// SaveCode writes a change, and notes which baseline code the row refers to. later are
// changes to the code's later periods, which only withdraw or restore them.
func (w *TenantWrite) SaveCode(ctx context.Context, c TenantChange, later []layer.Change, e JournalEntry) (reftype.TenantCode, error) {
	if err := w.CheckLinks(ctx, append([]layer.Change{c.Change}, later...)); err != nil {
		return reftype.TenantCode{}, err
	}
	tenant := w.By.TenantID
	written := w.rowOf(c.Change)
	code := written.AsTenantCode(w.Set, tenant)
	e.describeRow(&written)
	e.Payload.Kind = written.TenantKind()
	e.After = Snapshot(&code)
	if c.Before == nil {
		w.State.Size++
	} else {
		e.Before = Snapshot(new(c.Before.AsTenantCode(w.Set, tenant)))
	}
	holder := referenceHolder{set: w.Set.Key, id: written.ID}
	return code, w.save(ctx, e, func(b *pgx.Batch) {
		tenantRows.queueWrite(b, c.Before, &written, w.Set.Key, tenant)
		for _, period := range later {
			tenantRows.queueWrite(b, period.Before, new(w.rowOf(period)), w.Set.Key, tenant)
		}
		if c.Before != nil && c.Moves() {
			holder.queueDrop(b, []string{c.Before.Parent})
		}
		if c.UnderBaseline {
			holder.queueAdd(b, []string{written.Parent}, uuid.Nil)
		} else if c.Before == nil && written.IsOverride() {
			holder.queueAdd(b, []string{written.Code}, written.Origin)
		}
	})
}

// TenantState is a tenant's counters for one set.
type TenantState struct {
	Revision int64
	Size     int // its rows
	Updated  time.Time
}

// Stamp names the tenant's revision.
func (s TenantState) Stamp() layer.Stamp { return layer.StampOf(s.Revision, s.Updated) }

// TenantState reads a tenant's counters, which are zero before its first write.
func (r *Reads) TenantState(tenant, set string) *TenantState {
	return add(r, func(b *pgx.Batch, into *TenantState) {
		queueScan(b, `SELECT revision, size, updated_at FROM acuan.tenant_revisions WHERE tenant_id = $1 AND set_key = $2`,
			args{tenant, searchKey(set)}, &into.Revision, &into.Size, &into.Updated)
	})
}
