package lock

import (
	"context"
	"errors"
	"time"
)

// trusted is the part of a TTL that a holder relies on. The last tenth allows
// for clocks that run at different rates, and for work to stop.
func trusted(ttl time.Duration) time.Duration { return ttl - ttl/10 }

// confirm records that the store keeps the lock for ttl from no earlier than sent.
func (t *turn) confirm(sent time.Time, ttl time.Duration) {
	until := sent.Add(trusted(ttl))
	if until.Before(t.validUntil) {
		return
	}
	t.confirmed = sent
	t.validUntil = until
	t.provisional = t.provisional && ttl < t.claim.TTL
	if t.holder == nil && t.claim.TTL >= minPlace { // a new lock, with time to spare
		t.stopTimer()
		t.locker.scheduleSoon(t)
	} else {
		t.schedule()
	}
}

// timerDelay is how long a new lock may go without a timer. Most are released by then.
// So one that was handed over is seldom renewed (benchmark S12), and a busy Locker saves
// about a twentieth of its work, which it needs for twice the peer's rate in benchmark S13.
const timerDelay = 10 * time.Millisecond

func (l *Locker) scheduleSoon(t *turn) {
	l.untimed = append(l.untimed, t)
	if len(l.untimed) > 1 {
		return
	}
	time.AfterFunc(timerDelay, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, t := range l.untimed {
			if t.holder != nil {
				t.schedule()
			}
		}
		l.untimed = nil
	})
}

// schedule sets a holder's timer for its next renewal, or for its end.
func (t *turn) schedule() {
	next := time.Until(t.validUntil)
	if t.renews { // when two thirds of a TTL are left
		next -= trusted(t.claim.TTL) - t.claim.TTL/3
	}
	t.setTimer(next)
}

func (t *turn) setTimer(after time.Duration) {
	if t.timer == nil {
		t.timer = time.AfterFunc(after, t.tick)
	} else {
		t.timer.Reset(after)
	}
}

func (t *turn) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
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

// tick runs on the turn's timer, without Locker.mu. A turn in the queue asks again,
// and a holder renews. That sets the timer again first, so a renewal that hangs holds
// up neither the next attempt nor the end of the lease.
func (t *turn) tick() {
	l := t.locker
	l.mu.Lock()
	if t.phase == queued {
		t.wakeUp()
		l.unlock()
		return
	}
	if !t.checkClock() || !t.renews {
		l.unlock()
		return
	}
	deadline := t.validUntil
	t.setTimer(min(t.claim.TTL/10, time.Second, time.Until(deadline)))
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
