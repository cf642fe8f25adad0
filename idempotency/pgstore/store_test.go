package pgstore_test

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createCharges(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "CREATE TABLE public.charges (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	return err
}

func newPool(t *testing.T) *pgxpool.Pool { return pgtest.New(t, pgstore.Migrate, createCharges) }

// connect opens another pool on a database, with changes to its settings.
func connect(t *testing.T, url string, change func(*pgxpool.Config)) *pgxpool.Pool {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	check(t, err)
	change(config)
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(t.Context()), config)
	check(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func newStore(t *testing.T, pool *pgxpool.Pool, config pgstore.Config) *pgstore.Store {
	t.Helper()
	store, err := pgstore.New(pool, config)
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

// A node is one server.
type node struct {
	*testing.T
	engine *idempotency.Engine
}

func newNode(t *testing.T, pool *pgxpool.Pool, config pgstore.Config) node {
	t.Helper()
	engine, err := idempotency.New(newStore(t, pool, config), idempotency.Config{Scope: idempotency.SingleCaller, Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	return node{t, engine}
}

// charge inserts a row under a key, and then does the rest of the work, if any.
func (n node) charge(key string, rest func(context.Context, pgx.Tx) error) (replayed bool, err error) {
	_, replayed, err = idempotency.Do(n.Context(), n.engine, idempotency.Operation{Scope: "billing", Key: key}, 0, func(ctx context.Context, _ int) (int, error) {
		tx, _ := pgstore.Tx(ctx)
		if _, err := tx.Exec(ctx, "INSERT INTO charges VALUES (NULL)"); err != nil || rest == nil {
			return 0, err
		}
		return 0, rest(ctx, tx)
	})
	return replayed, err
}

func count(t *testing.T, pool *pgxpool.Pool, table string) (n int) {
	t.Helper()
	check(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+table).Scan(&n))
	return n
}

func wantCharges(t *testing.T, pool *pgxpool.Pool, want int) {
	t.Helper()
	if charges, records := count(t, pool, "charges"), count(t, pool, "acuan.idempotency_records"); charges != want || records != want {
		t.Errorf("%d charges and %d records, want %d of each", charges, records, want)
	}
}

func TestEffectAndRecordCommitTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	n := newNode(t, pool, pgstore.Config{})
	ignoring := func(sql string) func(context.Context, pgx.Tx) error {
		return func(ctx context.Context, tx pgx.Tx) error {
			_, _ = tx.Exec(ctx, sql)
			return nil
		}
	}
	errWork := errors.New("the work failed")
	for name, c := range map[string]struct {
		rest func(context.Context, pgx.Tx) error
		want error
	}{
		"fails":                     {func(context.Context, pgx.Tx) error { return errWork }, errWork},
		"commits":                   {func(ctx context.Context, tx pgx.Tx) error { return tx.Commit(ctx) }, pgstore.ErrManagedTx},
		"rolls back":                {func(ctx context.Context, tx pgx.Tx) error { return tx.Rollback(ctx) }, idempotency.Unavailable},
		"rolls back in SQL":         {ignoring("ROLLBACK"), idempotency.Unavailable},
		"ignores an error":          {ignoring("SELECT 1/0"), idempotency.Unavailable},
		"breaks a deferred rule":    {ignoring("INSERT INTO charges VALUES (1), (1)"), idempotency.Unavailable},
		"loses its connection":      {ignoring("SELECT pg_terminate_backend(pg_backend_pid())"), idempotency.Unavailable},
		"leaves a result half read": {func(ctx context.Context, tx pgx.Tx) error { _, err := tx.Query(ctx, "SELECT 1"); return err }, idempotency.Unavailable},
		"nests other guarded work": {func(ctx context.Context, _ pgx.Tx) error {
			_, _, err := idempotency.Do[int, int](ctx, n.engine, idempotency.Operation{Scope: "inner", Key: "k"}, 0, nil)
			return err
		}, pgstore.ErrNested},
	} {
		if _, err := n.charge("k", c.rest); !errors.Is(err, c.want) {
			t.Errorf("work that %s gave %v, want %v", name, err, c.want)
		}
		wantCharges(t, pool, 0)
	}

	_, err := n.charge("k", func(ctx context.Context, tx pgx.Tx) error {
		_ = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error { _, err := savepoint.Exec(ctx, "SELECT 1/0"); return err })
		return nil
	})
	check(t, err)
	wantCharges(t, pool, 1)
}

func TestTransactionEndsWithTheWork(t *testing.T) {
	t.Parallel()
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) { c.MaxConns = 1 })
	var kept pgx.Tx
	var keptCtx context.Context
	seen := 0
	_, err := newNode(t, pool, pgstore.Config{}).charge("k", func(ctx context.Context, tx pgx.Tx) error {
		kept, keptCtx = tx, ctx
		idempotency.AfterCommit(ctx, func(context.Context) { seen = count(t, pool, "charges") })
		return nil
	})
	check(t, err)
	if seen != 1 {
		t.Errorf("AfterCommit saw %d charges through the pool's only connection, want 1", seen)
	}
	if _, err := kept.Exec(t.Context(), "SELECT 1"); !errors.Is(err, pgx.ErrTxClosed) {
		t.Errorf("a kept transaction gave %v", err)
	}
	if _, ok := pgstore.Tx(keptCtx); ok {
		t.Error("a kept context still has a transaction")
	}
}

func TestWaitersHoldNoConnection(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	narrow := connect(t, pgtest.URL(pool), func(c *pgxpool.Config) { c.MaxConns = 1 })
	other := newNode(t, narrow, pgstore.Config{})
	var waiters sync.WaitGroup
	_, err := newNode(t, pool, pgstore.Config{}).charge("k", func(context.Context, pgx.Tx) error {
		for range 8 {
			waiters.Go(func() {
				if replayed, err := other.charge("k", nil); !replayed {
					t.Errorf("a waiter got %v, want a replay", err)
				}
			})
		}
		for narrow.Stat().AcquireCount() < 16 {
			time.Sleep(time.Millisecond)
		}
		_, err := other.charge("unrelated", nil)
		return err
	})
	check(t, err)
	waiters.Wait()
	wantCharges(t, pool, 2)
}

// roundTrips counts what pgx sends as a query or as a batch.
type roundTrips struct{ atomic.Int64 }

func (r *roundTrips) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	r.Add(1)
	return ctx
}

func (r *roundTrips) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	r.Add(1)
	return ctx
}

func (*roundTrips) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*roundTrips) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*roundTrips) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}

func TestRecordAddsNoRoundTrip(t *testing.T) {
	t.Parallel()
	var trips roundTrips
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) { c.ConnConfig.Tracer = &trips })
	_, err := newNode(t, pool, pgstore.Config{}).charge("k", nil)
	if trips.Load() != 3 || err != nil {
		t.Errorf("%d round trips, %v; want one each for BEGIN, the work and COMMIT", trips.Load(), err)
	}
}

func TestEffectHappensOnceAtEveryIsolationLevel(t *testing.T) {
	t.Parallel()
	for configured, want := range map[pgx.TxIsoLevel]string{"": "read committed", pgx.RepeatableRead: "repeatable read"} {
		pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) {
			c.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable"
		})
		const keys = 100
		var nodes sync.WaitGroup
		for range 4 {
			n := newNode(t, pool, pgstore.Config{Isolation: configured})
			nodes.Go(func() {
				for key := range keys {
					_, err := n.charge(strconv.Itoa(key), func(ctx context.Context, tx pgx.Tx) error {
						var level string
						if err := tx.QueryRow(ctx, "SHOW transaction_isolation").Scan(&level); level != want {
							t.Errorf("the level is %q, %v; want %q", level, err, want)
						}
						return nil
					})
					if err != nil && configured == "" {
						t.Error(err)
					}
				}
			})
		}
		nodes.Wait()
		wantCharges(t, pool, keys)
	}
}

func TestSuperusersWorkMayDropToARoleWithoutRights(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	_, err := newNode(t, pgtest.Super(t, pool), pgstore.Config{}).charge("k", func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "SET LOCAL ROLE pg_monitor")
		return err
	})
	check(t, err)
	wantCharges(t, pool, 1)
}

func TestCleanupDeletesOnlyExpiredRecords(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	expire := func(n int) {
		_, err := pool.Exec(t.Context(), `INSERT INTO acuan.idempotency_records
			SELECT gen_random_uuid(), gen_random_uuid(), now() - interval '1s', '' FROM generate_series(1, $1)`, n)
		check(t, err)
	}
	_, err := newNode(t, pool, pgstore.Config{}).charge("live", nil)
	check(t, err)
	expire(2500)
	if deleted, err := newStore(t, pool, pgstore.Config{CleanupInterval: pgstore.NoCleanup}).Cleanup(t.Context()); deleted != 2500 {
		t.Errorf("deleted %d, %v; want 2500", deleted, err)
	}

	expire(10)
	newStore(t, pool, pgstore.Config{CleanupInterval: 5 * time.Millisecond})
	for giveUp := time.Now().Add(20 * time.Second); count(t, pool, "acuan.idempotency_records") > 1 && time.Now().Before(giveUp); {
		time.Sleep(5 * time.Millisecond)
	}
	wantCharges(t, pool, 1)
}

func TestDatabaseWithoutTheTable(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, createCharges)
	n := newNode(t, pool, pgstore.Config{})
	if _, err := n.charge("k", nil); !errors.Is(err, idempotency.Unavailable) || !strings.Contains(err.Error(), "idempotency_records") {
		t.Errorf("got %v, want a refusal that names the table", err)
	}
	if pgstore.CheckSchema(t.Context(), pool) == nil {
		t.Error("CheckSchema found nothing due")
	}
	check(t, errors.Join(pgstore.Migrate(t.Context(), pool), pgstore.CheckSchema(t.Context(), pool)))
	_, err := n.charge("k", nil)
	check(t, err)
}

func TestConfigErrorsNameTheField(t *testing.T) {
	for field, config := range map[string]pgstore.Config{
		"Isolation": {Isolation: "snapshot"}, "Timeout": {Timeout: -1}, "CommitTimeout": {CommitTimeout: -1}, "CleanupInterval": {CleanupInterval: -time.Second},
	} {
		if _, err := pgstore.New(new(pgxpool.Pool), config); err == nil || !strings.Contains(err.Error(), "Config."+field) {
			t.Errorf("got %v, want an error about %s", err, field)
		}
	}
}

func TestASavepointEndsWithTheWork(t *testing.T) {
	t.Parallel()
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) { c.MaxConns = 1 })
	n := newNode(t, pool, pgstore.Config{})
	var kept pgx.Tx
	_, err := n.charge("first", func(ctx context.Context, tx pgx.Tx) (err error) {
		outer, err := tx.Begin(ctx)
		if err == nil {
			kept, err = outer.Begin(ctx)
		}
		return err
	})
	check(t, err)
	_, err = n.charge("second", func(ctx context.Context, _ pgx.Tx) error {
		if _, err := kept.Exec(ctx, "INSERT INTO charges VALUES (NULL)"); !errors.Is(err, pgx.ErrTxClosed) {
			t.Errorf("a kept savepoint gave %v inside another key's transaction", err)
		}
		return nil
	})
	check(t, err)
	wantCharges(t, pool, 2)
}

func TestReplayWhateverTheDateStyle(t *testing.T) {
	t.Parallel()
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) {
		c.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // results come as text
		c.ConnConfig.RuntimeParams["DateStyle"] = "SQL, DMY"
	})
	n := newNode(t, pool, pgstore.Config{})
	for _, want := range []bool{false, true} {
		if replayed, err := n.charge("k", nil); replayed != want || err != nil {
			t.Errorf("replayed %t, %v; want %t", replayed, err, want)
		}
	}
}
