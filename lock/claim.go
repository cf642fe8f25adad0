package lock

import (
	"context"
	"errors"
	"time"
)

// phase is how far a turn has come in getting its lock. A turn has a goroutine only
// while it is asking. In the queue it waits for a message or for its timer.
type phase uint8

const (
	asking phase = iota // a claim is under way
	queued              // it has been refused, and will ask again
	done                // it has the lock, or has given up
)

// ask makes the turn's claim and acts on the answer. It runs without Locker.mu.
func (t *turn) ask() {
	answer, sent, err := t.sendClaim()
	t.locker.mu.Lock()
	defer t.locker.mu.Unlock()
	if err == nil && answer.Serial > 0 && len(t.waiters) > 0 {
		t.takeLock(answer.Serial, sent, t.claim.TTL)
		return
	}
	t.mayBeInStore = err != nil || answer.Serial > 0 || t.claim.Wait > 0
	pause := t.recordRefusal(answer, err)
	t.phase = queued
	if len(t.waiters) > 0 && !t.listening {
		t.listening = true
		t.locker.startListening()
	}
	if t.woken || len(t.waiters) == 0 {
		t.wakeUp()
		return
	}
	t.setTimer(pause)
}

var errLateGrant = errors.New("its answer took longer than the TTL")

// sendClaim runs without Locker.mu. A lease counts from when the claim was sent,
// since the store's count cannot have begun earlier.
func (t *turn) sendClaim() (answer Answer, sent time.Time, err error) {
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

// wakeUp makes a turn in the queue take its next step. One that is asking takes it
// once it has its answer.
func (t *turn) wakeUp() {
	switch {
	case t.phase != queued:
		t.woken = true
	case len(t.waiters) == 0:
		t.abandon()
	case t.canTakeHandOver():
		t.provisional = true
		t.takeLock(t.handedSerial, t.opened, t.claim.Wait)
	default:
		t.phase = asking
		t.woken = false
		t.stopTimer()
		t.askInBackground()
	}
}

// canTakeHandOver reports whether a release has handed the turn a lock that it can use
// without asking. This spares a hot key a round trip at each change of owner (benchmark S12).
//
// Such a lock lasts as long as the turn's place would have. Every claim of the turn
// was sent after it opened, so that is at least Wait from then, however late the news
// is. A turn that has used up much of that asks again, and so gets a whole TTL.
func (t *turn) canTakeHandOver() bool {
	return t.handedSerial > 0 && time.Since(t.opened) < t.claim.Wait/10
}

// takeLock gives the first waiter a lock that the store keeps for ttl from no earlier than since.
func (t *turn) takeLock(serial int64, since time.Time, ttl time.Duration) {
	t.stopWaiting()
	t.confirm(since, ttl)
	t.answered = since
	t.nextFence = serial * maxShare // a fence for each caller that may share the turn
	t.serveNext()
}

// abandon ends a turn that nobody waits for. A lock or a place that it may have in
// the store is removed in the background; failing that, it runs out.
func (t *turn) abandon() {
	if t.mayBeInStore {
		t.locker.running.Go(func() { _, _ = t.locker.store.Release(context.Background(), t.claim.Hold) })
	}
	t.stopTimer()
	t.unregister()
	t.stopWaiting()
}

func (t *turn) stopWaiting() {
	t.phase = done
	if t.listening {
		t.locker.stopListening()
	}
	t.locker.running.Done()
}
