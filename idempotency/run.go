package idempotency

import (
	"context"
	"errors"
	"sync"
	"time"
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
	storeErr      error
	detached      context.Context // the caller's values alone
	cancel        context.CancelCauseFunc
	stopDeadline  context.CancelFunc
	ended         chan struct{} // made by the first waiter; guarded by engine.mu
	recorded      bool          // only AfterCommit functions are left; guarded by engine.mu

	mu          sync.Mutex // held during a renewal, so that none follows the claim's end
	renewal     *time.Timer
	leaseEnds   time.Time
	settled     bool
	afterCommit []func(context.Context)
}

// start begins a run under a claim that was asked for at the given time.
func (e *Engine) start(ctx context.Context, c *call, claim Claim, asked time.Time) *run {
	r := &run{call: *c, engine: e, claim: claim, detached: context.WithoutCancel(ctx)}
	r.Context, r.cancel = context.WithCancelCause(r.detached)
	if deadline, ok := ctx.Deadline(); ok {
		r.Context, r.stopDeadline = context.WithDeadline(r.Context, deadline)
	}
	e.remember(r)
	if claim == nil {
		return r
	}
	r.Context, r.transactional = claim.Bind(r.Context)
	if !r.transactional {
		r.mu.Lock()
		r.leaseEnds = asked.Add(e.config.Lease)
		r.renewal = time.AfterFunc(e.config.Lease/3-time.Since(asked), r.renew)
		r.mu.Unlock()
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

func (r *run) renew() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settled {
		return
	}
	// The work must learn that its lease is over even while the store does not answer.
	lapse := time.AfterFunc(time.Until(r.leaseEnds), func() { r.cancel(ErrClaimLost) })
	defer lapse.Stop()

	config := &r.engine.config
	asked := time.Now()
	switch err := r.claim.Renew(r.detached); {
	case err == nil:
		r.leaseEnds = asked.Add(config.Lease)
		r.renewal.Reset(config.Lease/3 - time.Since(asked))
	case errors.Is(err, ErrClaimLost):
		r.cancel(ErrClaimLost)
	default:
		config.Logger.WarnContext(r.detached, "idempotency: renewing a claim failed", "error", err)
		if time.Until(r.leaseEnds) < config.Lease/10 {
			r.cancel(ErrClaimLost)
		}
		r.renewal.Reset(config.Lease / 10)
	}
}

// settle stops the renewals. It reports false if the run has been settled before.
func (r *run) settle() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.settled {
		return false
	}
	r.settled = true
	if r.renewal != nil {
		r.renewal.Stop()
	}
	return true
}

// succeed records the result; an empty one stands for a result that could not be kept.
// It returns a refusal only if the work's effect was, or may have been, undone.
func (r *run) succeed(result []byte) *Error {
	r.settle()
	defer r.end()
	e := r.engine
	if r.claim != nil {
		if r.storeErr = r.claim.Complete(r.detached, result); r.storeErr != nil {
			e.config.Logger.ErrorContext(r.detached, "idempotency: recording a result failed", "error", r.storeErr)
			if r.transactional {
				return e.refused(&r.call, newError(Unavailable, r.storeErr))
			}
			// The effect stands, and an error would only invite the retry that repeats it.
		}
	}
	if len(r.afterCommit) > 0 {
		defer e.committed(r).Stop()
	}
	for _, fn := range r.afterCommit {
		fn(r.detached)
	}
	if r.storeErr != nil {
		e.observe(&r.call, Unprotected, r.storeErr)
	} else {
		e.observe(&r.call, Executed, nil)
	}
	return nil
}

// fail frees the key, unless the run has been settled already.
func (r *run) fail() {
	if !r.settle() {
		return
	}
	defer r.end()
	if r.claim != nil {
		if r.storeErr = r.claim.Release(r.detached); r.storeErr != nil {
			r.engine.config.Logger.WarnContext(r.detached, "idempotency: releasing a key failed", "error", r.storeErr)
		}
	}
	r.engine.observe(&r.call, Failed, r.storeErr)
}

func (r *run) end() {
	r.cancel(nil)
	if r.stopDeadline != nil {
		r.stopDeadline()
	}
	r.engine.forget(r)
}
