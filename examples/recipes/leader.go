package recipes

import (
	"context"
	"log/slog"
	"time"

	"github.com/acuan/acuan/lock"
)

// lead runs work on one node at a time, until ctx ends.
func lead(ctx context.Context, locker *lock.Locker, work func(ctx context.Context, fence int64) error) {
	request := lock.Request{Namespace: "leaders", Keys: []string{"mailer"}, TTL: 10 * time.Second}
	for ctx.Err() == nil {
		err := locker.Do(ctx, request, func(ctx context.Context, lease *lock.Lease) error {
			return work(ctx, lease.Fence()) // ctx ends if this node stops being the leader
		})
		slog.InfoContext(ctx, "not the leader", "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
