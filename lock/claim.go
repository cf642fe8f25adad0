package lock

import (
	"context"
	"errors"
	"time"
)

// claimUntilDone asks the store until the turn, which is registered, has the lock
// or has no waiters left. It runs without Locker.mu.
func (t *turn) claimUntilDone() {
	l := t.locker
	defer l.running.Done()
	listening := false
	for {
		answer, sent, err := t.ask()
		l.mu.Lock()
		if err == nil && answer.Serial > 0 && len(t.waiters) > 0 {
			t.takeGrant(answer.Serial, sent)
			break
		}
		pause := t.recordRefusal(answer, err)
		if len(t.waiters) > 0 {
			if !listening {
				listening = true
				l.startListening()
			}
			t.sleep(pause)
		}
		if len(t.waiters) == 0 {
			mayBeInStore := err != nil || answer.Serial > 0 || t.claim.Wait > 0
			t.abandon(mayBeInStore)
			break
		}
		if t.takeHandOver() {
			break
		}
		l.mu.Unlock()
	}
	if listening {
		l.stopListening()
	}
	l.mu.Unlock()
}

var errLateGrant = errors.New("its answer took longer than the TTL")

// ask makes the turn's claim, without Locker.mu. A lease counts from when the claim
// was sent, since the store's count cannot have begun earlier.
func (t *turn) ask() (answer Answer, sent time.Time, err error) {
	ctx := context.Background()
	err = retryQuickly(ctx, func() error {
		sent = time.Now()
		answer, err = t.locker.store.Acquire(ctx, t.claim)
		if err == nil && answer.Serial > 0 && time.Since(sent) >= trusted(t.claim.TTL) {
			return errLateGrant
		}
		return err
	})
	return answer, sent, err
}

// takeGrant gives the lock to the first waiter, after the store has granted a claim.
func (t *turn) takeGrant(serial int64, sent time.Time) {
	t.confirm(sent, t.claim.TTL)
	t.serveFirst(serial)
}

// takeHandOver gives the lock to the first waiter if a release has handed it to the
// turn, and reports whether it did. This spares a hot key a round trip at each change
// of owner (benchmark S12).
//
// Such a lock lasts as long as the turn's place would have. Every claim of the turn
// was sent after it opened, so that is at least Wait from then, however late the news
// is. A turn that has used up much of that asks again, and so gets a whole TTL.
func (t *turn) takeHandOver() bool {
	if t.handedSerial == 0 || time.Since(t.opened) >= t.claim.Wait/10 {
		return false
	}
	t.provisional = true
	t.confirm(t.opened, t.claim.Wait)
	t.serveFirst(t.handedSerial)
	return true
}

// recordRefusal keeps an answer that gave no lease, refuses the waiters if it is
// final, and returns when to ask again unless woken.
func (t *turn) recordRefusal(answer Answer, err error) time.Duration {
	refresh := t.claim.Wait / 3
	failedBefore := t.failure != nil
	t.failure = err
	if err != nil {
		// One failure may only mean that this process was paused.
		longOutage := failedBefore && time.Since(t.answered) > max(t.claim.TTL, t.claim.Wait)+refresh
		if t.answered.IsZero() || longOutage {
			t.failWaiters(err)
		}
		return refresh / 4
	}
	t.answered = time.Now()
	t.blocker = answer.Blocker
	t.claim.Ticket = answer.Ticket
	if t.claim.Wait == 0 {
		t.failWaiters(t.whyNotAcquired(nil))
	}
	if t.blocker.Held { // nobody announces that a lock has run out
		return min(refresh, t.blocker.Remaining+time.Millisecond)
	}
	return refresh
}

// sleep gives up Locker.mu until the turn is woken or the pause is over.
func (t *turn) sleep(pause time.Duration) {
	if !t.woken {
		wake := make(chan struct{})
		t.wake = wake
		t.locker.mu.Unlock()
		select {
		case <-wake:
		case <-time.After(pause):
		}
		t.locker.mu.Lock()
	}
	t.woken = false
	t.wake = nil
}

// wakeUp ends the turn's sleep, or its next one.
func (t *turn) wakeUp() {
	t.woken = true
	if t.wake != nil {
		close(t.wake)
		t.wake = nil
	}
}

// abandon ends a turn that nobody waits for. A lock or a place that it may have in
// the store is removed in the background; failing that, it runs out.
func (t *turn) abandon(mayBeInStore bool) {
	t.unregister()
	if mayBeInStore {
		t.locker.running.Go(func() { _, _ = t.locker.store.Release(context.Background(), t.claim.Hold) })
	}
}
