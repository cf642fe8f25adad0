package lock

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// Lease is one caller's hold on a lock. It is safe for concurrent use.
type Lease struct {
	locker *Locker
	parent context.Context // for its values

	// These are final once the lease is granted or refused.
	decided  chan struct{} // closed then
	refusal  error
	turn     *turn
	fence    int64
	acquired time.Time // only for the observer

	// These are guarded by Locker.mu.
	ctx           context.Context // made on demand
	cancel        context.CancelCauseFunc
	ended         error
	releaseDone   bool  // Release has nothing left to do
	releaseResult error // and returns this
	releaseSent   bool  // a release was sent while the lease was good
}

// Fence returns a number higher than that of any earlier lease on any of the
// keys. Pass it to the resource that the lock guards.
func (s *Lease) Fence() int64 { return s.fence }

// Owner returns the name that others see on the lock.
func (s *Lease) Owner() string { return s.turn.claim.Owner }

// Token returns the secret with which any process can release or extend the lock.
func (s *Lease) Token() string {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	if s.turn.holder == s {
		s.turn.exposed = true
	} else if s.ended == errPassedOn { //nolint:errorlint // never wrapped
		// The turn's token is now another lease's. This one matches no lock.
		return s.turn.claim.Token[:ListenerLength] + spentToken
	}
	return s.turn.claim.Token
}

const spentToken = "--------------------"

// Hold returns the namespace, keys and token, for [Locker.Release] and [Locker.Extend].
func (s *Lease) Hold() Hold {
	return Hold{Namespace: s.turn.claim.Namespace, Keys: slices.Clone(s.turn.claim.Keys), Token: s.Token()}
}

// Context returns a context that ends when the lease does: before the store
// would let anyone else have the lock. Its [context.Cause] matches
// [ErrNotHeld]. It has the values of the context given to Acquire.
func (s *Lease) Context() context.Context {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	if s.ctx == nil {
		s.bind(context.WithCancelCause(context.WithoutCancel(s.parent)))
	}
	return s.ctx
}

// bind makes ctx the lease's context. It needs Locker.mu.
func (s *Lease) bind(ctx context.Context, cancel context.CancelCauseFunc) {
	s.ctx = leaseContext{Context: ctx, lease: s}
	s.cancel = cancel
	if s.ended != nil {
		cancel(s.ended)
	}
}

// leaseContext reads the clock in Err, because a process that wakes from a
// pause may run its work before its timers.
type leaseContext struct {
	context.Context
	lease *Lease
}

func (c leaseContext) Err() error {
	if c.Context.Err() == nil {
		_ = c.lease.Err() // cancels the context if the time is up
	}
	return c.Context.Err()
}

// Err returns nil while the lease lasts, and then an error that matches
// [ErrNotHeld] and says why it ended. It does not ask the store.
func (s *Lease) Err() error {
	s.locker.mu.Lock()
	defer s.locker.unlock()
	s.turn.checkClock()
	return s.ended
}

// Extend makes the lease last at least ttl from now. It cannot revive one that has ended.
func (s *Lease) Extend(ctx context.Context, ttl time.Duration) error {
	if err := checkTTL("the TTL", ttl); err != nil {
		return err
	}
	s.Token() // nobody must inherit a TTL that they did not ask for
	if err := s.Err(); err != nil {
		return err
	}
	return s.turn.extend(ctx, ttl)
}

// Release ends the lease and frees the lock. It returns [ErrNotHeld] if the
// lock had been lost. After [ErrUnavailable] the lock runs out by itself, or
// Release can be called again; otherwise a second call repeats the first's result.
//
// It takes no context, since it must also work after the caller's has ended.
// The store's timeout bounds it.
func (s *Lease) Release() error {
	l, t := s.locker, s.turn
	l.mu.Lock()
	if s.releaseDone {
		defer l.mu.Unlock()
		return s.releaseResult
	}
	sentBefore := s.releaseSent
	var successor *turn
	if t.checkClock() {
		if t.canPassOn() {
			s.end(errPassedOn, Released)
			s.releaseDone = true
			t.serveNext()
			l.unlock()
			return nil
		}
		s.releaseSent = true
		successor = t.finish(errReleased, Released)
	} else if l.closed && !sentBefore {
		defer l.unlock()
		return s.ended
	}
	l.unlock()

	ctx := context.Background()
	if successor != nil {
		// It must be in the queue before the lock is free. If this fails, it only loses its place.
		_, _ = l.store.Acquire(ctx, successor.claim)
		defer successor.askInBackground()
	}
	released, repeated, err := l.release(ctx, t.claim.Hold)
	if err != nil {
		return err
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	// An earlier attempt whose reply was lost leaves nothing to count.
	mayHaveReleased := sentBefore || s.releaseSent && repeated
	if released < len(t.claim.Keys) && !mayHaveReleased {
		s.releaseResult = errGone
	}
	s.releaseDone = true
	return s.releaseResult
}

// Detach ends the lease but leaves the lock in the store, where it stays until
// its TTL is over or some process releases it with the returned Hold. Neither
// Release nor Close frees it. Use it to hand a lock to a remote client.
//
// A lease that renews may have been lost already, which Detach does not report.
// One that was asked for with [Request.NoRenew] has its whole TTL from the start.
func (s *Lease) Detach() Hold {
	hold := s.Hold()
	// Nothing will renew the lock after this, so one that was handed over must get its
	// whole TTL now. In an outage the attempts end with the lease, within maxPlace.
	for s.isProvisional() && errors.Is(s.Extend(context.Background(), s.turn.claim.TTL), ErrUnavailable) {
		time.Sleep(100 * time.Millisecond)
	}
	s.locker.mu.Lock()
	defer s.locker.unlock()
	if s.turn.holder == s {
		s.turn.giveUp(errDetached, Detached)
		s.releaseDone = true
	}
	return hold
}

func (s *Lease) isProvisional() bool {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	return s.turn.holder == s && s.turn.provisional
}

// run calls fn under the lease and then releases it.
func (s *Lease) run(ctx context.Context, fn func(context.Context, *Lease) error) (err error) {
	work, cancel := context.WithCancelCause(ctx)
	s.locker.mu.Lock()
	s.bind(work, cancel)
	s.locker.mu.Unlock()

	defer func() {
		lost := s.Err()
		if slices.Contains([]error{errReleased, errPassedOn, errDetached}, lost) {
			lost = nil // fn's own doing
		}
		if failure := s.Release(); errors.Is(failure, ErrUnavailable) {
			s.locker.warn("could not release a lock", s.turn.claim.Hold, failure)
		} else {
			lost = cmp.Or(lost, failure)
		}
		if lost != nil {
			err = errors.Join(err, lost)
		}
	}()
	return fn(s.ctx, s)
}

// end needs Locker.mu, given up through unlock.
func (s *Lease) end(cause error, outcome Outcome) {
	s.ended = cause
	if s.cancel != nil {
		s.cancel(cause)
	}
	if l := s.locker; l.config.Observe != nil {
		l.events = append(l.events, Event{Outcome: outcome, Namespace: s.turn.claim.Namespace, Duration: time.Since(s.acquired)})
	}
}
