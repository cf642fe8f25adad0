package storetest_test

import (
	"flag"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/rueidis"
	"go.uber.org/goleak"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/idempotency/storetest"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "6") // the contract mostly sleeps; the command line still wins
	pgtest.Main(m)
}

func newMemory(t *testing.T) *idempotency.MemoryStore {
	t.Helper()
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func newRedis(t *testing.T, client rueidis.Client) *redisstore.Store {
	t.Helper()
	store, err := redisstore.New(t.Context(), client, redisstore.Config{})
	check(t, err)
	return store
}

func newPostgres(t *testing.T, pool *pgxpool.Pool) *pgstore.Store {
	t.Helper()
	store, err := pgstore.New(pool, pgstore.Config{})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func newCached(t *testing.T, client rueidis.Client, pool *pgxpool.Pool) *redisstore.Cache {
	t.Helper()
	cache, err := redisstore.NewCache(client, newPostgres(t, pool), redisstore.CacheConfig{})
	check(t, err)
	return cache
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemory(t *testing.T) {
	t.Parallel()
	store := newMemory(t)
	storetest.Run(t, func(*testing.T) idempotency.Store { return store })
}

func TestRedis(t *testing.T) {
	t.Parallel()
	server := redistest.New(t)
	storetest.Run(t, func(t *testing.T) idempotency.Store { return newRedis(t, server.Client(t)) })
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, pgstore.Migrate)
	storetest.Run(t, func(t *testing.T) idempotency.Store { return newPostgres(t, pgtest.Connect(t, pgtest.URL(pool))) })
}

func TestRedisInFrontOfPostgres(t *testing.T) {
	t.Parallel()
	server, pool := redistest.New(t), pgtest.New(t, pgstore.Migrate)
	storetest.Run(t, func(t *testing.T) idempotency.Store { return newCached(t, server.Client(t), pool) })
}

func TestMemoryForgetsExpiredKeys(t *testing.T) {
	storetest.Churn(t, newMemory(t), 200_000)
}

func TestNoGoroutineOutlivesClose(t *testing.T) {
	server, pool := redistest.New(t), pgtest.New(t, pgstore.Migrate)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent(), goleak.IgnoreAnyFunction(redistest.DelayedRefresh),
		goleak.IgnoreAnyFunction("github.com/alicebob/miniredis/v2/server.(*Server).servePeer"))
	t.Run("use and close", func(t *testing.T) {
		for _, store := range []idempotency.Store{newMemory(t), newRedis(t, server.Client(t)), newCached(t, server.Client(t), pool)} {
			storetest.Churn(t, store, 0)
		}
	})
}
