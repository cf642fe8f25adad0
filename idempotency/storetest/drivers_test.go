package storetest_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/sqltest"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// drivers are the ways to reach PostgreSQL. All but the first are for database/sql.
var drivers = []string{"pgxpool", "pgx", "postgres", "wrapped pgx", "wrapped postgres"}

func init() {
	sql.Register("wrapped pgx", sqltest.Wrapped{Driver: stdlib.GetDefaultDriver()})
	sql.Register("wrapped postgres", sqltest.Wrapped{Driver: pq.Driver{}})
}

// connectBy returns a store on a pool of its own, as a node has.
func connectBy(t *testing.T, driver, url string, poolSize int) idempotency.Store {
	if driver == "pgxpool" {
		return newPostgres(t, pgtest.Connect(t, fmt.Sprintf("%s&pool_max_conns=%d", url, poolSize)))
	}
	db, err := sql.Open(driver, url)
	check(t, err)
	t.Cleanup(func() { _ = db.Close() }) // a stalled connection may not close in good order
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	store, err := sqlstore.New(db, sqlstore.Config{})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

// execInTx runs a statement in the work's transaction, whichever store has it.
func execInTx(ctx context.Context, statement string) error {
	if tx, ok := pgstore.Tx(ctx); ok {
		_, err := tx.Exec(ctx, statement)
		return err
	}
	tx, _ := sqlstore.Tx(ctx)
	_, err := tx.ExecContext(ctx, statement)
	return err
}
