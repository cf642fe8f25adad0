package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// B is the state of one row's measurement. Of testing.TB it has what helpers
// need: contexts, clean-ups, folders, logs and failures.
type B struct {
	testing.TB

	id      string
	ctx     context.Context
	db      *database
	results []result

	mu       sync.Mutex
	failure  error
	cleanups []func()
}

// measure drops the figures of a row that failed, since they cannot be trusted.
func measure(ctx context.Context, r row, db *database) ([]result, error) {
	ctx, cancel := context.WithCancel(ctx)
	b := &B{id: r.id, ctx: ctx, db: db}
	var wg sync.WaitGroup // Fatal ends the goroutine that calls it
	wg.Go(func() { r.run(b) })
	wg.Wait()
	cancel()
	for _, cleanup := range slices.Backward(b.cleanups) {
		wg.Go(cleanup)
		wg.Wait()
	}
	if b.failure != nil {
		return nil, fmt.Errorf("%s: %w", r.id, b.failure)
	}
	return b.results, nil
}

// Must ends the row if err is not nil.
func (b *B) Must(err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// Postgres returns a pool of 16 on a new database of the run's one server,
// which has durability on.
func (b *B) Postgres(migrate ...pgtest.Migration) *pgxpool.Pool {
	if b.db.cluster == nil {
		cluster, err := pgtest.Temporary(pgtest.Options{Durable: true})
		b.Must(err)
		b.db.cluster = cluster
	}
	return b.db.cluster.New(b, migrate...)
}

type database struct{ cluster *pgtest.Cluster }

func (d *database) close() error {
	if d.cluster == nil {
		return nil
	}
	return d.cluster.Close()
}

func (b *B) Name() string                    { return b.id }
func (b *B) Context() context.Context        { return b.ctx }
func (b *B) Helper()                         {}
func (b *B) Log(args ...any)                 { fmt.Fprintln(os.Stderr, append([]any{b.id + ":"}, args...)...) }
func (b *B) Logf(format string, args ...any) { b.Log(fmt.Sprintf(format, args...)) }
func (b *B) Error(args ...any)               { b.Errorf("%s", fmt.Sprint(args...)) }
func (b *B) Fatal(args ...any)               { b.Fatalf("%s", fmt.Sprint(args...)) }

func (b *B) Fatalf(format string, args ...any) {
	b.Errorf(format, args...)
	runtime.Goexit()
}

func (b *B) Errorf(format string, args ...any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = errors.Join(b.failure, fmt.Errorf(format, args...))
}

func (b *B) Failed() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.failure != nil
}

func (b *B) Cleanup(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cleanups = append(b.cleanups, f)
}

func (b *B) TempDir() string {
	dir, err := os.MkdirTemp("", "acuan-bench-")
	b.Must(err)
	b.Cleanup(func() { b.Must(os.RemoveAll(dir)) })
	return dir
}
