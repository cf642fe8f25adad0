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

// databaseState is what tells a node that its memory may no longer match the database.
type databaseState struct {
	// origin changes with each start of the server, and when the tables are made or
	// emptied anew. Writes are only ever lost in one of those ways.
	origin     string
	continuity layer.Continuity
}

// The index is made last by a restore, so the query fails until one is complete.
const stateSQL = `SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
		(SELECT oid FROM pg_database WHERE datname = current_database()), pg_relation_filenode('acuan.value_sets_pkey')),
	generation, checked_since, lost_since FROM acuan.continuity`

func (s *databaseState) queue(b *pgx.Batch) {
	b.Queue(stateSQL).QueryRow(func(row pgx.Row) error {
		var checked, lost pgtype.Timestamptz
		err := row.Scan(&s.origin, &s.continuity.Generation, &checked, &lost)
		s.continuity.CheckedSince = checked.Time.UnixMicro()
		if lost.Valid {
			s.continuity.LostSince = lost.Time.UnixMicro()
		}
		return err
	})
}

// A witness is the latest write that a node has seen. A database loses its
// latest writes first, so while this one is there, the earlier ones are too.
type witness struct {
	key   layer.Key
	stamp layer.Stamp
}

func witnessOf(b layer.Baseline) witness {
	return witness{key: layer.Key{Set: b.Set.Key}, stamp: b.Stamp}
}

// lastSeen keeps the latest of the committed writes that a node has read.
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

// recordLoss tells all nodes that numbers may have been given out twice since a lost write, and reads the state anew.
func recordLoss(ctx context.Context, db DB, lost witness, state *databaseState) error {
	return send(ctx, db, func(b *pgx.Batch) {
		b.Queue(`UPDATE acuan.continuity SET lost_since = $1 WHERE lost_since IS NULL OR lost_since > $1`, lost.stamp.Time())
		state.queue(b)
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
