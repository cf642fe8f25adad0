package idempotency_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
)

func TestAReplayWaitsOnlyBrieflyForAfterCommit(t *testing.T) {
	const work = time.Second
	for _, c := range []struct {
		name                      string
		wait, arrives, hook, want time.Duration
	}{
		{"a quick function is not overtaken", time.Minute, 0, 10 * time.Millisecond, 10 * time.Millisecond},
		{"a slow one is", time.Minute, 0, time.Hour, 100 * time.Millisecond},
		{"the wait ends after the commit", work + time.Millisecond, 0, time.Hour, 100 * time.Millisecond},
		{"no wait is allowed", idempotency.NoWait, work + time.Millisecond, time.Hour, 100 * time.Millisecond},
		{"the duplicate comes late", idempotency.NoWait, work + time.Minute, time.Hour, time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			engine, commit := newEngine(t, idempotency.Config{Wait: c.wait}), time.Now().Add(work)
			var first sync.WaitGroup
			defer first.Wait()
			first.Go(func() {
				_, _ = do(t.Context(), engine, func(ctx context.Context) error { // its replay is checked
					idempotency.AfterCommit(ctx, func(context.Context) { time.Sleep(c.hook) })
					time.Sleep(work)
					return nil
				})
			})
			synctest.Wait()
			time.Sleep(c.arrives)
			if replayed, err := do(t.Context(), engine, nothing); !replayed || time.Since(commit) != c.want {
				t.Errorf("%s: replayed %t, %v, %s after the commit; want a replay after %s", c.name, replayed, err, time.Since(commit), c.want)
			}
		})
	}
}
