package storetest_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// Above READ COMMITTED a claim has its snapshot a moment before its lock. A store whose
// search_path begins with this schema stays in that moment until the first request has ended.
const slowLockSQL = `
	CREATE SCHEMA slow;
	CREATE FUNCTION slow.pg_try_advisory_xact_lock(int8) RETURNS bool LANGUAGE sql
	AS 'SELECT pg_catalog.pg_advisory_xact_lock($1); SELECT true'`

func repeatableReadBy(t *testing.T, driver, url string) idempotency.Store {
	if driver == "pgxpool" {
		store, err := pgstore.New(pgtest.Connect(t, url), pgstore.Config{Isolation: pgx.RepeatableRead})
		check(t, err)
		t.Cleanup(store.Close)
		return store
	}
	db, err := sql.Open(driver, url)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	store, err := sqlstore.New(db, sqlstore.Config{Isolation: sql.LevelRepeatableRead})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func TestKeptSuccessIsReplayedDespiteAnOlderSnapshot(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pgstore.Migrate)
	_, err := pool.Exec(t.Context(), slowLockSQL)
	check(t, err)
	url := pgtest.URLVia(pool, pgtest.Addr(pool))
	isWaiting := func() (waiting bool) {
		const query = `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`
		check(t, pool.QueryRow(t.Context(), query).Scan(&waiting))
		return waiting
	}
	here := newPostgres(t, pool)
	for _, driver := range drivers {
		there := repeatableReadBy(t, driver, url+"&search_path=slow,pg_catalog")
		duplicate := make(chan error, 1)
		check(t, doOnce(t, here, driver, func(ctx context.Context) error {
			idempotency.Keep(ctx)
			go func() {
				duplicate <- doOnce(t, there, driver, func(context.Context) error { return errors.New("the work ran again") })
			}()
			for len(duplicate) == 0 && !isWaiting() {
				time.Sleep(5 * time.Millisecond)
			}
			return nil
		}))
		if err := <-duplicate; err != nil {
			t.Errorf("%s: the duplicate of a success got %v, want its replay", driver, err)
		}
	}
}
