//go:build deploy

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/acuan/acuan/examples/server/inventory"
	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

// A balancer sends each attempt through either relay, and counts what went wrong.
type balancer struct {
	http.Transport
	relays              [2]*relay.Relay
	broken, unavailable atomic.Int64
}

func (b *balancer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Host = b.relays[rand.N(2)].Addr()
	response, err := b.Transport.RoundTrip(r)
	if err != nil {
		b.broken.Add(1)
	} else if response.StatusCode == http.StatusServiceUnavailable {
		b.unavailable.Add(1)
	}
	return response, err
}

func TestStockEndsAtTheSumThroughFaults(t *testing.T) {
	const (
		copies, workers = 3, 8
		opening         = 1_000_000
		product         = `"item_product_id":"0198a000-aaaa-7000-8000-00000000000a"`
	)
	redis := redistest.New(t)
	env, token := deploy(t, "IDEMPOTENCY_ENABLED=true", "CACHE_ENABLED=true", "REDIS_URL=redis://"+redis.Addr(), "LOCK_DISTRIBUTED_TTL=1", "ACUAN_LOG_LEVEL=warn")
	servers := [2]*proctest.Server{proctest.Start(t, env), proctest.Start(t, env)}
	network := &balancer{relays: [2]*relay.Relay{relay.New(t, servers[0].Addr()), relay.New(t, servers[1].Addr())}}
	defer network.CloseIdleConnections()
	retrying := caller{url: servers[0].URL(), token: token, client: &http.Client{Transport: &idempotency.Transport{
		Base: network, MaxAttempts: 200, AttemptTimeout: 5 * time.Second, MinBackoff: 10 * time.Millisecond, MaxBackoff: 200 * time.Millisecond,
	}}}
	direct := caller{http.DefaultClient, servers[1].URL(), token}
	direct.post(t, createProduct, "p", fmt.Sprintf(`{%s,"product_code":"P","product_name":"P","uom":"pcs","stock":%d}`, product, opening)).want(t, 201, product)

	// Adjustments keep coming until every fault is over, so that each fault meets requests in flight.
	var next, done, sum, firstAnswersLost atomic.Int64
	var enough atomic.Bool
	var clients sync.WaitGroup
	stop := func() { enough.Store(true); clients.Wait() }
	defer stop()
	for range workers {
		clients.Go(func() {
			for !enough.Load() {
				n := next.Add(1)
				delta := []int64{n, n, -n}[n%3]
				sum.Add(delta)
				var replies [copies]reply
				var duplicates sync.WaitGroup
				for i := range replies {
					duplicates.Go(func() {
						replies[i] = retrying.post(t, inventory.Prefix+"item-product/adjust", fmt.Sprint("adjust-", n),
							fmt.Sprintf(`{%s,"adjustments":[{"field":"stock","value":%d}]}`, product, delta))
					})
				}
				duplicates.Wait()
				firsts := 0
				for _, r := range replies {
					if r.want(t, 200, replies[0].body); !r.replayed {
						firsts++
					}
				}
				if firsts == 0 {
					firstAnswersLost.Add(1)
				} else if firsts > 1 {
					t.Errorf("adjustment %d ran %d times", n, firsts)
				}
				done.Add(1)
			}
		})
	}
	await := func(what string, happened func() bool) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("waited a minute for %s", what)
			}
		}
	}
	rises := func(what string, counter *atomic.Int64, by int64) {
		t.Helper()
		target := counter.Load() + by
		await(what, func() bool { return counter.Load() >= target })
	}
	progress := func() { t.Helper(); rises("adjustments to succeed", &done, 40) }

	progress()
	await("a lost reply", func() bool {
		for _, r := range network.relays {
			r.Swallow(relay.ToClient)
			time.Sleep(50 * time.Millisecond)
			r.Heal()
			rises("adjustments between lost replies", &done, 5)
		}
		return firstAnswersLost.Load() >= 5
	})
	for _, server := range servers {
		progress()
		server.Kill()
		progress()
		server.Restart(t)
	}
	for _, restart := range []func() error{redis.Restart, redis.RestartEmpty} {
		progress()
		redis.Stop()
		rises("refusals while Redis is down", &network.unavailable, workers)
		if err := restart(); err != nil {
			t.Fatal(err)
		}
	}
	progress()
	stop()

	direct.post(t, inventory.Prefix+"item-product/read", "", `{"select":["stock"]}`).want(t, 200, fmt.Sprintf(`[{"stock":%d}]`, opening+sum.Load()))
	t.Logf("%d adjustments, %d copies of each: %d broken attempts, %d refused as unavailable, %d known only by their replay",
		done.Load(), copies, network.broken.Load(), network.unavailable.Load(), firstAnswersLost.Load())
}
