//go:build deploy

package redislock_test

import (
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/internal/stresstest"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/redislock"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := redistest.NewCluster(t)
	client := cluster.Client(t)
	locktest.Run(t, func(t *testing.T) lock.Store { return newStore(t, client) })
	for _, node := range cluster.Nodes {
		reply, err := node.Command("DBSIZE")
		rig.Must(t, err)
		if n, _ := reply.AsInt64(); n == 0 {
			t.Errorf("no namespace lives on the node at %s", node.Addr())
		}
	}
}

func TestFailoverKeepsReplicatedLocks(t *testing.T) {
	t.Parallel()
	group := redistest.NewSentinel(t)
	a := rig.Locker(t, newStore(t, group.Client(t)), lock.Config{})
	b := rig.Locker(t, newStore(t, group.Client(t)), lock.Config{})
	req := rig.Request(time.Minute, "k")
	req.MaxWait = time.Minute
	holder := rig.Acquire(t, a, req)
	waiter := rig.Begin(t, b, req)
	rig.Eventually(t, "the waiter listens", func() bool {
		channels, err := group.Primary.Command("PUBSUB", "CHANNELS")
		return err == nil && strings.Contains(channels.String(), "wake")
	})
	group.Sync(t)
	group.Failover(t)

	rig.Eventually(t, "the holder reaches the new primary", func() bool { return holder.Extend(t.Context(), req.TTL) == nil })
	if len(waiter) > 0 {
		t.Fatalf("the waiter returned %+v while the lock is held", <-waiter)
	}
	rig.Must(t, holder.Release())
	if next := rig.Granted(t, waiter); next.Fence() <= holder.Fence() {
		t.Fatalf("fence %d follows fence %d", next.Fence(), holder.Fence())
	}
}

func TestFenceRisesWhenALaggingReplicaIsPromoted(t *testing.T) {
	t.Parallel()
	group := redistest.NewSentinel(t)
	locker, req := rig.Locker(t, newStore(t, group.Client(t)), lock.Config{}), rig.Request(time.Minute, "k")
	rig.Must(t, rig.Acquire(t, locker, req).Release())
	group.Sync(t)
	group.Lag(t)
	forgotten := rig.Acquire(t, locker, req)
	group.Failover(t)

	var next *lock.Lease
	rig.Eventually(t, "the new primary grants the lock that it never heard of", func() bool {
		next, _ = locker.TryAcquire(t.Context(), req)
		return next != nil
	})
	if next.Fence() <= forgotten.Fence() {
		t.Fatalf("fence %d follows fence %d", next.Fence(), forgotten.Fence())
	}
	rig.WantError(t, forgotten.Extend(t.Context(), req.TTL), lock.ErrNotHeld)
	rig.WantError(t, forgotten.Err(), lock.ErrNotHeld)
	rig.Must(t, next.Release())
}

func TestEvictingServerIsRefusedUnlessAccepted(t *testing.T) {
	t.Parallel()
	client := redistest.New(t, "maxmemory-policy volatile-lru").Client(t)
	if _, err := redislock.New(t.Context(), client, redislock.Config{}); err == nil || !strings.Contains(err.Error(), "volatile-lru") {
		t.Fatalf("got %v", err)
	}
	_, err := redislock.New(t.Context(), client, redislock.Config{AllowEviction: true})
	rig.Must(t, err)
}

func TestAFullServerStillHandsALockOver(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	store := newStore(t, server.Client(t))
	claimOf := func(owner string) lock.Claim {
		hold := lock.Hold{Keys: []string{"k"}, Token: strings.Repeat(owner, lock.TokenLength)}
		return lock.Claim{Hold: hold, Owner: owner, TTL: time.Hour, Wait: time.Hour, HandOver: true}
	}
	for _, owner := range []string{"h", "w"} {
		_, err := store.Acquire(t.Context(), claimOf(owner))
		rig.Must(t, err)
	}
	_, err := server.Command("CONFIG", "SET", "maxmemory", "1")
	rig.Must(t, err)

	for _, owner := range []string{"h", "w"} {
		if released, err := store.Release(t.Context(), claimOf(owner).Hold); released != 1 {
			t.Fatalf("%s released %d keys, with the error %v", owner, released, err)
		}
	}
}

// A managed service fails over so: the old primary stays up as a replica, and the host name moves.
func TestLocksFollowAHostNameToTheNewPrimary(t *testing.T) {
	t.Parallel()
	host := redistest.NewMovingHost(t)
	locker := rig.Locker(t, newStore(t, host.Client(t)), lock.Config{})
	holder := rig.Acquire(t, locker, rig.Request(time.Minute, "k"))
	for range 100 { // opens each of the client's connections
		rig.Status(t, locker, rig.Request(time.Minute, "k"))
	}
	host.Failover(t)

	rig.Eventually(t, "twenty calls in a row succeed", func() bool {
		for range 20 {
			lease, err := locker.TryAcquire(t.Context(), rig.Request(time.Minute, "k"))
			if err != nil || lease.Release() != nil {
				return false
			}
		}
		return true
	})
	rig.Must(t, holder.Extend(t.Context(), time.Hour))
	rig.Must(t, holder.Release())
}

func TestTheLastReleaseAndTodayExcludeEachOther(t *testing.T) {
	stresstest.RollingDeploy(t, "redis://"+redistest.New(t).Addr()+"?client_cache=0")
}
