package recipes

import (
	"context"
	"errors"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
)

// billOnce may be called by every node, as often as it likes.
func billOnce(ctx context.Context, engine *idempotency.Engine, now time.Time) error {
	day := now.UTC().Format(time.DateOnly)
	op := idempotency.Operation{Scope: "daily-fee", Key: day}
	_, _, err := idempotency.Do(ctx, engine, op, day, func(ctx context.Context, _ string) (int64, error) {
		tx, _ := pgstore.Tx(ctx)
		inserted, err := tx.Exec(ctx, "INSERT INTO payments (amount) VALUES (100)")
		return inserted.RowsAffected(), err
	})
	if errors.Is(err, idempotency.InFlight) {
		return nil // another node is at it
	}
	return err
}
