package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// What a caller does about a lock that another holds.
type ifHeld bool

const (
	waitIfHeld ifHeld = true
	failIfHeld ifHeld = false
)

func (l *Locker) acquire(ctx context.Context, req Request, ifHeld ifHeld) (*Lease, error) {
	req.Owner = cmp.Or(req.Owner, l.config.Owner)
	req.TTL = cmp.Or(req.TTL, l.config.TTL)
	if err := req.validate(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotAcquired, err)
	}
	// Every caller needs mu, so as much as possible is prepared before it is taken.
	own := l.turnFor(req, ifHeld)
	lease := &Lease{locker: l, parent: ctx, decided: make(chan struct{})}

	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return nil, ErrClosed
	}
	t := l.shareable.get(own.shareHash)
	if t == nil || !t.admits(own) {
		t = own
		t.register()
	}
	t.join(lease)
	l.mu.Unlock()

	// A call to the store is never cut short, or it might take the lock after we have
	// cleaned up. So only a caller who cannot leave makes the call itself, which spares
	// it a goroutine: about a quarter more locks a second in benchmark S13.
	switch {
	case t != own: // it has joined a turn that asks already
	case ctx.Done() == nil && req.MaxWait == 0:
		t.ask()
	default:
		t.askInBackground()
	}
	lease.await(ctx, req.MaxWait)

	l.observeAttempt(req.Namespace, own.opened, lease.refusal)
	if lease.refusal != nil {
		return nil, lease.refusal
	}
	return lease, nil
}

// await returns once the lease has been granted or refused.
func (s *Lease) await(ctx context.Context, maxWait time.Duration) {
	var overdue <-chan time.Time
	if maxWait > 0 {
		overdue = time.After(maxWait)
	}
	for {
		select {
		case <-s.decided:
			return
		case <-ctx.Done():
			s.withdraw(ctx.Err())
			return
		case <-overdue:
			// MaxWait bounds the wait for a holder, not for the store's first answer.
			if s.storeHasAnswered() {
				s.withdraw(context.DeadlineExceeded)
				return
			}
			overdue = time.After(10 * time.Millisecond)
		}
	}
}

func (s *Lease) storeHasAnswered() bool {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	return !s.turn.answered.IsZero()
}

// withdraw refuses the lease, unless it has been granted or refused meanwhile.
func (s *Lease) withdraw(cause error) {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	t := s.turn
	i := slices.Index(t.waiters, s)
	if i < 0 {
		return
	}
	s.refusal = t.whyNotAcquired(cause)
	t.waiters = slices.Delete(t.waiters, i, i+1)
	if len(t.waiters) == 0 {
		t.wakeUp()
	}
}

// whyNotAcquired explains why a waiter of this turn does not have the lock yet.
func (t *turn) whyNotAcquired(cause error) error {
	held := &HeldError{Namespace: t.claim.Namespace, cause: cause}
	switch {
	case t.holder != nil:
		held.Key = t.claim.Keys[0]
		held.Owner = t.claim.Owner
		held.Remaining = max(0, time.Until(t.validUntil))
		return held
	case t.failure != nil:
		return fmt.Errorf("%w: %w", t.failure, cause)
	case !t.answered.IsZero():
		held.Key = t.blocker.Key
		held.Owner = t.blocker.Owner
		held.Remaining = max(0, t.blocker.Remaining-time.Since(t.answered))
		return held
	case errors.Is(cause, context.Canceled):
		return fmt.Errorf("%w: %w", ErrNotAcquired, cause)
	default:
		return fmt.Errorf("%w: no answer yet: %w", ErrUnavailable, cause)
	}
}
