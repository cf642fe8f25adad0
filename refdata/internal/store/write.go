package store

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// Write is a mutation under way: its transaction, with the set locked. A
// mutation checks all that it can before it saves anything.
type Write struct {
	Tx      pgx.Tx
	By      reftype.Actor
	Set     reftype.ValueSet // its Version is 0 if there is no such set
	Now     time.Time        // by the database's clock
	Version int64            // that this write makes

	// CheckLinks is the Service's. Whatever saves a set or rows calls it first, with all
	// its changes, sorted by code.
	CheckLinks func(context.Context, []layer.Change) error
}

// Instant is Now as rows hold it.
func (w *Write) Instant() layer.Instant { return layer.InstantOf(w.Now) }

// Later returns now, or the first time after previous. It keeps the times of a
// layer's versions rising, whatever the clock does.
func Later(now, previous time.Time) time.Time {
	if now.After(previous) {
		return now.UTC()
	}
	return previous.Add(time.Microsecond).UTC()
}

// rowOf returns the row that a change writes.
func (w *Write) rowOf(c layer.Change) layer.Row { return c.RowAt(w.Version, w.Instant()) }

// SetWrite is a write to a value set or its baseline.
type SetWrite struct{ Write }

// SetLock asks for a set's lock, and for reads that it covers.
type SetLock struct {
	By       reftype.Actor
	ValueSet string
	Reads    *Reads
	Wait     time.Duration // for the lock
}

// LockSet begins a write to a set, whether or not it exists.
func LockSet(ctx context.Context, tx pgx.Tx, lock SetLock) (*SetWrite, error) {
	w := &SetWrite{Write{Tx: tx, By: lock.By}}
	held := Held{Key: layer.Key{Set: lock.ValueSet}}
	err := send(ctx, tx, func(b *pgx.Batch) {
		queueLock(b, &held, lock.Wait)
		queueSet(b, lock.ValueSet, &w.Set)
		queueClock(b, &w.Now)
		lock.Reads.queue(b)
	})
	w.Version = w.Set.Version + 1
	w.Now = Later(w.Now, w.Set.UpdatedAt)
	return w, cmp.Or(err, held.Refusal())
}

// Read sends further reads.
func (w *SetWrite) Read(ctx context.Context, reads *Reads) error { return send(ctx, w.Tx, reads.queue) }

// raise gives the set its new version.
func (w *SetWrite) raise() {
	w.Set.Version = w.Version
	w.Set.UpdatedAt = w.Now
	layer.DeriveStatus(&w.Set)
}

// queueRecord writes the journal entry and, if its version was raised, the set.
func (w *SetWrite) queueRecord(b *pgx.Batch, e JournalEntry) {
	e.By = w.By
	e.At = w.Now
	if w.Set.Version != w.Version {
		e.queue(b, w.Set)
		return
	}
	e.Version = w.Version
	e.queue(b, w.Set)
	queueSaveSet(b, w.Set)
}

// SaveSet writes the set's own fields as they now stand in w.Set.
func (w *SetWrite) SaveSet(ctx context.Context, e JournalEntry) (reftype.ValueSet, error) {
	if err := w.CheckLinks(ctx, nil); err != nil {
		return w.Set, err
	}
	w.raise()
	e.Resource = w.Set.ID
	e.Codes = []string{}
	e.After = Snapshot(&w.Set)
	return w.Set, send(ctx, w.Tx, func(b *pgx.Batch) { w.queueRecord(b, e) })
}

// SaveSync writes a declaration: w.Set, and the changes to its codes.
func (w *SetWrite) SaveSync(ctx context.Context, changes []layer.Change, e JournalEntry) error {
	return w.saveAll(ctx, bulkWrite{changes: changes, rowOf: w.rowOf, describe: func(*pgx.Batch) JournalEntry {
		w.raise()
		e.Resource = w.Set.ID
		e.After = Snapshot(&w.Set)
		return e
	}})
}
