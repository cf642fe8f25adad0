package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/sqltest"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/idempotency/sqlstore"
	"github.com/acuan/acuan/idempotency/storetest"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the contract mostly sleeps; the command line still wins
	pgtest.Main(m)
}

func init() {
	sql.Register("wrapped pgx", sqltest.Wrapped{Driver: stdlib.GetDefaultDriver()})
	sql.Register("wrapped postgres", sqltest.Wrapped{Driver: pq.Driver{}})
	sql.Register("opaque pgx", sqltest.Opaque{Driver: stdlib.GetDefaultDriver()})
}

var quiet = slog.New(slog.DiscardHandler)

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

// A rig is one database, reached through one driver.
type rig struct {
	*testing.T
	driver string
	pool   *pgxpool.Pool
}

func onEachDriver(t *testing.T, test func(rig)) {
	onDrivers(t, []string{"pgx", "postgres", "wrapped pgx", "wrapped postgres", "opaque pgx"}, test)
}

func onDrivers(t *testing.T, drivers []string, test func(rig)) {
	t.Parallel()
	for _, driver := range drivers {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			r := rig{T: t, driver: driver, pool: pgtest.New(t, createCharges)}
			for range 2 {
				check(t, sqlstore.Migrate(t.Context(), r.open(pgtest.Addr(r.pool), 1)))
			}
			test(r)
		})
	}
}

func (r rig) open(addr string, size int) *sql.DB {
	db, err := sql.Open(r.driver, pgtest.URLVia(r.pool, addr))
	check(r.T, err)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	r.Cleanup(func() { check(r.T, db.Close()) })
	return db
}

func (r rig) store(db *sql.DB, config sqlstore.Config) *sqlstore.Store {
	config.Logger = quiet
	store, err := sqlstore.New(db, config)
	check(r.T, err)
	r.Cleanup(store.Close)
	return store
}

func (r rig) engine(store idempotency.Store) *idempotency.Engine {
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller, Logger: quiet})
	check(r.T, err)
	return engine
}

// charge inserts a row under a key, and then does the rest of the work, if any.
func (r rig) charge(engine *idempotency.Engine, key string, rest func(context.Context, *sql.Tx) error) (replayed bool, err error) {
	op := idempotency.Operation{Scope: "billing", Key: key}
	_, replayed, err = idempotency.Do(r.Context(), engine, op, 0, func(ctx context.Context, _ int) (int, error) {
		tx, _ := sqlstore.Tx(ctx)
		if _, err := tx.ExecContext(ctx, "INSERT INTO charges VALUES ($1)", nil); err != nil || rest == nil {
			return 0, err
		}
		return 0, rest(ctx, tx)
	})
	return replayed, err
}

func (r rig) wantCharges(want int) {
	r.Helper()
	var charges, records int
	const counts = "SELECT (SELECT count(*) FROM charges), (SELECT count(*) FROM acuan.idempotency_records)"
	check(r.T, r.pool.QueryRow(r.Context(), counts).Scan(&charges, &records))
	if charges != want || records != want {
		r.Errorf("%d charges and %d records, want %d of each", charges, records, want)
	}
}

// These three drivers take the three ways of sending statements.
func TestContract(t *testing.T) {
	onDrivers(t, []string{"wrapped pgx", "postgres", "opaque pgx"}, func(r rig) {
		storetest.Run(r.T, func(*testing.T) idempotency.Store { return r.store(r.open(pgtest.Addr(r.pool), 16), sqlstore.Config{}) })
	})
}

func TestContractBehindTheCache(t *testing.T) {
	onDrivers(t, []string{"pgx"}, func(r rig) {
		client := redistest.New(r.T).Client(r.T)
		storetest.Run(r.T, func(t *testing.T) idempotency.Store {
			cache, err := redisstore.NewCache(client, r.store(r.open(pgtest.Addr(r.pool), 16), sqlstore.Config{}), redisstore.CacheConfig{})
			check(t, err)
			return cache
		})
		if copies, err := client.Do(r.Context(), client.B().Dbsize().Build()).AsInt64(); copies == 0 {
			r.Errorf("Redis has no copies: %v", err)
		}
	})
}

func TestEffectAndRecordCommitTogetherOrNotAtAll(t *testing.T) {
	ignoring := func(query string) func(context.Context, *sql.Tx) error {
		return func(ctx context.Context, tx *sql.Tx) error {
			_, _ = tx.ExecContext(ctx, query)
			return nil
		}
	}
	errWork := errors.New("the work failed")
	onEachDriver(t, func(r rig) {
		engine := r.engine(r.store(r.open(pgtest.Addr(r.pool), 1), sqlstore.Config{}))
		for name, c := range map[string]struct {
			rest func(context.Context, *sql.Tx) error
			want error
		}{
			"fails":                  {func(context.Context, *sql.Tx) error { return errWork }, errWork},
			"commits":                {func(_ context.Context, tx *sql.Tx) error { return tx.Commit() }, sqlstore.ErrManagedTx},
			"rolls back":             {func(_ context.Context, tx *sql.Tx) error { return tx.Rollback() }, idempotency.Unavailable},
			"rolls back in SQL":      {ignoring("ROLLBACK"), idempotency.Unavailable},
			"begins anew in SQL":     {ignoring("ROLLBACK AND CHAIN"), idempotency.Unavailable},
			"ignores an error":       {ignoring("SELECT 1/0"), idempotency.Unavailable},
			"breaks a deferred rule": {ignoring("INSERT INTO charges VALUES (1), (1)"), idempotency.Unavailable},
			"loses its connection":   {ignoring("SELECT pg_terminate_backend(pg_backend_pid())"), idempotency.Unavailable},
			"nests other guarded work": {func(ctx context.Context, _ *sql.Tx) error {
				_, _, err := idempotency.Do[int, int](ctx, engine, idempotency.Operation{Scope: "inner", Key: "k"}, 0, nil)
				return err
			}, sqlstore.ErrNested},
		} {
			if _, err := r.charge(engine, "k", c.rest); !errors.Is(err, c.want) {
				r.Errorf("work that %s gave %v, want %v", name, err, c.want)
			}
			r.wantCharges(0)
		}

		var kept *sql.Tx
		_, err := r.charge(engine, "k", func(ctx context.Context, tx *sql.Tx) error {
			kept = tx
			prepared, err := tx.PrepareContext(ctx, "SELECT generate_series(1, $1::int)")
			if err == nil {
				_, err = prepared.QueryContext(ctx, 3) // its rows are left open
			}
			return err
		})
		check(r.T, err)
		if _, err := kept.Exec("INSERT INTO charges VALUES (NULL)"); !errors.Is(err, sql.ErrTxDone) {
			r.Errorf("a kept transaction gave %v", err)
		}
		r.wantCharges(1)
	})
}

func TestKeysAreSharedWithPgstore(t *testing.T) {
	onEachDriver(t, func(r rig) {
		check(r.T, pgstore.CheckSchema(r.Context(), r.pool))
		other, err := pgstore.New(r.pool, pgstore.Config{})
		check(r.T, err)
		defer other.Close()
		_, err = r.charge(r.engine(r.store(r.open(pgtest.Addr(r.pool), 0), sqlstore.Config{})), "k", nil)
		check(r.T, err)
		if replayed, err := r.charge(r.engine(other), "k", nil); !replayed {
			r.Errorf("got %v, want a replay", err)
		}
	})
}

func TestWorkMayUseASecondConnection(t *testing.T) {
	onEachDriver(t, func(r rig) {
		const size = 4
		db := r.open(pgtest.Addr(r.pool), 0)
		config := sqlstore.Config{Isolation: sql.LevelRepeatableRead}
		engines := []*idempotency.Engine{r.engine(r.store(db, config)), r.engine(r.store(db, config))}
		db.SetMaxOpenConns(size) // neither a late limit nor a second store may matter
		var clients sync.WaitGroup
		for key := range size {
			clients.Go(func() {
				_, err := r.charge(engines[key%2], strconv.Itoa(key), func(ctx context.Context, tx *sql.Tx) error {
					var level string
					if err := tx.QueryRow("SHOW transaction_isolation").Scan(&level); level != "repeatable read" {
						r.Errorf("the level is %q, %v", level, err)
					}
					time.Sleep(200 * time.Millisecond) // so that they overlap
					ctx, cancel := context.WithTimeout(ctx, 8*time.Second)
					defer cancel()
					return db.PingContext(ctx)
				})
				if err != nil {
					r.Error(err)
				}
			})
		}
		clients.Wait()
		r.wantCharges(size)
	})
}

func TestKeepCommitsAtEveryIsolationLevel(t *testing.T) {
	onDrivers(t, []string{"pgx", "postgres"}, func(r rig) {
		db := r.open(pgtest.Addr(r.pool), 1)
		for _, level := range []sql.IsolationLevel{sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable} {
			engine := r.engine(r.store(db, sqlstore.Config{Isolation: level}))
			for _, wantReplayed := range []bool{false, true} {
				replayed, err := r.charge(engine, level.String(), func(ctx context.Context, _ *sql.Tx) error {
					idempotency.Keep(ctx)
					return nil
				})
				if replayed != wantReplayed || err != nil {
					r.Errorf("%s gave replayed %t, %v; want %t", level, replayed, err, wantReplayed)
				}
			}
		}
	})
}

func TestWatcherTakesNoneOfThePool(t *testing.T) {
	onDrivers(t, []string{"pgx"}, func(r rig) {
		db := r.open(pgtest.Addr(r.pool), 1)
		hosts, err := db.Conn(r.Context())
		check(r.T, err)
		defer hosts.Close()
		store := r.store(db, sqlstore.Config{})
		r.await("the watcher has connected beside the full pool", func() bool { return db.Stats().InUse == 2 })
		store.Close()
		r.await("the host has its own limit back", func() bool { return db.Stats().MaxOpenConnections == 1 })
	})
}

func (r rig) await(what string, holds func() bool) {
	r.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			r.Fatalf("it never came true that %s", what)
		}
	}
}

// As under an http.TimeoutHandler, the work returns while one of its goroutines waits for the server.
func TestStalledCallIsInterrupted(t *testing.T) {
	onDrivers(t, []string{"pgx", "postgres", "wrapped pgx", "wrapped postgres"}, func(r rig) {
		link := relay.New(r.T, pgtest.Addr(r.pool))
		defer link.Cut()
		engine := r.engine(r.store(r.open(link.Addr(), 1), sqlstore.Config{CommitTimeout: 100 * time.Millisecond}))
		var returned atomic.Bool
		go func() {
			defer returned.Store(true)
			_, _ = r.charge(engine, "k", func(_ context.Context, tx *sql.Tx) error {
				go tx.Exec("SELECT pg_sleep(60)") //nolint:errcheck // its connection is broken
				const sleeping = "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
				var err error
				for found := false; !found && err == nil; time.Sleep(10 * time.Millisecond) {
					err = r.pool.QueryRow(r.Context(), sleeping).Scan(&found)
				}
				link.StallOpen()
				return err
			})
		}()
		r.await("the call has returned", returned.Load)
		r.wantCharges(0)
	})
}

func TestRetryAfterALostCommit(t *testing.T) {
	onEachDriver(t, func(r rig) {
		link := relay.New(r.T, pgtest.Addr(r.pool))
		engine := r.engine(r.store(r.open(link.Addr(), 1), sqlstore.Config{CommitTimeout: 300 * time.Millisecond}))
		_, err := r.charge(engine, "k", func(context.Context, *sql.Tx) error {
			link.Swallow(relay.ToClient)
			return nil
		})
		if !errors.Is(err, idempotency.Unavailable) {
			r.Errorf("got %v, want a refusal", err)
		}
		link.Heal()
		_, err = r.charge(r.engine(r.store(r.open(pgtest.Addr(r.pool), 1), sqlstore.Config{})), "k", nil)
		check(r.T, err)
		r.wantCharges(1)
	})
}

func TestConfigErrorsNameTheField(t *testing.T) {
	for field, config := range map[string]sqlstore.Config{"Isolation": {Isolation: sql.LevelSnapshot}, "Timeout": {Timeout: -1}} {
		if _, err := sqlstore.New(new(sql.DB), config); err == nil || !strings.Contains(err.Error(), "Config."+field) {
			t.Errorf("got %v, want an error about %s", err, field)
		}
	}
}
