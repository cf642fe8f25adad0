package pgbound_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// A node whose rounds keep step with another's would find the same gap each time, and end healthy work.
func TestALeaseHasNoGapWhenItIsRenewed(t *testing.T) {
	t.Parallel()
	const leasedSQL = `SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND classid = 1633908076
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	node := newNode(t, pgtest.New(t, createItems))
	check(t, <-hold(t, node, func(ctx context.Context, tx pgx.Tx) error {
		var since time.Time // when the lease was first seen
		for since.IsZero() || time.Since(since) < 4*interval {
			var leased bool
			if err := tx.QueryRow(ctx, leasedSQL).Scan(&leased); err != nil {
				return err
			}
			if !leased && !since.IsZero() {
				return errors.New("the lease was gone for a moment")
			}
			if leased && since.IsZero() {
				since = time.Now()
			}
		}
		return nil
	}))
}
