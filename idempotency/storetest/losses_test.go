package storetest_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

// A cachedNode is a server with Redis in front of PostgreSQL.
type cachedNode struct {
	*testing.T
	engine *idempotency.Engine
	redis  rueidis.Client
}

func newCachedNode(t *testing.T, client rueidis.Client, pool *pgxpool.Pool) cachedNode {
	t.Helper()
	config := idempotency.Config{Scope: idempotency.SingleCaller, Logger: slog.New(slog.DiscardHandler)}
	engine, err := idempotency.New(newCached(t, client, pool), config)
	check(t, err)
	return cachedNode{t, engine, client}
}

// write stores a response that names its owner, under that owner as its key.
func (n cachedNode) write(owner string) (replayed bool, err error) {
	op := idempotency.Operation{Scope: "test", Key: owner}
	_, replayed, err = idempotency.Do(n.Context(), n.engine, op, 0, func(ctx context.Context, _ int) (string, error) {
		pgstore.SetOwner(ctx, owner)
		return "secret of " + owner, nil
	})
	return replayed, err
}

func (n cachedNode) inRedis(owner string) bool {
	keys, err := n.redis.Do(n.Context(), n.redis.B().Keys().Pattern("*").Build()).AsStrSlice()
	check(n.T, err)
	return slices.ContainsFunc(keys, func(key string) bool {
		value, _ := n.redis.Do(n.Context(), n.redis.B().Get().Key(key).Build()).ToString() // it may have gone
		return strings.Contains(value, "secret of "+owner)
	})
}

func (n cachedNode) writeAndCache(owner string) {
	n.Helper()
	eventually(n.T, "Redis has the response", func() bool {
		_, err := n.write(owner)
		check(n.T, err)
		return n.inRedis(owner)
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

// wantRunAgain lets the node be refused while it reconnects, but not replay.
func (n cachedNode) wantRunAgain(owner string) {
	n.Helper()
	eventually(n.T, "the write runs again", func() bool {
		replayed, err := n.write(owner)
		if replayed {
			n.Fatalf("the lost write of %s was replayed", owner)
		}
		return err == nil
	})
}

// testLoss takes a function that fixes the state to go back to, and returns one that goes back.
func testLoss(t *testing.T, pool *pgxpool.Pool, mark func() (lose func())) {
	client := redistest.New(t).Client(t)
	running := newCachedNode(t, client, pool)
	running.writeAndCache("kept")
	lose := mark()
	running.writeAndCache("lost-1")
	running.writeAndCache("lost-2")
	lose()

	newCachedNode(t, client, pool).wantRunAgain("lost-1")
	time.Sleep(time.Second)
	running.wantRunAgain("lost-2")
	eventually(t, "the write that survived is replayed", func() bool {
		replayed, _ := running.write("kept")
		return replayed
	})
}

func TestCacheForgetsWhatARestoreLost(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pgstore.Migrate)
	testLoss(t, pool, func() func() {
		backup := pgtest.Dump(t, pool)
		return func() { backup.Restore(t) }
	})
}

func TestCacheForgetsWhatAFailoverLost(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	pool := cluster.New(t, pgstore.Migrate)
	replica := cluster.Replica(t)
	testLoss(t, pool, func() func() {
		replica.Lag(t)
		return func() { replica.Promote(t) }
	})
}

func TestEraseRemovesOneOwnersResponsesEverywhere(t *testing.T) {
	t.Parallel()
	pool, client := pgtest.New(t, pgstore.Migrate), redistest.New(t).Client(t)
	n := newCachedNode(t, client, pool)
	n.writeAndCache("before-owners")
	_, err := pool.Exec(t.Context(), "UPDATE acuan.idempotency_records SET owner = NULL WHERE result <> ''")
	check(t, err)
	n.writeAndCache("acme")
	n.writeAndCache("other")
	id := strings.Repeat("0", 32)
	for key, owner := range map[string]string{
		redisstore.DefaultCachePrefix + id:              "acme", // as the first release named a copy
		redisstore.DefaultCachePrefix + "another:" + id: "another-service",
	} {
		check(t, client.Do(t.Context(), client.B().Set().Key(key).Value("secret of "+owner).Build()).Error())
	}

	check(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error { return pgstore.Erase(t.Context(), tx, "acme") }))
	time.Sleep(time.Second)
	for _, owner := range []string{"acme", "before-owners"} {
		if _, err := n.write(owner); !errors.Is(err, idempotency.NotReplayable) {
			t.Errorf("the retry of %s gave %v, want a spent key", owner, err)
		}
		eventually(t, "Redis has nothing of "+owner, func() bool { return !n.inRedis(owner) })
	}
	var left string
	check(t, pool.QueryRow(t.Context(), "SELECT string_agg(encode(result, 'escape'), '') FROM acuan.idempotency_records").Scan(&left))
	if left != `"secret of other"` {
		t.Errorf("PostgreSQL has the responses %s, want only the other owner's", left)
	}
	if replayed, err := n.write("other"); !replayed {
		t.Errorf("the other owner's retry gave %v, want a replay", err)
	}
	if !n.inRedis("another-service") {
		t.Error("a key under a longer prefix was deleted")
	}
}

func TestCacheFollowsAStoreThatTheHostHasWrapped(t *testing.T) {
	t.Parallel()
	pool, client := pgtest.New(t, pgstore.Migrate), redistest.New(t).Client(t)
	wrapped := struct{ idempotency.Store }{newPostgres(t, pool)}
	cache, err := redisstore.NewCache(client, wrapped, redisstore.CacheConfig{})
	check(t, err)
	engine, err := idempotency.New(cache, idempotency.Config{Scope: idempotency.SingleCaller})
	check(t, err)
	n := cachedNode{T: t, engine: engine, redis: client}
	n.writeAndCache("ana")

	check(t, pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error { return pgstore.Erase(t.Context(), tx, "ana") }))
	eventually(t, "the erased response is no longer replayed", func() bool {
		_, err := n.write("ana")
		return errors.Is(err, idempotency.NotReplayable)
	})
}
