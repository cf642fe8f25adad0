package redisstore_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

// counted is the store behind a cache.
type counted struct {
	idempotency.Store
	asked atomic.Int64
}

func (c *counted) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	c.asked.Add(1)
	return c.Store.Claim(ctx, a)
}

func newCache(t *testing.T, client rueidis.Client, config redisstore.CacheConfig) (*redisstore.Cache, *counted) {
	t.Helper()
	memory, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	check(t, err)
	t.Cleanup(memory.Close)
	behind := &counted{Store: memory}
	config.Logger = quiet
	cache, err := redisstore.NewCache(client, behind, config)
	check(t, err)
	return cache, behind
}

func (c *counted) replaysFromRedis(n node, key string) bool {
	before := c.asked.Load()
	n.want("replayed", key)
	return c.asked.Load() == before
}

func TestCacheServesReplaysAndRefills(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	cache, behind := newCache(t, server.Client(t), redisstore.CacheConfig{Timeout: time.Minute, Observe: func(e redisstore.CacheEvent) { check(t, e.Err) }})
	n := newNode(t, cache, idempotency.Config{TTL: time.Hour})
	n.want("ran", "k")
	if !behind.replaysFromRedis(n, "k") {
		t.Error("the replay asked the store behind")
	}

	_, err := server.Command("FLUSHALL")
	check(t, err)
	n = newNode(t, cache, idempotency.Config{TTL: 100 * time.Hour})
	if behind.replaysFromRedis(n, "k") || !behind.replaysFromRedis(n, "k") {
		t.Error("want one miss and then a hit after Redis lost its data")
	}
	reply, err := server.Command("RANDOMKEY")
	check(t, err)
	key, _ := reply.ToString()
	reply, err = server.Command("TTL", key)
	if seconds, _ := reply.AsInt64(); seconds <= 0 || seconds > 3600 {
		t.Errorf("the copy lasts %d s, %v; want no longer than the original", seconds, err)
	}
}

func TestRequestsGoOnWhenTheCacheFails(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*relay.Relay){"down": (*relay.Relay).Refuse, "silent": func(r *relay.Relay) { r.Swallow(relay.Both) }} {
		t.Run(name, func(t *testing.T) {
			client, link := throughRelay(t, redistest.New(t))
			var failures atomic.Int64
			cache, behind := newCache(t, client, redisstore.CacheConfig{Observe: func(e redisstore.CacheEvent) {
				if e.Err != nil {
					failures.Add(1)
				}
			}})
			n := newNode(t, cache, idempotency.Config{})
			n.want("ran", "k", func() { fault(link) })
			n.want("replayed", "k")
			for i := range 100 {
				n.want("ran", strconv.Itoa(i))
				n.want("replayed", strconv.Itoa(i))
			}
			if got := failures.Load(); got == 0 || got > 20 {
				t.Errorf("Redis delayed %d of 202 requests, want a few", got)
			}
			link.Heal()
			eventually(t, "Redis serves replays again", func() bool { return behind.replaysFromRedis(n, "k") })
		})
	}
}
