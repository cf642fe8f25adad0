package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// A set's lock lasts until its transaction ends. What it guards must be read in a
// later statement, which has a newer snapshot. The migrations define acuan.lock_layer.

// Held is the cause of a refusal to a writer that did not get its layer's lock in time.
type Held struct {
	Key layer.Key // the layer that the writer wanted
	// Lock is "set", or "tenant" where only that tenant's layer is held.
	Lock string
}

func (h Held) Error() string { return "the " + h.Lock + " lock is held" }

// Refusal is the error that has h as its cause. It is nil if no lock was missing.
func (h Held) Refusal() error {
	if h.Lock == "" {
		return nil
	}
	message := fmt.Sprintf("value set %q is held by another write; try again", h.Key.Set)
	return &reftype.Error{Code: reftype.ErrUnavailable, Message: message, Cause: h}
}

// queueLock asks for a layer's lock, and notes in held which one it did not get.
func queueLock(b *pgx.Batch, held *Held, wait time.Duration) {
	queueScan(b, `SELECT acuan.lock_layer($1, $2, $3)`, args{held.Key.Set, held.Key.Tenant, wait.Milliseconds()}, (*textTarget)(&held.Lock))
}

// IsFree reports whether a writer would get a layer's lock at once. It uses none of the host's connections.
func (s *Source) IsFree(ctx context.Context, key layer.Key) (bool, error) {
	held := Held{Key: key}
	err := send(ctx, s.pool, func(b *pgx.Batch) { queueLock(b, &held, 0) })
	return held.Lock == "", Translate(err)
}

// openWriteSQL tells whether a transaction that had begun by $3 has the lock of set $1, or
// tenant $2's of it. Another role's transaction does not show its start, and counts.
const openWriteSQL = `SELECT EXISTS (
	SELECT FROM pg_locks, LATERAL pg_stat_get_activity(pg_locks.pid) session
	WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' AND granted AND objsubid = 2
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
		AND (classid::int4, objid::int4) IN ((1097037153, hashtext($1)), (1097037154, hashtext($1 || ' ' || $2)))
		AND coalesce(xact_start <= $3, true))`

// awaitWritesBy returns once no write that may be dated by then is still to be committed.
// A version is dated when it is written, so until then there is no answer that would last.
func (s *Source) awaitWritesBy(ctx context.Context, key layer.Key, then time.Time) error {
	const patience, pause = time.Second, 20 * time.Millisecond
	for began := time.Now(); time.Since(began) < patience; time.Sleep(pause) {
		var open bool
		err := send(ctx, s.pool, func(b *pgx.Batch) { queueScan(b, openWriteSQL, args{key.Set, key.Tenant, then}, &open) })
		if err != nil || !open {
			return Translate(err)
		}
	}
	return refuse.With(reftype.ErrUnavailable, "a write to value set %q that had begun by then is still open; try again", key.Set)
}
