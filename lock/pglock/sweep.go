package pglock

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// sweepBatch keeps each of a sweep's transactions short.
const sweepBatch = 5000

const sweepSQL = `
	WITH locks AS (
		DELETE FROM acuan.locks WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM acuan.locks WHERE expires_at < now() LIMIT $1 FOR UPDATE SKIP LOCKED))
		RETURNING 1
	), waiters AS (
		DELETE FROM acuan.lock_waiters WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM acuan.lock_waiters WHERE expires_at < now() LIMIT $1 FOR UPDATE SKIP LOCKED))
		RETURNING 1
	)
	SELECT (SELECT count(*) FROM locks) + (SELECT count(*) FROM waiters)`

// keepSweeping deletes the rows of locks and places that ran out unreleased.
func (s *Store) keepSweeping(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(s.config.CleanupInterval):
		}
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("pglock: could not delete expired locks", "error", err)
		}
	}
}

func (s *Store) sweep(ctx context.Context) error {
	for {
		var deleted int
		err := s.step(ctx, s.steps, func(row pgx.Row) error { return row.Scan(&deleted) }, sweepSQL, sweepBatch)
		if err != nil || deleted < sweepBatch {
			return err
		}
	}
}
