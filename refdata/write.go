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
