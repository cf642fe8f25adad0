package idempotency

import (
	"errors"
	"time"
)

// A lease is renewed after a third of its length. Most work ends long before that, so a run gets its
// timer only if the engine's sweep finds it. Row S10 of the benchmark counts the allocations saved.
func (e *Engine) sweepDelay() time.Duration { return e.config.Lease / 6 }

func (e *Engine) sweep() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sweepDue = false
	for _, r := range e.running {
		go r.scheduleRenewal() // it may have to wait for the run
	}
}

// scheduleRenewal is safe to repeat.
func (r *run) scheduleRenewal() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leased && r.renewal == nil && !r.finished {
		lease := r.engine.config.Lease
		asked := r.leaseEnds.Add(-lease)
		r.renewal = time.AfterFunc(lease/3-time.Since(asked), r.renew)
	}
}

func (r *run) renew() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished {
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
