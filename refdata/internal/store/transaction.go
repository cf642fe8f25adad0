package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/refuse"
)

// InTransaction runs fn in a transaction of Acuan's own on the host's pool. It waits
// for a connection for at most wait, and ends by itself if this node freezes.
func (s *Source) InTransaction(ctx context.Context, wait time.Duration, fn func(pgx.Tx) error) error {
	beginning, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(wait, cancel)
	defer timer.Stop()
	err := s.host.BeginFunc(beginning, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		timer.Stop()
		return fn(tx)
	})
	if err != nil && ctx.Err() == nil && beginning.Err() != nil {
		return refuse.Unavailable(fmt.Errorf("no connection within %s: %w", wait, err))
	}
	return err
}

// inSavepoint runs fn in a savepoint of parent.
func inSavepoint(ctx context.Context, parent pgx.Tx, fn func(pgx.Tx) error) error {
	tx, err := parent.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		// A cancelled caller must still get its transaction back whole.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_ = tx.Rollback(ctx)
	}()
	if err := fn(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// Now is the database's clock, which all nodes share.
func Now(ctx context.Context, db DB) (now time.Time, err error) {
	err = send(ctx, db, func(b *pgx.Batch) { queueClock(b, &now) })
	return now, Translate(err)
}

func queueClock(b *pgx.Batch, into *time.Time) { queueScan(b, `SELECT clock_timestamp()`, nil, into) }
