package idempotency

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/acuan/acuan/idempotency/internal/adapter"
)

// A run is the one execution of a key's work, and the context that the work gets.
// That context keeps the caller's values and deadline but not its cancellation: work that
// stopped halfway because a client hung up would free the key with part of its effect done.
type run struct {
	context.Context
	call
	engine        *Engine
	claim         Claim // nil when running unprotected
	transactional bool
	leased        bool // its claim needs renewing
	storeErr      error
	detached      context.Context // the caller's values alone
	cancel        context.CancelCauseFunc
	stopDeadline  context.CancelFunc
	ended         chan struct{} // made by the first waiter; guarded by engine.mu
	retried       bool          // a duplicate has asked for it; guarded by engine.mu
	recorded      bool          // only AfterCommit functions are left; guarded by engine.mu

	mu          sync.Mutex // held during a renewal, so that none follows the claim's end
	renewal     *time.Timer
	leaseEnds   time.Time
	finished    bool
	kept        bool
	spent       bool // the store knows of kept, whatever becomes of the transaction
	afterCommit []func(context.Context)
}

// start begins a run under a claim that was asked for at the given time.
func (e *Engine) start(ctx context.Context, c *call, claim Claim, asked time.Time) *run {
	r := &run{call: *c, engine: e, claim: claim, detached: context.WithoutCancel(ctx)}
	r.Context, r.cancel = context.WithCancelCause(r.detached)
	if deadline, ok := ctx.Deadline(); ok {
		r.Context, r.stopDeadline = context.WithDeadline(r.Context, deadline)
	}
	if claim != nil {
		r.Context, r.transactional = claim.Bind(r.Context)
	}
	if claim != nil && !r.transactional {
		r.leaseEnds = asked.Add(e.config.Lease)
		r.leased = true
	}
	e.remember(r)
	if r.leased && time.Since(asked) > e.sweepDelay() {
		r.scheduleRenewal() // the sweep would come too late
	}
	return r
}

func (r *run) Value(key any) any {
	switch key.(type) {
	case runKey:
		return r
	case engineKey:
		return r.engine
	}
	return r.Context.Value(key)
}

// follow passes ctx's cancellation on to the work, until stop is called.
func (r *run) follow(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() {
		if !errors.Is(ctx.Err(), context.DeadlineExceeded) { // the run has the deadline itself
			r.cancel(context.Cause(ctx))
		}
	})
}

// lingerAfter ends the work's context some time after its client has gone, until stop is called.
// Otherwise work that waits for ever would keep its transaction for ever.
func (r *run) lingerAfter(client context.Context) (stop func() bool) {
	return context.AfterFunc(client, func() {
		for sleep(r, r.engine.config.Linger, nil) == nil {
			if !r.takeRetried() {
				r.cancel(errNoClient)
			}
		}
	})
}

var errNoClient = errors.New("idempotency: no client has waited for the work within Config.Linger")

// takeRetried reports whether a duplicate has asked for the run since the last call.
func (r *run) takeRetried() bool {
	r.engine.mu.Lock()
	defer r.engine.mu.Unlock()
	retried := r.retried
	r.retried = false
	return retried
}

// keep is [Keep]. A transaction can fail at any moment and free its key, so the key is spent beside it.
func (r *run) keep() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
		return false
	}
	r.kept = true
	spender := r.spender()
	if spender == nil || r.spent {
		return true
	}
	err := spender.Spend(r.detached, noResponseRecord)
	r.spent = err == nil
	if errors.Is(err, ErrClaimLost) {
		r.kept = false // the key is another attempt's to answer for
		r.cancel(ErrClaimLost)
	}
	if err != nil {
		r.engine.config.Logger.ErrorContext(r.detached, "idempotency: spending a key for Keep failed", "error", err)
	}
	return r.spent
}

// spender returns nil unless the run's own claim is a Spender. The context may hold that of outer work.
func (r *run) spender() adapter.Spender {
	spender, ok := r.Context.Value(adapter.ClaimKey{}).(adapter.Spender)
	if !ok || !r.transactional || spender.ID() != r.id {
		return nil
	}
	return spender
}

func (r *run) isKept() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.kept
}
