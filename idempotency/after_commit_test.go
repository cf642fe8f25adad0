package idempotency_test

import (
	"context"
	"testing"

	"github.com/acuan/acuan/idempotency"
)

func TestADuplicateDoesNotWaitForAfterCommit(t *testing.T) {
	engine := newEngine(t, idempotency.Config{Wait: idempotency.NoWait})
	called := false
	_, err := do(t.Context(), engine, func(ctx context.Context) error {
		idempotency.AfterCommit(ctx, func(context.Context) {
			called = true
			if replayed, err := do(t.Context(), engine, nothing); !replayed {
				t.Errorf("a duplicate of committed work got %v, want a replay", err)
			}
		})
		return nil
	})
	if err != nil || !called {
		t.Errorf("got %v, AfterCommit called %t", err, called)
	}
}
