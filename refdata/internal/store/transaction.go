package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Atomically runs fn in the transaction or savepoint that begin opens.
func Atomically(ctx context.Context, begin func(context.Context) (pgx.Tx, error), fn func(pgx.Tx) error) error {
	tx, err := begin(ctx)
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
