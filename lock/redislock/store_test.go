package redislock_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"go.uber.org/goleak"

	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
	"github.com/acuan/acuan/lock/internal/stresstest"
	"github.com/acuan/acuan/lock/locktest"
	"github.com/acuan/acuan/lock/redislock"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction(redistest.DelayedRefresh))
}

func newStore(t *testing.T, client rueidis.Client) lock.Store {
	t.Helper()
	store, err := redislock.New(t.Context(), client, redislock.Config{Timeout: stresstest.StoreTimeout, Logger: slog.New(slog.DiscardHandler)})
	rig.Must(t, err)
	return store
}

func TestStore(t *testing.T) {
	t.Parallel()
	client := redistest.New(t).Client(t)
	locktest.Run(t, func(t *testing.T) lock.Store { return newStore(t, client) })
}

func TestHandOver(t *testing.T) {
	t.Parallel()
	stresstest.HandOver(t, newStore(t, redistest.New(t).Client(t)))
}

func TestFaults(t *testing.T) {
	t.Parallel()
	redis := redistest.New(t)
	server := stresstest.Server{Addr: redis.Addr(), Connect: func(t *testing.T, addr string) lock.Store {
		options := redis.Options()
		options.InitAddress = []string{addr}
		options.ConnWriteTimeout = stresstest.StoreTimeout + time.Second // how soon a stalled connection is replaced
		return newStore(t, redistest.Connect(t, options))
	}}
	rig.Together(t, map[string]func(*testing.T){
		"network": func(t *testing.T) { stresstest.Network(t, server) },
		"history": func(t *testing.T) { stresstest.History(t, server) },
		"empty restart": func(t *testing.T) {
			own := redistest.New(t)
			stresstest.Restart(t, newStore(t, own.Client(t)), func() { rig.Must(t, own.RestartEmpty()) })
		},
	})
}

func TestNamesLeaveNothingBehind(t *testing.T) {
	server := redistest.New(t)
	client := server.Client(t)
	store := newStore(t, client)
	if server.Real() { // miniredis lives in this heap, and remembers every key it has had
		stresstest.Names(t, store, stresstest.ServerNames)
	}
	for _, token := range []string{"h", "w"} { // a holder and a waiter that die
		hold := lock.Hold{Keys: []string{"k"}, Token: strings.Repeat(token, lock.TokenLength)}
		_, err := store.Acquire(t.Context(), lock.Claim{Hold: hold, Owner: "o", TTL: time.Second, Wait: 100 * time.Millisecond})
		rig.Must(t, err)
	}
	rig.Eventually(t, "only the namespaces' counters are left, and they expire", func() bool {
		keys, err := client.Do(t.Context(), client.B().Keys().Pattern("*").Build()).AsStrSlice()
		rig.Must(t, err)
		for _, key := range keys {
			if ttl, _ := client.Do(t.Context(), client.B().Ttl().Key(key).Build()).AsInt64(); !strings.HasSuffix(key, "}counter") || ttl <= 0 {
				return false
			}
		}
		return true
	})
}

func TestFenceRisesWhenTheClockStepsBack(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	locker, req := rig.Locker(t, newStore(t, server.Client(t)), lock.Config{}), lock.Request{Keys: []string{"k"}}
	// A counter far ahead of the clock is what a step back leaves.
	const ahead = 900_000_000_000_000
	_, err := server.Command("SET", "acuan:lock:{0:}counter", "900000000000000")
	rig.Must(t, err)
	last := int64(ahead * 8)
	for range 3 {
		lease := rig.Acquire(t, locker, req)
		if lease.Fence() <= last {
			t.Fatalf("fence %d follows fence %d", lease.Fence(), last)
		}
		last = lease.Fence()
		rig.Must(t, lease.Release())
	}
}

func TestNewNamesTheBadSetting(t *testing.T) {
	t.Parallel()
	client := redistest.New(t).Client(t)
	for field, config := range map[string]redislock.Config{"Prefix": {Prefix: "{a}"}, "Timeout": {Timeout: -1}} {
		if _, err := redislock.New(t.Context(), client, config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("a bad %s gave %v", field, err)
		}
	}
}
