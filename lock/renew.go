package lock

import (
	"context"
	"errors"
	"time"
)

// trusted is the part of a TTL that a holder relies on. The last tenth allows
// for clocks that run at different rates, and for work to stop.
func trusted(ttl time.Duration) time.Duration { return ttl - ttl/10 }

// handOverRenewal is how soon a lock that was handed over is renewed to its whole TTL.
// The holder of a hot key has released it by then.
const handOverRenewal = 10 * time.Millisecond

// confirm records that the store keeps the lock for ttl from no earlier than sent.
func (t *turn) confirm(sent time.Time, ttl time.Duration) {
	until := sent.Add(trusted(ttl))
	if until.Before(t.validUntil) {
		return
	}
	t.confirmed = sent
	t.validUntil = until
	t.provisional = t.provisional && ttl < t.claim.TTL
	t.setTimer(t.untilTick())
}

// confirmHandOver records that the store keeps the lock for as long as the turn's first place.
func (t *turn) confirmHandOver() {
	t.confirmed = t.opened
	t.validUntil = t.opened.Add(trusted(t.claim.Wait))
	t.provisional = true
	t.setTimer(max(t.untilTick(), handOverRenewal))
}

// untilTick returns the time to the turn's next renewal, or to its end.
func (t *turn) untilTick() time.Duration {
	left := time.Until(t.validUntil)
	if !t.renews {
		return left
	}
	return left - (trusted(t.claim.TTL) - t.claim.TTL/3) // when two thirds of a TTL are left in the store
}

func (t *turn) setTimer(after time.Duration) {
	if t.timer == nil {
		t.timer = time.AfterFunc(after, t.tick)
	} else {
		t.timer.Reset(after)
	}
}

// checkClock ends the lease if its time is up, and reports whether the turn
// still holds the lock.
func (t *turn) checkClock() bool {
	if t.holder != nil && time.Until(t.validUntil) <= 0 {
		outcome := Expired
		if t.renews {
			outcome = Lost
		}
		t.giveUp(errExpired, outcome)
	}
	return t.holder != nil
}

// tick runs on the turn's timer, without Locker.mu. It sets the timer again
// before it renews, so a renewal that hangs holds up neither the next attempt
// nor the end of the lease.
func (t *turn) tick() {
	l := t.locker
	l.mu.Lock()
	if !t.checkClock() || !t.renews {
		l.unlock()
		return
	}
	deadline := t.validUntil
	t.timer.Reset(min(t.claim.TTL/10, time.Second, time.Until(deadline)))
	l.running.Add(1)
	defer l.running.Done()
	l.unlock()

	ctx, cancel := context.WithDeadline(l.ctx, deadline)
	defer cancel()
	if err := t.extend(ctx, t.claim.TTL); errors.Is(err, ErrUnavailable) && l.ctx.Err() == nil {
		l.warn("could not renew a lease", t.claim.Hold, err)
	}
}

// extend asks the store for more time and acts on the answer. It runs without Locker.mu.
func (t *turn) extend(ctx context.Context, ttl time.Duration) error {
	l := t.locker
	sent := time.Now()
	err := l.extend(ctx, t.claim.Hold, ttl)

	l.mu.Lock()
	defer l.unlock()
	switch {
	case errors.Is(err, ErrUnavailable):
	case !t.checkClock():
		return errExpired
	case err == nil:
		t.confirm(sent, ttl)
	default:
		t.giveUp(err, Lost)
	}
	return err
}
