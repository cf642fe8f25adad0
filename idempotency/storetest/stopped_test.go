//go:build deploy && unix

package storetest_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/child"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

// These tests wait for the real bounds, so all their cases run at once.

// onEachStore gives the test a function that connects a node with a pool of four.
func onEachStore(t *testing.T, test func(t *testing.T, connect func(url string) idempotency.Store)) {
	var tests sync.WaitGroup
	defer tests.Wait()
	for _, driver := range drivers {
		tests.Go(func() {
			t.Run(driver, func(t *testing.T) {
				test(t, func(url string) idempotency.Store { return connectBy(t, driver, url, 4) })
			})
		})
	}
}

// run does work under a key, and then a statement in its transaction.
func run(t *testing.T, store idempotency.Store, key string, work func(context.Context)) error {
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	check(t, err)
	_, _, err = idempotency.Do(t.Context(), engine, idempotency.Operation{Scope: "test", Key: key}, 0, func(ctx context.Context, _ int) (int, error) {
		work(ctx)
		return 0, execInTx(ctx, "SELECT 1")
	})
	return err
}

func wantWriteWithin(t *testing.T, store idempotency.Store, key string, since time.Time, bound time.Duration) {
	t.Helper()
	for run(t, store, key, func(context.Context) {}) != nil && time.Since(since) < bound {
		time.Sleep(100 * time.Millisecond)
	}
	took := time.Since(since)
	t.Logf("the write went through after %s", took.Round(time.Second))
	if took >= bound {
		t.Errorf("no write went through within %s", bound)
	}
}

const frozenVariable = "STORETEST_FROZEN_POSTGRES"

// The test runs itself as the process that is stopped.
func TestNodeStoppedInCopyLosesItsKey(t *testing.T) {
	t.Parallel()
	if url := os.Getenv(frozenVariable); url != "" {
		t.Fatal(run(t, connectBy(t, "pgxpool", url, 4), "k", copyForEver))
	}
	self := t.Name()
	onEachStore(t, func(t *testing.T, connect func(string) idempotency.Store) {
		pool := pgtest.New(t, pgstore.Migrate)
		url := pgtest.URLVia(pool, pgtest.Addr(pool))
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+self+"$")
		victim.Env = append(os.Environ(), frozenVariable+"="+url)
		child.DieWithParent(victim)
		out, err := victim.StdoutPipe()
		check(t, err)
		check(t, victim.Start())
		t.Cleanup(func() { _ = victim.Wait() }) // reports the kill
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "copying\n" {
			t.Fatalf("the victim said %q", line)
		}
		check(t, victim.Process.Signal(syscall.SIGSTOP))
		wantWriteWithin(t, connect(url), "k", time.Now(), time.Minute)
	})
}

func copyForEver(ctx context.Context) {
	tx, _ := pgstore.Tx(ctx)
	_, _ = tx.Exec(ctx, "CREATE TABLE items (n int)") // if it fails, so does the COPY
	began := time.Now()
	announce := sync.OnceFunc(func() { fmt.Println("copying") })
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"items"}, []string{"n"}, pgx.CopyFromFunc(func() ([]any, error) {
		time.Sleep(100 * time.Microsecond)
		if time.Since(began) > 8*time.Second { // it has a lease by now
			announce()
		}
		return []any{1}, nil
	}))
	fmt.Println(err)
}

func TestSlowWorkKeepsItsTransaction(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, connect func(string) idempotency.Store) {
		pool := pgtest.New(t, pgstore.Migrate)
		url := pgtest.URLVia(pool, pgtest.Addr(pool))
		connect(url) // a second node, which would end it
		check(t, run(t, connect(url), "k", func(context.Context) { time.Sleep(50 * time.Second) }))
	})
}

func TestWritesGoOnAfterOpenConnectionsStall(t *testing.T) {
	t.Parallel()
	onEachStore(t, func(t *testing.T, connect func(string) idempotency.Store) {
		pool := pgtest.New(t, pgstore.Migrate)
		link := relay.New(t, pgtest.Addr(pool))
		store := connect(pgtest.URLVia(pool, link.Addr()))
		var clients sync.WaitGroup
		for key := range 4 { // fills the pool
			clients.Go(func() { _ = run(t, store, strconv.Itoa(key), func(context.Context) { time.Sleep(time.Second) }) })
		}
		clients.Wait()

		stalled := make(chan time.Time)
		clients.Go(func() {
			_ = run(t, store, "k", func(context.Context) {
				link.StallOpen()
				stalled <- time.Now()
			})
		})
		since := <-stalled
		time.Sleep(1100 * time.Millisecond) // so that pgx pings the idle connections
		for _, key := range []string{"k", "a", "b", "c", "d"} {
			clients.Go(func() { wantWriteWithin(t, store, key, since, 30*time.Second) })
		}
		time.AfterFunc(45*time.Second, link.Cut) // ends a test that has failed
		clients.Wait()
	})
}
