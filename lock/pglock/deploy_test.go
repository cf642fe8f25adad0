//go:build deploy

package pglock_test

import (
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/internal/stresstest"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/pglock"
)

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	direct := pgtest.New(t, pglock.Migrate)
	store := newStore(t, pgtest.Connect(t, pgtest.PgBouncer(t, direct, 3)), pglock.Config{})
	locktest.Run(t, func(*testing.T) lock.Store { return store })
}

func TestWaitingLeavesNoSessionStateBehindPgBouncer(t *testing.T) {
	t.Parallel()
	url := pgtest.PgBouncer(t, pgtest.New(t, pglock.Migrate), 1)
	pooled := pgtest.Connect(t, url+"&default_query_exec_mode=exec")
	locker := rig.Locker(t, newStore(t, pgtest.Connect(t, url), pglock.Config{}), lock.Config{StrictOrder: true})
	req := rig.Request(time.Minute, "k")
	holder := rig.Acquire(t, locker, req)
	waiter := rig.Begin(t, locker, req)
	time.Sleep(500 * time.Millisecond)
	rig.Must(t, holder.Release())
	rig.Granted(t, waiter)

	var traces int
	rig.Must(t, pooled.QueryRow(t.Context(), `
		SELECT (SELECT count(*) FROM pg_listening_channels()) + (SELECT count(*) FROM pg_prepared_statements)
		     + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())`).Scan(&traces))
	if traces > 0 {
		t.Fatalf("the one server session has %d channels, prepared statements and advisory locks", traces)
	}
}

func TestFenceRisesAfterACrash(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{Durable: true})
	stresstest.Restart(t, newStore(t, cluster.New(t, pglock.Migrate), pglock.Config{}), func() {
		rig.Must(t, cluster.Crash())
		rig.Must(t, cluster.Start())
	})
}

func TestFenceRisesWhenALaggingReplicaIsPromoted(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	store := newStore(t, cluster.New(t, pglock.Migrate), pglock.Config{})
	replica := cluster.Replica(t)
	locker := rig.Locker(t, store, lock.Config{})
	rig.Must(t, rig.Acquire(t, locker, rig.Request(time.Minute, "k")).Release())
	replica.Lag(t)
	for range 100 { // more than the 32 values by which a promoted sequence jumps ahead
		rig.Must(t, rig.Acquire(t, locker, rig.Request(time.Minute, "k")).Release())
	}
	stresstest.Restart(t, store, func() { replica.Promote(t) })
}

func TestFenceRisesWhenAnOlderDumpIsRestored(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pglock.Migrate)
	store := newStore(t, pool, pglock.Config{})
	rig.Must(t, rig.Acquire(t, rig.Locker(t, store, lock.Config{}), rig.Request(time.Minute, "k")).Release())
	backup := pgtest.Dump(t, pool)
	stresstest.Restart(t, store, func() { backup.Restore(t) })
}

func TestTheLastReleaseAndTodayExcludeEachOther(t *testing.T) {
	stresstest.RollingDeploy(t, pgtest.URL(pgtest.New(t, pglock.Migrate)))
}
