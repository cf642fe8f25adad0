package pglock_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/internal/stresstest"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/pglock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Suite{M: m}) }

func newStore(t *testing.T, pool *pgxpool.Pool, config pglock.Config) *pglock.Store {
	t.Helper()
	store, err := pglock.New(pool, config)
	rig.Must(t, err)
	t.Cleanup(store.Close)
	return store
}

func TestStore(t *testing.T) {
	t.Parallel()
	// The strictest default shows that the steps choose their own isolation level.
	config := pgtest.New(t, pglock.Migrate).Config()
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "serializable"
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	rig.Must(t, err)
	t.Cleanup(pool.Close)
	store := newStore(t, pool, pglock.Config{})
	locktest.Run(t, func(*testing.T) lock.Store { return store })
}

func TestFaults(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pglock.Migrate)
	server := stresstest.Server{Addr: pgtest.Addr(pool), Connect: func(t *testing.T, addr string) lock.Store {
		return newStore(t, pgtest.Connect(t, pgtest.URLVia(pool, addr)), pglock.Config{MaxConns: 2, Timeout: stresstest.StoreTimeout})
	}}
	rig.Together(t, map[string]func(*testing.T){
		"network": func(t *testing.T) { stresstest.Network(t, server) },
		"history": func(t *testing.T) { stresstest.History(t, server) },
	})
}

func TestHandOver(t *testing.T) {
	t.Parallel()
	stresstest.HandOver(t, newStore(t, pgtest.New(t, pglock.Migrate), pglock.Config{}))
}

func TestFenceRisesAfterARestoreOfOlderData(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pglock.Migrate)
	stresstest.Restart(t, newStore(t, pool, pglock.Config{}), func() {
		_, err := pool.Exec(t.Context(), `DELETE FROM acuan.locks; SELECT setval('acuan.lock_serial', 1)`)
		rig.Must(t, err)
	})
}

func TestNamesLeaveNothingBehind(t *testing.T) {
	pool := pgtest.New(t, pglock.Migrate)
	store := newStore(t, pool, pglock.Config{CleanupInterval: 200 * time.Millisecond})
	// Fewer than elsewhere, since each name costs commits.
	stresstest.Names(t, store, min(stresstest.ServerNames, 20_000))
	for _, token := range []string{"h", "w"} { // a holder and a waiter that die
		hold := lock.Hold{Keys: []string{"k"}, Token: strings.Repeat(token, lock.TokenLength)}
		_, err := store.Acquire(t.Context(), lock.Claim{Hold: hold, Owner: "o", TTL: 300 * time.Millisecond, Wait: 300 * time.Millisecond})
		rig.Must(t, err)
	}
	rig.Eventually(t, "the tables are empty", func() bool {
		var rows int
		rig.Must(t, pool.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM acuan.locks) + (SELECT count(*) FROM acuan.lock_waiters)`).Scan(&rows))
		return rows == 0
	})
}

func TestLocksWorkWhileTheHostsPoolIsExhausted(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pglock.Migrate)
	for range pool.Config().MaxConns {
		conn, err := pool.Acquire(t.Context())
		rig.Must(t, err)
		defer conn.Release()
	}
	lease := rig.Acquire(t, rig.Locker(t, newStore(t, pool, pglock.Config{}), lock.Config{}), rig.Request(time.Minute, "k"))
	rig.Must(t, lease.Extend(t.Context(), time.Hour))
	rig.Must(t, lease.Release())
}

func TestMissingTablesAreNamed(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	_, err := rig.Locker(t, newStore(t, pool, pglock.Config{}), lock.Config{}).Acquire(t.Context(), rig.Request(time.Minute, "k"))
	rig.WantError(t, err, lock.ErrUnavailable)
	if !strings.Contains(err.Error(), "pglock.Migrate") {
		t.Fatalf("got %v", err)
	}
	if pglock.CheckSchema(t.Context(), pool) == nil {
		t.Fatal("CheckSchema passed an empty database")
	}
}

func TestAPoolThatUsesTheSimpleProtocol(t *testing.T) {
	t.Parallel()
	pool := pgtest.Connect(t, pgtest.URL(pgtest.New(t, pglock.Migrate))+"&default_query_exec_mode=simple_protocol")
	locker, req := rig.Locker(t, newStore(t, pool, pglock.Config{}), lock.Config{Owner: "o"}), rig.Request(time.Minute, `a'"\`, "b")
	lease := rig.Acquire(t, locker, req)
	rig.Must(t, lease.Extend(t.Context(), time.Hour))
	if status := rig.Status(t, locker, req); status.Owner != "o" || status.Remaining <= time.Minute {
		t.Fatalf("the status is %+v", status)
	}
	rig.Must(t, lease.Release())
}

func TestLocksWorkWhateverTheIntervalStyle(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(pgtest.New(t, pglock.Migrate))
	for _, style := range []string{"iso_8601", "sql_standard", "postgres_verbose"} {
		store := newStore(t, pgtest.Connect(t, url+"&IntervalStyle="+style), pglock.Config{})
		locker, req := rig.Locker(t, store, lock.Config{}), rig.Request(time.Hour, "k")
		lease := rig.Acquire(t, locker, req)
		_, err := locker.TryAcquire(t.Context(), req)
		held, ok := errors.AsType[*lock.HeldError](err)
		if !ok {
			t.Fatalf("%s: got %v", style, err)
		}
		for _, left := range []time.Duration{held.Remaining, rig.Status(t, locker, req).Remaining} {
			if left > req.TTL || left < req.TTL-rig.Patience {
				t.Errorf("%s: %s is left of %s", style, left, req.TTL)
			}
		}
		rig.Must(t, lease.Release())
	}
}

// A grant that is not flushed is lost in a crash, while its holder goes on.
func TestAGrantIsDurableWhateverTheDatabasesDefault(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pglock.Migrate)
	_, err := pool.Exec(t.Context(), `
		CREATE TABLE public.seen (setting text);
		CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN INSERT INTO public.seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE ON acuan.locks INITIALLY DEFERRED
			FOR EACH ROW EXECUTE FUNCTION public.note()`)
	rig.Must(t, err)
	for setting, want := range map[string]string{"off": "on", "local": "local", "remote_apply": "remote_apply"} {
		store := newStore(t, pgtest.Connect(t, pgtest.URL(pool)+"&synchronous_commit="+setting), pglock.Config{})
		lease := rig.Acquire(t, rig.Locker(t, store, lock.Config{}), rig.Request(time.Hour, "k"))
		rig.Must(t, lease.Extend(t.Context(), 2*time.Hour))
		var got string
		rig.Must(t, pool.QueryRow(t.Context(), `WITH gone AS (DELETE FROM public.seen RETURNING setting) SELECT string_agg(setting, ' ') FROM gone`).Scan(&got))
		if got != want+" "+want {
			t.Errorf("under %q a grant and a renewal committed with %q, want %q", setting, got, want)
		}
	}
}
