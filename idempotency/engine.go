package idempotency

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"
)

// A duplicate of work that runs in another process asks the store at growing intervals.
const (
	firstPoll = 2 * time.Millisecond
	lastPoll  = 200 * time.Millisecond
)

// afterCommitGrace is how long a replay waits for AfterCommit functions, so that it does not
// overtake a quick one, such as the invalidation of a cache that its client reads next.
const afterCommitGrace = 100 * time.Millisecond

// An Engine runs work once for each key. It is safe for concurrent use and needs no closing.
// Engines with different settings can share one [Store], and then share its keys.
//
// A nil *Engine is idempotency switched off: its middleware passes every request on,
// and [Do] just calls its function.
type Engine struct {
	store  Store
	config Config

	mu       sync.Mutex
	running  map[Digest]*run // lets local duplicates wait without asking the store
	sweepDue bool
}

// New returns an Engine that keeps its records in store.
func New(store Store, config Config) (*Engine, error) {
	if store == nil {
		return nil, errors.New("idempotency: the store is nil")
	}
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	return &Engine{store: store, config: config, running: make(map[Digest]*run)}, nil
}

// IsEnabled reports whether idempotency is on, that is, whether e is not nil.
func (e *Engine) IsEnabled() bool { return e != nil }

// A call is one request or one Do on its way through the engine.
type call struct {
	key             string
	id, fingerprint Digest
	waited          time.Duration
}

// begin returns the run that may do the work, or else the earlier result, or else a refusal.
func (e *Engine) begin(ctx context.Context, c *call) (*run, []byte, *Error) {
	var waitingSince time.Time
	for poll := firstPoll; ; poll = min(poll*2, lastPoll) {
		if err := ctx.Err(); err != nil {
			return nil, nil, newError(Unavailable, err)
		}
		asked := time.Now()
		answer, ended, err := e.ask(ctx, c)
		switch {
		case err != nil:
			return e.storeFailed(ctx, c, err, !waitingSince.IsZero())
		case answer.State == StateAcquired:
			return e.startIfTimely(ctx, c, answer.Claim, asked)
		case answer.State == StateConflict:
			return nil, nil, newError(Conflict, nil)
		case answer.State == StateCompleted && len(answer.Result) == 0:
			return nil, nil, newError(NotReplayable, nil)
		case answer.State == StateCompleted:
			return nil, answer.Result, nil
		}

		if waitingSince.IsZero() {
			waitingSince = asked
		}
		pause := e.config.Wait - time.Since(waitingSince)
		if pause <= 0 {
			return nil, nil, newError(InFlight, nil)
		}
		if ended == nil {
			pause = min(pause, jitter(poll))
		}
		err = sleep(ctx, pause, ended)
		c.waited = time.Since(waitingSince)
		if err != nil {
			return nil, nil, newError(InFlight, err)
		}
	}
}

var errLateClaim = errors.New("the store's answer took longer than Config.Lease")

// startIfTimely refuses a claim whose lease ran out before it arrived, since another
// process may be doing the work by now. Config.FailOpen does not apply, for the same reason.
func (e *Engine) startIfTimely(ctx context.Context, c *call, claim Claim, asked time.Time) (*run, []byte, *Error) {
	r := e.start(ctx, c, claim, asked)
	if r.transactional || time.Since(asked) < e.config.Lease {
		return r, nil, nil
	}
	r.finish()
	defer r.end()
	err := errors.Join(errLateClaim, claim.Release(r.detached))
	e.config.Logger.ErrorContext(ctx, "idempotency: a claim came too late", "error", err)
	return nil, nil, newError(Unavailable, err)
}

// ask looks for the key among this engine's runs, and then in the store.
// For a run of this engine it also returns a channel that closes when the run ends.
func (e *Engine) ask(ctx context.Context, c *call) (Answer, <-chan struct{}, error) {
	e.mu.Lock()
	if first := e.running[c.id]; first != nil {
		first.retried = true
		if first.ended == nil {
			first.ended = make(chan struct{})
		}
		ended, recorded := first.ended, first.recorded
		e.mu.Unlock()
		switch {
		case first.fingerprint != c.fingerprint:
			return Answer{State: StateConflict}, nil, nil
		case recorded:
			<-ended // within afterCommitGrace
			return e.ask(ctx, c)
		}
		return Answer{State: StateInFlight}, ended, nil
	}
	e.mu.Unlock()
	answer, err := e.store.Claim(ctx, e.attempt(c))
	return answer, nil, err
}

func (e *Engine) attempt(c *call) Attempt {
	return Attempt{ID: c.id, Fingerprint: c.fingerprint, Lease: e.config.Lease, TTL: e.config.TTL}
}

// storeFailed refuses the call or lets it run unprotected. A known duplicate never runs.
func (e *Engine) storeFailed(ctx context.Context, c *call, err error, duplicate bool) (*run, []byte, *Error) {
	if ctx.Err() != nil {
		return nil, nil, newError(Unavailable, errors.Join(ctx.Err(), err))
	}
	e.config.Logger.ErrorContext(ctx, "idempotency: claiming a key failed", "error", err, "fail_open", e.config.FailOpen)
	if !e.config.FailOpen || duplicate {
		return nil, nil, newError(Unavailable, err)
	}
	r := e.start(ctx, c, nil, time.Time{})
	r.storeErr = err
	return r, nil, nil
}

func (e *Engine) remember(r *run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if displaced := e.running[r.id]; displaced != nil {
		go displaced.scheduleRenewal() // the sweep will not find it
	}
	e.running[r.id] = r
	if r.leased && !e.sweepDue {
		e.sweepDue = true
		time.AfterFunc(e.sweepDelay(), e.sweep)
	}
}

// committed keeps a run's duplicates from being refused while its AfterCommit functions
// run, and from waiting long for them.
func (e *Engine) committed(r *run) *time.Timer {
	e.mu.Lock()
	defer e.mu.Unlock()
	r.recorded = true
	return time.AfterFunc(afterCommitGrace, func() { e.forget(r) })
}

// forget sends the run's duplicates to the store. It is safe to repeat.
func (e *Engine) forget(r *run) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.running[r.id] == r {
		delete(e.running, r.id)
	}
	if r.ended != nil {
		close(r.ended)
		r.ended = nil
	}
}

func (e *Engine) observe(c *call, outcome Outcome, err error) {
	if e.config.Observe != nil {
		e.config.Observe(Event{Outcome: outcome, Waited: c.waited, Err: err})
	}
}

// refused reports a refusal to the hook and returns it.
func (e *Engine) refused(c *call, refusal *Error) *Error {
	e.observe(c, Outcome(refusal.Kind), refusal)
	return refusal
}

// jitter returns a duration between half of d and d, so that waiters spread out.
func jitter(d time.Duration) time.Duration { return d/2 + rand.N(d/2+1) }

// sleep waits for d, or until wake closes or ctx ends.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}
