package lock_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// watchedStore counts a Locker's claims, and can cut it off or delay its messages.
type watchedStore struct {
	lock.Store
	claims       atomic.Int64
	down         atomic.Bool
	messageDelay time.Duration
}

var errDown = errors.New("the store is down")

func (w *watchedStore) Acquire(ctx context.Context, claim lock.Claim) (lock.Answer, error) {
	if w.down.Load() {
		return lock.Answer{}, errDown
	}
	w.claims.Add(1)
	return w.Store.Acquire(ctx, claim)
}

func (w *watchedStore) Extend(ctx context.Context, hold lock.Hold, ttl time.Duration) (bool, error) {
	if w.down.Load() {
		return false, errDown
	}
	return w.Store.Extend(ctx, hold, ttl)
}

func (w *watchedStore) Listen(ctx context.Context, listener string, wake func(string)) error {
	return w.Store.Listen(ctx, listener, func(message string) {
		time.AfterFunc(w.messageDelay, func() { wake(message) })
	})
}

// handOverScene has a holder, and a waiter whose store is watched.
type handOverScene struct {
	req    lock.Request
	other  *lock.Locker
	holder *lock.Lease
	store  *watchedStore
	waiter <-chan rig.Attempt
}

func newHandOverScene(t *testing.T, req lock.Request, messageDelay time.Duration) handOverScene {
	store := lock.NewMemoryStore()
	s := handOverScene{req: req, other: rig.Locker(t, store, lock.Config{}), store: &watchedStore{Store: store, messageDelay: messageDelay}}
	s.holder = rig.Acquire(t, s.other, req)
	s.waiter = queue(t, rig.Locker(t, s.store, lock.Config{}), req)
	return s
}

func (s handOverScene) handOver(t *testing.T) *lock.Lease {
	t.Helper()
	rig.Must(t, s.holder.Release())
	return rig.Granted(t, s.waiter)
}

func (s handOverScene) wantWholeTTL(t *testing.T) {
	t.Helper()
	if left := rig.Status(t, s.other, s.req).Remaining; left != s.req.TTL {
		t.Fatalf("%s is left of %s", left, s.req.TTL)
	}
}

func TestAWaiterThatIsHandedTheLockDoesNotAskAgainAndSoonRenews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), 0)
		before := s.store.claims.Load()
		lease := s.handOver(t)
		if more := s.store.claims.Load() - before; more != 0 || lease.Fence() <= s.holder.Fence() {
			t.Fatalf("it made %d more claims, and got the fence %d after %d", more, lease.Fence(), s.holder.Fence())
		}
		time.Sleep(10 * time.Millisecond)
		synctest.Wait()
		s.wantWholeTTL(t)
	})
}

func TestALockThatNothingWillRenewHasItsWholeTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req := rig.Request(time.Hour, "k")
		detached := newHandOverScene(t, req, 0)
		detached.handOver(t).Detach()
		detached.wantWholeTTL(t)

		req.NoRenew = true
		fixed := newHandOverScene(t, req, 0)
		fixed.handOver(t)
		fixed.wantWholeTTL(t)
	})
}

func TestDetachSitsOutABriefOutageToGetTheWholeTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), 0)
		lease := s.handOver(t)
		s.store.down.Store(true)
		time.AfterFunc(2*time.Second, func() { s.store.down.Store(false) })
		hold := lease.Detach()
		time.Sleep(time.Minute)
		if status := rig.Status(t, s.other, s.req); !status.Held {
			t.Fatal("a minute after it was detached, a lock of an hour is free")
		}
		_, err := s.other.Release(t.Context(), hold)
		rig.Must(t, err)
	})
}

func TestALeaseThatCannotGetItsWholeTTLIsLostAndNotDetached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), 0)
		lease := s.handOver(t)
		s.store.down.Store(true)
		lease.Detach()
		if err := lease.Err(); !strings.Contains(err.Error(), "ran out") {
			t.Fatalf("the lease ended with %q, want one that ran out", err)
		}
	})
}

func TestALeaseThatWasHandedOverEndsBeforeItsLockLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), 0)
		time.Sleep(290 * time.Millisecond) // just in time to take the lock as it is
		s.store.down.Store(true)
		work := s.handOver(t).Context()
		<-work.Done()
		if status := rig.Status(t, s.other, s.req); status.Remaining < 300*time.Millisecond {
			t.Fatalf("when the lease ended the key was %+v, want a tenth of its 3s left", status)
		}
	})
}

func TestAWaiterWhoseMessageIsLostGetsTheLockAtItsNextRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), time.Hour)
		began := time.Now()
		lease := s.handOver(t)
		if took := time.Since(began); took > time.Second || lease.Fence() <= s.holder.Fence() {
			t.Fatalf("after %s it got the fence %d, which follows %d", took, lease.Fence(), s.holder.Fence())
		}
		s.wantWholeTTL(t)
	})
}

func TestAWaiterThatLeavesBeforeTheNewsFreesTheLockAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req := rig.Request(time.Hour, "k")
		req.MaxWait = 100 * time.Millisecond
		s := newHandOverScene(t, req, time.Hour)
		rig.Must(t, s.holder.Release())
		rig.WantError(t, (<-s.waiter).Err, lock.ErrNotAcquired, context.DeadlineExceeded)
		synctest.Wait()
		if status := rig.Status(t, s.other, req); status.Held {
			t.Fatalf("the key is still %+v", status)
		}
	})
}

func TestLateNewsOfAHandOverGivesNoLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newHandOverScene(t, rig.Request(time.Hour, "k"), 10*time.Second)
		s.store.down.Store(true)
		rig.Must(t, s.holder.Release())
		overtaker := rig.Acquire(t, s.other, s.req) // once the handed lock has lapsed
		s.store.down.Store(false)                   // the waiter takes a new place, and then hears the old news
		time.Sleep(10 * time.Second)
		if len(s.waiter) > 0 {
			t.Fatalf("the waiter returned %+v while another holds the lock", <-s.waiter)
		}
		rig.Must(t, overtaker.Release())
		if fence := rig.Granted(t, s.waiter).Fence(); fence <= overtaker.Fence() {
			t.Fatalf("fence %d follows fence %d", fence, overtaker.Fence())
		}
	})
}
