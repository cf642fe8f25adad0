//go:build deploy

package storetest_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/storetest"
	"github.com/acuan/acuan/internal/child"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func TestRedisCluster(t *testing.T) {
	t.Parallel()
	cluster, pool := redistest.NewCluster(t), pgtest.New(t, pgstore.Migrate)
	t.Run("alone", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) idempotency.Store { return newRedis(t, cluster.Client(t)) })
	})
	for _, node := range cluster.Nodes {
		size, err := node.Command("DBSIZE")
		check(t, err)
		if keys, _ := size.AsInt64(); keys == 0 {
			t.Errorf("node %s has no keys, want them spread over all nodes", node.Addr())
		}
	}
	t.Run("in front of PostgreSQL", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) idempotency.Store { return newCached(t, cluster.Client(t), pool) })
	})
}

func TestRedisSentinel(t *testing.T) {
	t.Parallel()
	sentinel := redistest.NewSentinel(t)
	here, there := newRedis(t, sentinel.Client(t)), newRedis(t, sentinel.Client(t))
	contract := func(t *testing.T) { // on the same two stores, which must follow the failover
		storetest.Run(t, func(*testing.T) idempotency.Store {
			here, there = there, here
			return here
		})
	}
	t.Run("before a failover", contract)

	_, _, err := charge(t.Context(), t, here, func(context.Context) {})
	check(t, err)
	sentinel.Sync(t)
	sentinel.Failover(t)
	for _, store := range []idempotency.Store{here, there} {
		for giveUp := time.Now().Add(20 * time.Second); ; time.Sleep(50 * time.Millisecond) {
			_, _, err := charge(t.Context(), t, store, func(context.Context) { t.Error("a replicated record ran again") })
			if err == nil || time.Now().After(giveUp) {
				check(t, err)
				break
			}
		}
	}
	t.Run("after it", contract)
}

func TestRedisFollowsAHostNameToTheNewPrimary(t *testing.T) {
	t.Parallel()
	host := redistest.NewMovingHost(t)
	engine, err := idempotency.New(newRedis(t, host.Client(t)), idempotency.Config{Scope: idempotency.SingleCaller})
	check(t, err)
	writesWork := func() bool {
		for range 100 { // enough to use each of the client's connections
			op := idempotency.Operation{Scope: "test", Key: idempotency.GenerateKey("")}
			if _, _, err := idempotency.Do(t.Context(), engine, op, 0, func(context.Context, int) (int, error) { return 0, nil }); err != nil {
				return false
			}
		}
		return true
	}
	eventually(t, "writes work", writesWork)
	host.Failover(t)
	eventually(t, "writes work again", writesWork)
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	url := pgtest.PgBouncer(t, pgtest.New(t, pgstore.Migrate), 8) + "&pool_max_conns=16&default_query_exec_mode="
	for _, mode := range []string{"exec", "simple_protocol", "cache_describe"} {
		t.Run(mode, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) idempotency.Store { return newPostgres(t, pgtest.Connect(t, url+mode)) })
		})
	}
}

func TestExpiredKeysLeaveNothingBehind(t *testing.T) {
	const keys = 200_000
	t.Run("Redis", func(t *testing.T) { storetest.Churn(t, newRedis(t, redistest.New(t).Client(t)), keys) })
	t.Run("Redis in front of PostgreSQL", func(t *testing.T) { // every key passes through both
		storetest.Churn(t, newCached(t, redistest.New(t).Client(t), pgtest.New(t, pgstore.Migrate)), keys)
	})
}

const (
	shortLease = 500 * time.Millisecond

	redisVariable    = "STORETEST_VICTIM_REDIS"
	postgresVariable = "STORETEST_VICTIM_POSTGRES"
)

// charge does one and the same operation on every call.
func charge(ctx context.Context, t *testing.T, store idempotency.Store, work func(context.Context)) (string, bool, error) {
	t.Helper()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller, Lease: shortLease, TTL: time.Hour})
	check(t, err)
	return idempotency.Do(ctx, engine, idempotency.Operation{Scope: "billing", Key: "invoice-1"}, 100,
		func(ctx context.Context, amount int) (string, error) {
			work(ctx)
			if tx, ok := pgstore.Tx(ctx); ok {
				_, err := tx.Exec(ctx, "INSERT INTO charges VALUES ($1)", amount)
				return "charged", err
			}
			return "charged", nil
		})
}

func openStore(t *testing.T, redisAddr, postgresURL string) idempotency.Store {
	t.Helper()
	if redisAddr == "" {
		return newPostgres(t, pgtest.Connect(t, postgresURL))
	}
	client := redistest.Connect(t, rueidis.ClientOption{InitAddress: []string{redisAddr}, DisableCache: true, ForceSingleClient: true})
	if postgresURL == "" {
		return newRedis(t, client)
	}
	return newCached(t, client, pgtest.Connect(t, postgresURL))
}

// The test runs itself as the process that is killed.
func TestRetryAfterAKillRunsOnceWithinALease(t *testing.T) {
	if redisAddr, postgresURL := os.Getenv(redisVariable), os.Getenv(postgresVariable); redisAddr+postgresURL != "" {
		_, _, err := charge(t.Context(), t, openStore(t, redisAddr, postgresURL), func(ctx context.Context) {
			if tx, ok := pgstore.Tx(ctx); ok {
				_, err := tx.Exec(ctx, "INSERT INTO charges VALUES (100)")
				check(t, err)
			}
			fmt.Println("working")
			time.Sleep(time.Minute)
		})
		t.Fatalf("not killed: %v", err)
	}

	self := t.Name()
	for name, uses := range map[string]struct{ redis, postgres bool }{
		"Redis": {redis: true}, "PostgreSQL": {postgres: true}, "Redis in front of PostgreSQL": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			pool := pgtest.New(t, pgstore.Migrate)
			_, err := pool.Exec(t.Context(), "CREATE TABLE charges (amount int)")
			check(t, err)
			var redisAddr, postgresURL string
			if uses.redis {
				redisAddr = redistest.New(t).Addr()
			}
			if uses.postgres {
				postgresURL = pgtest.URL(pool)
			}
			killWhileWorking(t, self, redisVariable+"="+redisAddr, postgresVariable+"="+postgresURL)

			killed, runs := time.Now(), 0
			store := openStore(t, redisAddr, postgresURL)
			for range 2 {
				_, _, err := charge(t.Context(), t, store, func(context.Context) { runs++ })
				check(t, err)
			}
			if took := time.Since(killed); runs != 1 || took > shortLease+3*time.Second {
				t.Errorf("the retries ran %d times in %s, want once in about %s", runs, took, shortLease)
			}
			var total int
			check(t, pool.QueryRow(t.Context(), "SELECT coalesce(sum(amount), 0) FROM charges").Scan(&total))
			if uses.postgres && total != 100 {
				t.Errorf("charged %d in all, want 100", total)
			}
		})
	}
}

func killWhileWorking(t *testing.T, test string, env ...string) {
	t.Helper()
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
	victim.Env = append(os.Environ(), env...)
	child.DieWithParent(victim)
	out, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "working\n" {
		t.Errorf("the victim said %q", line)
	}
	check(t, victim.Process.Kill())
	_ = victim.Wait() // reports the kill
}
