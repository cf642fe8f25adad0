//go:build deploy

package redisstore_test

import (
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

// These tests need a real server: miniredis has no limit on memory.

func TestEvictionIsRefusedUnlessAccepted(t *testing.T) {
	t.Parallel()
	for _, policy := range []string{"allkeys-lru", "volatile-ttl"} {
		client := redistest.New(t, "maxmemory-policy "+policy).Client(t)
		if _, err := redisstore.New(t.Context(), client, redisstore.Config{}); err == nil || !strings.Contains(err.Error(), policy) {
			t.Errorf("got %v, want an error that names %s", err, policy)
		}
		newStore(t, client, redisstore.Config{AllowEviction: true})
	}
}

func TestOutOfMemory(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	n := newNode(t, newStore(t, server.Client(t), redisstore.Config{}), idempotency.Config{Wait: idempotency.NoWait, Lease: time.Second})
	cache, behind := newCache(t, server.Client(t), redisstore.CacheConfig{Timeout: time.Minute})
	cached := newNode(t, cache, idempotency.Config{})
	n.want("ran", "stored")
	cached.want("ran", "stored")

	n.want("ran", "under way", func() {
		_, err := server.Command("CONFIG", "SET", "maxmemory", "1")
		check(t, err)
		time.Sleep(1500 * time.Millisecond) // past the lease
	})
	_, err := server.Command("SCRIPT", "FLUSH")
	check(t, err)
	n.want("replayed", "stored")
	n.want("replayed", "under way")
	n.want("unavailable", "new")

	cached.want("ran", "new")
	cached.want("replayed", "new")
	if !behind.replaysFromRedis(cached, "stored") {
		t.Error("a failed write stopped the cache's replays")
	}
}
