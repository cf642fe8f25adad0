package idempotency

import (
	"context"

	"github.com/acuan/acuan/idempotency/internal/adapter"
)

type (
	engineKey struct{}
	runKey    struct{}
)

// FromContext returns the Engine whose middleware or [Do] the context has passed through,
// or nil. Every method of Engine is safe on nil.
func FromContext(ctx context.Context) *Engine {
	e, _ := adapter.Value(ctx, engineKey{}).(*Engine)
	return e
}

// IsEnabled reports whether the context has passed through an [Engine].
func IsEnabled(ctx context.Context) bool { return FromContext(ctx).IsEnabled() }

// Key returns the key under which the current work runs, if it has one.
// Build the keys of calls to other services from it, with [BuildDeterministicKey].
func Key(ctx context.Context) (string, bool) {
	if r := runFrom(ctx); r != nil {
		return r.key, true
	}
	return "", false
}

// Keep makes the current work's answer final, whatever its status: it is committed, stored
// and replayed. Call it for a declined payment, or before a call to another system that must
// not be repeated. Under [Do], later calls get an error with the same text.
//
// If the work then panics or writes nothing, or its transaction cannot commit, the
// transaction is rolled back but the key stays spent. A failure is still replayed.
// In place of a success, a retry gets [NoResponse]. In PostgreSQL that also holds
// if the process is killed: Keep commits a row of its own before it returns.
//
// Keep reports false if no work is running under a key in ctx, or if that row could not
// be written. If a duplicate has taken the key, the work's context ends with [ErrClaimLost].
func Keep(ctx context.Context) bool {
	r := runFrom(ctx)
	return r != nil && r.keep()
}

// AfterCommit has fn called once the current work and its record are committed,
// before the response is sent or [Do] returns. It is not called after a rollback,
// nor for a replay. Functions run in the order given. By then a transaction's connection is
// back in its pool, and fn's context has neither the transaction nor a deadline.
// A duplicate on the same Engine waits up to 100 ms for them, and then gets its replay.
//
// AfterCommit reports false, and drops fn, if no work is running under a key in ctx.
func AfterCommit(ctx context.Context, fn func(context.Context)) bool {
	r := runFrom(ctx)
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.finished {
		r.afterCommit = append(r.afterCommit, fn)
	}
	return !r.finished
}

func runFrom(ctx context.Context) *run {
	r, _ := adapter.Value(ctx, runKey{}).(*run)
	return r
}
