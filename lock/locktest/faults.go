package locktest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// lease is a TTL short enough to wait out, and long enough for a loaded machine to renew.
const lease = 1500 * time.Millisecond

// holdReplies returns a fault that runs steps but keeps their replies until resume.
func holdReplies(t *testing.T) (f fault, ran <-chan struct{}, resume func()) {
	steps, gate := make(chan struct{}, 64), make(chan struct{})
	resume = sync.OnceFunc(func() { close(gate) })
	t.Cleanup(resume)
	return func(step func() error) error {
		err := step()
		steps <- struct{}{}
		<-gate
		return err
	}, steps, resume
}

func (s suite) expiredLease(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(lease, "k")
	req.NoRenew = true
	old := a.acquire(t, req)
	ended := old.Context().Done()
	req.TTL = time.Minute
	successor := b.acquire(t, req)
	rig.Receive(t, "the old lease's context to end", ended)
	wantHigherFence(t, old, successor)

	rig.WantError(t, old.Extend(t.Context(), long), lock.ErrNotHeld)
	rig.WantError(t, a.Extend(t.Context(), old.Hold(), long), lock.ErrNotHeld)
	rig.WantError(t, old.Release(), lock.ErrNotHeld)
	if status := a.status(t, req); status.Owner != "b" || status.Remaining > time.Minute {
		t.Fatalf("the status is %+v", status)
	}
	rig.Must(t, successor.Release())
}

func (s suite) timeoutAndOutage(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(long, "k")
	a.acquire(t, req)
	req.MaxWait = 50 * time.Millisecond
	_, err := b.Acquire(t.Context(), req)
	wantHeld(t, err, "k", "a")
	rig.WantError(t, err, lock.ErrNotAcquired, context.DeadlineExceeded)

	b.link.set(down)
	_, err = b.Acquire(t.Context(), rig.Request(long, "free"))
	rig.WantError(t, err, lock.ErrUnavailable)
}

func (s suite) cancelledAcquire(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(long, "k")
	delay, ran, resume := holdReplies(t)
	a.link.set(delay)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-ran
		cancel()
	}()
	_, err := a.Acquire(ctx, req)
	rig.WantError(t, err, lock.ErrNotAcquired, context.Canceled)
	b.wantOwner(t, req, "a")
	resume()
	b.acquire(t, req) // long before the TTL is over
	if n := a.link.renewals.Load(); n > 0 {
		t.Fatalf("the abandoned lock was renewed %d times", n)
	}
}

func (s suite) failedRenewal(t *testing.T) {
	a, req := s.client(t, "a"), rig.Request(lease, "k")
	held := a.acquire(t, req)
	a.link.set(down)
	rig.Eventually(t, "a renewal fails", func() bool { return a.link.renewals.Load() > 0 })
	a.link.heal()
	time.Sleep(2 * lease)
	rig.Must(t, held.Err())
	rig.Must(t, held.Release())
}

func (s suite) longHold(t *testing.T) {
	req := rig.Request(long, "k")
	holder := s.client(t, "holder").acquire(t, req)
	var waiters []<-chan rig.Attempt
	for range 5 {
		waiters = append(waiters, s.client(t, "waiter").enqueue(t, req))
	}
	time.Sleep(4 * time.Second) // longer than any place lasts unless it is refreshed
	for _, waiter := range waiters {
		rig.Must(t, holder.Release())
		next := rig.Granted(t, waiter) // one that overtook it would keep the lock
		wantHigherFence(t, holder, next)
		holder = next
	}
}

func (s suite) deadWaiters(t *testing.T) {
	req := rig.Request(lease, "k")
	doomed := []client{s.client(t, "holder")}
	doomed[0].acquire(t, req)
	for range 5 {
		c := s.client(t, "waiter")
		c.enqueue(t, req)
		doomed = append(doomed, c)
	}
	survivor := s.client(t, "survivor").enqueue(t, req)
	for _, c := range doomed {
		c.link.set(down)
	}
	killed := time.Now()
	rig.Granted(t, survivor)
	if took := time.Since(killed); took > 2*lease {
		t.Fatalf("six dead callers with a TTL of %s held up the next for %s", lease, took)
	}
}

func (s suite) deadHeir(t *testing.T) {
	req := rig.Request(long, "k")
	holder := s.client(t, "holder").acquire(t, req)
	doomed := s.client(t, "doomed")
	doomed.enqueue(t, req)
	survivor := s.client(t, "survivor").enqueue(t, req)
	doomed.link.set(down)
	rig.Must(t, holder.Release())
	wantHigherFence(t, holder, rig.Granted(t, survivor)) // long before the TTL is over
}

func (s suite) cutOffHolder(t *testing.T) {
	a, b, req := s.client(t, "a"), s.client(t, "b"), rig.Request(lease, "k")
	held := a.acquire(t, req)
	work := held.Context()
	rival := b.enqueue(t, req)
	silence, _, _ := holdReplies(t)
	a.link.set(func(func() error) error { return silence(func() error { return errLinkDown }) })
	successor := rig.Granted(t, rival)
	if work.Err() == nil {
		t.Fatal("a rival has the lock, and the first holder's context has not ended")
	}
	rig.WantError(t, context.Cause(work), lock.ErrNotHeld)
	wantHigherFence(t, held, successor)
}

func (s suite) stoppedWaiter(t *testing.T) {
	a, b, c, req := s.client(t, "a"), s.client(t, "b"), s.client(t, "c"), rig.Request(lease, "k")
	first := a.acquire(t, req)
	stopped := b.enqueue(t, req)
	stop, _, resume := holdReplies(t)
	// It stops at the worst moment: granted the lock, and not yet told.
	b.link.set(func(step func() error) error {
		err := step()
		if statuses, _ := a.Status(t.Context(), req.Namespace, "k"); len(statuses) > 0 && statuses[0].Owner == "b" {
			return stop(func() error { return err })
		}
		return err
	})
	rig.Must(t, first.Release())
	rig.Eventually(t, "the waiter is granted the lock", func() bool { return a.status(t, req).Owner == "b" })

	overtaker := c.acquire(t, req)
	b.link.heal()
	resume()
	select {
	case attempt := <-stopped:
		t.Fatalf("the continued waiter returned %+v while another holds the lock", attempt)
	case <-time.After(300 * time.Millisecond):
	}
	rig.Must(t, overtaker.Release())
	wantHigherFence(t, overtaker, rig.Granted(t, stopped))
}

func (s suite) repeatedRelease(t *testing.T) {
	a, req := s.client(t, "a"), rig.Request(long, "k")
	first := a.acquire(t, req)
	a.link.set(loseReply)
	rig.WantError(t, first.Release(), lock.ErrUnavailable)
	a.link.heal()
	second := a.acquire(t, req)
	rig.Must(t, first.Release())
	a.wantOwner(t, req, "a")
	rig.Must(t, second.Release())
}
