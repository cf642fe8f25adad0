package redisstore_test

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/idempotency/storetest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, client rueidis.Client, config redisstore.Config) *redisstore.Store {
	t.Helper()
	store, err := redisstore.New(t.Context(), client, config)
	check(t, err)
	return store
}

func throughRelay(t *testing.T, server *redistest.Server) (rueidis.Client, *relay.Relay) {
	link, options := relay.New(t, server.Addr()), server.Options()
	options.InitAddress = []string{link.Addr()}
	return redistest.Connect(t, options), link
}

// A node is one server.
type node struct {
	*testing.T
	engine *idempotency.Engine
}

func newNode(t *testing.T, store idempotency.Store, config idempotency.Config) node {
	t.Helper()
	config.Scope, config.Logger = idempotency.SingleCaller, quiet
	engine, err := idempotency.New(store, config)
	check(t, err)
	return node{t, engine}
}

// do returns "ran", "replayed" or the kind of the refusal.
func (n node) do(key string, during ...func()) string {
	result, replayed, err := idempotency.Do(n.Context(), n.engine, idempotency.Operation{Scope: "jobs", Key: key}, 0, func(context.Context, int) (string, error) {
		for _, step := range during {
			step()
		}
		return key, nil
	})
	if refusal, ok := errors.AsType[*idempotency.Error](err); ok {
		return string(refusal.Kind)
	}
	if result != key {
		n.Errorf("the key %q gave the result %q, %v", key, result, err)
	}
	if replayed {
		return "replayed"
	}
	return "ran"
}

func (n node) want(want, key string, during ...func()) {
	n.Helper()
	if got := n.do(key, during...); got != want {
		n.Errorf("%s: got %s, want %s", key, got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestWithoutBatching(t *testing.T) {
	t.Parallel()
	store := newStore(t, redistest.New(t).Client(t), redisstore.Config{DisableBatching: true})
	storetest.Run(t, func(*testing.T) idempotency.Store { return store })
}

func TestBatchesKeepTheirCallersApart(t *testing.T) {
	t.Parallel()
	store := newStore(t, redistest.New(t).Client(t), redisstore.Config{Timeout: time.Minute})
	outcomes := make(chan string, 600)
	var callers sync.WaitGroup
	for i := range cap(outcomes) {
		n := newNode(t, store, idempotency.Config{}) // an engine each, so that duplicates meet in one batch
		callers.Go(func() { outcomes <- n.do(strconv.Itoa(i / 3)) })
	}
	callers.Wait()
	close(outcomes)
	counts := make(map[string]int)
	for outcome := range outcomes {
		counts[outcome]++
	}
	if counts["ran"] != 200 || counts["replayed"] != 400 {
		t.Errorf("got %v, want each of 200 keys run once and replayed twice", counts)
	}
}

func TestPrefixesKeepServicesApart(t *testing.T) {
	t.Parallel()
	client := redistest.New(t).Client(t)
	for _, prefix := range []string{"orders:", "billing:"} {
		newNode(t, newStore(t, client, redisstore.Config{Prefix: prefix}), idempotency.Config{}).want("ran", "k")
	}
}

func TestWithRedisDown(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	client := server.Client(t)
	store := newStore(t, client, redisstore.Config{})
	n := newNode(t, store, idempotency.Config{})
	n.want("ran", "before")

	server.Stop()
	var both sync.WaitGroup
	both.Go(func() { n.want("unavailable", "during") })
	both.Go(func() { newNode(t, store, idempotency.Config{FailOpen: true}).want("ran", "unprotected") })
	if _, err := redisstore.New(t.Context(), client, redisstore.Config{Timeout: 100 * time.Millisecond}); err == nil {
		t.Error("New accepted a Redis that is down")
	}
	both.Wait()

	check(t, server.Restart())
	eventually(t, "the record replays", func() bool { return n.do("before") == "replayed" })
	n.want("ran", "during")
}

func TestEveryCallerIsRefusedInTime(t *testing.T) {
	t.Parallel()
	const timeout = 500 * time.Millisecond
	for name, fault := range map[string]func(*relay.Relay){
		"Redis is silent": func(link *relay.Relay) { link.Stall(relay.Both) },
		"Redis is down":   (*relay.Relay).Refuse,
	} {
		t.Run(name, func(t *testing.T) {
			client, link := throughRelay(t, redistest.New(t))
			n := newNode(t, newStore(t, client, redisstore.Config{Timeout: timeout}), idempotency.Config{})
			fault(link)
			defer link.Heal()
			began := time.Now()
			var callers sync.WaitGroup
			for i := range 8000 { // over sixty full batches, which must not each wait in turn
				callers.Go(func() { n.want("unavailable", strconv.Itoa(i)) })
			}
			callers.Wait()
			if took := time.Since(began); took > 12*timeout {
				t.Errorf("the refusals took %s", took)
			}
		})
	}
}

func TestRecordSurvivesAShortOutage(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	client, link := throughRelay(t, server)
	n := newNode(t, newStore(t, client, redisstore.Config{Timeout: 20 * time.Second}), idempotency.Config{Wait: idempotency.NoWait})
	healSoon := func() { time.AfterFunc(100*time.Millisecond, link.Heal) }
	for key, fault := range map[string][]func(){
		"refused":       {link.Refuse, healSoon},
		"reply lost":    {func() { link.Swallow(relay.ToClient) }, healSoon},
		"all data lost": {func() { check(t, server.RestartEmpty()) }},
	} {
		n.want("ran", key, fault...)
		n.want("replayed", key)
	}
}

func TestClaimSentTwiceIsStillOurs(t *testing.T) {
	t.Parallel()
	client, link := throughRelay(t, redistest.New(t))
	n := newNode(t, newStore(t, client, redisstore.Config{Timeout: 20 * time.Second}), idempotency.Config{Wait: idempotency.NoWait})
	n.want("ran", "loads the script")
	link.Swallow(relay.ToClient)
	time.AfterFunc(100*time.Millisecond, link.Heal)
	n.want("ran", "k")
}
