package pgbound_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/internal/pgbound"
)

// A busyPooler makes each statement of a watcher's round wait in its queue, and answers a probe at once.
type busyPooler struct {
	wait   time.Duration
	begun  bool         // the marked work has reached the server
	leased *atomic.Bool // the watcher's transaction is open
}

func (p busyPooler) Connect(context.Context) (pgbound.Session, error) { return p, nil }
func (busyPooler) Reset()                                             {}
func (busyPooler) Close()                                             {}

func (p busyPooler) queue(ctx context.Context) error {
	select {
	case <-time.After(p.wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p busyPooler) Exec(ctx context.Context, sql string) error {
	if sql == "SELECT 1" {
		return nil
	}
	p.leased.Store(strings.Contains(sql, "BEGIN ISOLATION"))
	return p.queue(ctx)
}

func (p busyPooler) QueryText(ctx context.Context, sql string) (string, error) {
	switch {
	case strings.Contains(sql, "json_agg"):
		return "[]", p.queue(ctx)
	case p.begun:
		return "true", p.queue(ctx)
	}
	return "false", p.queue(ctx)
}

// watch has one transaction open for a while, and reports whether the watcher broke its connection.
func (p busyPooler) watch() (interrupted bool) {
	watcher := pgbound.NewWatcher(p, pgbound.Config{Interval: interval, Logger: slog.New(slog.DiscardHandler)})
	var broken atomic.Bool
	watcher.NewMark(func() { broken.Store(true) })
	time.Sleep(50*interval + interval/2)
	watcher.Close()
	return broken.Load()
}

func TestAPoolersQueueIsNotTakenForAStall(t *testing.T) {
	for wait, want := range map[time.Duration]bool{interval * 3 / 2: false, time.Hour: true} {
		synctest.Test(t, func(t *testing.T) {
			got := busyPooler{wait: wait, begun: true, leased: new(atomic.Bool)}.watch()
			if got != want {
				t.Errorf("with %s for each statement, the connections were closed: %t, want %t", wait, got, want)
			}
		})
	}
}

func TestNoLeaseIsHeldForWorkInAPoolersQueue(t *testing.T) {
	for _, begun := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			pooler := busyPooler{begun: begun, leased: new(atomic.Bool)}
			pooler.watch()
			if got := pooler.leased.Load(); got != begun {
				t.Errorf("the work has begun: %t, but the watcher holds a connection for it: %t", begun, got)
			}
		})
	}
}
