package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

func (l *Locker) acquire(ctx context.Context, req Request, wait bool) (*Lease, error) {
	req.Owner = cmp.Or(req.Owner, l.config.Owner)
	req.TTL = cmp.Or(req.TTL, l.config.TTL)
	if err := req.validate(); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotAcquired, err)
	}
	// All that can be is prepared before mu is taken, which every caller needs.
	began := time.Now()
	own := l.turnOf(req, wait, began)
	lease := &Lease{locker: l, parent: ctx}
	// A step is never cut short, or it might take the lock after we have tidied
	// up. So only a caller who cannot leave may run the steps itself.
	inline := ctx.Done() == nil && req.MaxWait == 0
	if !inline {
		lease.settled = make(chan struct{})
	}

	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return nil, ErrClosed
	}
	if shared := l.open.get(own.likeness); shared != nil && shared.admits(own) {
		if inline {
			inline, lease.settled = false, make(chan struct{})
		}
		shared.join(lease)
	} else {
		own.join(lease)
		if own.begin(); !inline {
			l.dispatch(own)
		}
	}
	l.mu.Unlock()

	if inline {
		own.pursue()
	} else {
		lease.await(ctx, req.MaxWait)
	}
	l.observeAttempt(req.Namespace, began, lease.refusal)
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
		case <-s.settled:
			return
		case <-ctx.Done():
			s.withdraw(ctx.Err(), true)
			return
		case <-overdue:
			// MaxWait bounds the wait for a holder, not for the store's first answer.
			if s.withdraw(context.DeadlineExceeded, false) {
				return
			}
			overdue = time.After(shareWindow)
		}
	}
}

// withdraw refuses a lease that is still waiting, and reports whether the
// lease is now settled one way or the other.
func (s *Lease) withdraw(cause error, evenIfUnanswered bool) bool {
	s.locker.mu.Lock()
	defer s.locker.mu.Unlock()
	t := s.turn
	i := slices.Index(t.waiters, s)
	if i < 0 {
		return true
	}
	if !evenIfUnanswered && t.answered.IsZero() {
		return false
	}
	s.refusal = t.obstacle(cause)
	if t.waiters = slices.Delete(t.waiters, i, i+1); len(t.waiters) == 0 {
		t.nudge()
	}
	return true
}

// obstacle explains why a waiter of this turn does not have the lock yet.
func (t *turn) obstacle(cause error) error {
	switch {
	case t.holder != nil:
		return &HeldError{t.claim.Namespace, t.claim.Keys[0], t.claim.Owner, max(0, time.Until(t.validUntil)), cause}
	case t.failure != nil:
		return fmt.Errorf("%w: %w", t.failure, cause)
	case !t.answered.IsZero():
		remaining := max(0, t.blocker.Remaining-time.Since(t.answered))
		return &HeldError{t.claim.Namespace, t.blocker.Key, t.blocker.Owner, remaining, cause}
	case errors.Is(cause, context.Canceled):
		return fmt.Errorf("%w: %w", ErrNotAcquired, cause)
	default:
		return fmt.Errorf("%w: no answer yet: %w", ErrUnavailable, cause)
	}
}

// pursue asks the store until the turn, which has begun, has the lock or has no
// waiters left. It runs without Locker.mu.
func (t *turn) pursue() {
	l := t.locker
	defer l.running.Done()
	queued := false
	for {
		answer, sent, err := t.ask()
		l.mu.Lock()
		if err == nil && answer.Serial > 0 && len(t.waiters) > 0 {
			t.hold(answer.Serial, sent)
			break
		}
		pause := t.note(answer, err)
		if len(t.waiters) > 0 {
			if !queued {
				queued = true
				l.needListener()
			}
			t.sleep(pause)
		}
		if len(t.waiters) == 0 {
			t.abandon(err != nil || answer.Serial > 0 || t.claim.Wait > 0)
			break
		}
		l.mu.Unlock()
	}
	if queued {
		l.spareListener()
	}
	l.mu.Unlock()
}

var errLateGrant = errors.New("its answer took longer than the TTL")

// ask makes the turn's claim. A lease counts from when the claim was sent,
// since the store's count cannot have begun earlier.
func (t *turn) ask() (answer Answer, sent time.Time, err error) {
	ctx := context.Background()
	err = persist(ctx, func(now time.Time) error {
		sent = now
		answer, err = t.locker.store.Acquire(ctx, t.claim)
		if err == nil && answer.Serial > 0 && time.Since(sent) >= trusted(t.claim.TTL) {
			return errLateGrant
		}
		return err
	})
	return answer, sent, err
}

// note records an answer that gave no lease, refuses the waiters if that is
// final, and otherwise says when to ask again unless woken.
func (t *turn) note(answer Answer, err error) time.Duration {
	refresh := t.claim.Wait / 3
	if t.failure = err; err != nil {
		if t.answered.IsZero() || time.Since(t.answered) > max(t.claim.TTL, t.claim.Wait)+refresh {
			t.failWaiters(err)
		}
		return refresh / 4
	}
	t.answered, t.blocker, t.claim.Ticket = time.Now(), answer.Blocker, answer.Ticket
	if t.claim.Wait == 0 {
		t.failWaiters(t.obstacle(nil))
	}
	if t.blocker.Held { // nobody announces that a lock has run out
		return min(refresh, t.blocker.Remaining+time.Millisecond)
	}
	return refresh
}

// sleep gives up Locker.mu until the turn is nudged or the pause is over.
func (t *turn) sleep(pause time.Duration) {
	if !t.nudged {
		wake := make(chan struct{})
		t.wake = wake
		t.locker.mu.Unlock()
		select {
		case <-wake:
		case <-time.After(pause):
		}
		t.locker.mu.Lock()
	}
	t.nudged, t.wake = false, nil
}

func (t *turn) nudge() {
	t.nudged = true
	if t.wake != nil {
		close(t.wake)
		t.wake = nil
	}
}

// abandon ends a turn that nobody waits for. If it may have left a lock or a
// place in the store, that is removed in the background; failing that, it runs out.
func (t *turn) abandon(leftTraces bool) {
	t.retire()
	if leftTraces {
		t.locker.running.Go(func() { _, _ = t.locker.store.Release(context.Background(), t.claim.Hold) })
	}
}
