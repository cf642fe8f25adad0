package store

import (
	"context"
	"errors"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
)

// The index is made last by a restore, so the query fails until one is complete.
const continuitySQL = `SELECT left(encode(sha256(concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
		(SELECT oid FROM pg_database WHERE datname = current_database()), pg_relation_filenode('acuan.value_sets_pkey'))::bytea), 'hex'), 16),
	generation, checked_since, lost_since FROM acuan.continuity`

// queueContinuity reads what tells a node that its memory may no longer match the database.
func queueContinuity(b *pgx.Batch, into *layer.Continuity) {
	b.Queue(continuitySQL).QueryRow(func(row pgx.Row) error {
		var checked, lost pgtype.Timestamptz
		err := row.Scan(&into.Origin, &into.Generation, &checked, &lost)
		into.CheckedSince = checked.Time.UnixMicro()
		if lost.Valid {
			into.LostSince = lost.Time.UnixMicro()
		}
		return err
	})
}

// A witness is one of the last writes that a node has seen. A database loses its
// last writes first, so while these are there, the earlier ones are too.
type witness struct {
	key   layer.Key
	stamp layer.Stamp
}

func witnessOf(b layer.Baseline) witness {
	return witness{key: layer.Key{Set: b.Set.Key}, stamp: b.Stamp}
}

// lastSeen keeps the latest of the committed writes that a node has loaded.
type lastSeen struct {
	mu      sync.Mutex
	witness witness
}

func (l *lastSeen) note(w witness) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if w.stamp.Written > l.witness.stamp.Written {
		l.witness = w
	}
}

func (l *lastSeen) get() witness {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.witness
}

// queueCheck sets lost if the write is gone.
func (w witness) queueCheck(b *pgx.Batch, lost *bool) {
	arguments := args{w.key.Set, w.stamp.Version, w.stamp.Time()}
	switch {
	case w.stamp.Version == 0:
	case w.key.Tenant == "":
		queueScan(b, `SELECT NOT EXISTS (SELECT FROM acuan.journal WHERE set_key = $1 AND version = $2 AND at = $3)`, arguments, lost)
	default: // row-level security hides the tenant's journal
		queueScan(b, `SELECT NOT EXISTS (SELECT FROM acuan.tenant_revisions
			WHERE set_key = $1 AND tenant_id = $4 AND (revision > $2 OR updated_at = $3))`, append(arguments, w.key.Tenant), lost)
	}
}

// recordLoss tells all nodes that numbers may have been given out twice since a lost write, and reads the continuity anew.
func recordLoss(ctx context.Context, db DB, lost witness, continuity *layer.Continuity) error {
	return send(ctx, db, func(b *pgx.Batch) {
		b.Queue(`UPDATE acuan.continuity SET lost_since = $1 WHERE lost_since IS NULL OR lost_since > $1`, lost.stamp.Time())
		queueContinuity(b, continuity)
	})
}

// errStandby refuses a server that lags behind its primary, and whose watermark cannot see open writes.
var errStandby = refuse.Unavailable(errors.New("the database is a standby; connect to the primary"))

// A watermark says how far the journal has come.
type watermark struct {
	complete int64 // every entry up to this one is committed, or gone for good
	drawn    int64 // the last number that was handed out
}

func (m *watermark) queue(b *pgx.Batch) {
	b.Queue(`SELECT settled, drawn, pg_is_in_recovery() FROM acuan.journal_watermark()`).QueryRow(func(row pgx.Row) error {
		var standby bool
		err := row.Scan(&m.complete, &m.drawn, &standby)
		if standby {
			return errStandby
		}
		return err
	})
}
