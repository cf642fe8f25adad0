package stresstest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// StoreTimeout is the timeout that the stores of these tests must have.
const StoreTimeout = 2 * time.Second

// Server is a real store behind a TCP address.
type Server struct {
	Addr string
	// Connect returns a store with connections of its own to addr, which is
	// Addr or a relay to it.
	Connect func(t *testing.T, addr string) lock.Store
}

func (s Server) direct(t *testing.T) *lock.Locker {
	return rig.Locker(t, s.Connect(t, s.Addr), lock.Config{Owner: "direct"})
}

// relayed returns a Locker that has connected, and the relay that it depends on.
func (s Server) relayed(t *testing.T) (*lock.Locker, *relay.Relay) {
	r := relay.New(t, s.Addr)
	locker := rig.Locker(t, s.Connect(t, r.Addr()), lock.Config{Owner: "relayed"})
	t.Cleanup(r.Heal)
	rig.Must(t, rig.Acquire(t, locker, rig.Request(time.Minute, "warm")).Release())
	return locker, r
}

// Network tests what becomes of locks when traffic is delayed, lost or refused.
func Network(t *testing.T, s Server) {
	rig.Together(t, map[string]func(*testing.T){
		"a long silence ends the lease before a rival acquires": s.longSilence,
		"a lease survives a short silence":                      s.shortSilence,
		"a store that refuses or is silent is unavailable":      s.outage,
		"a waiter sits out a short outage":                      s.waiterOutage,
		"cancelling during a delayed reply frees the key":       s.delayedGrant,
		"a release whose reply was lost spares the next lease":  s.lostRelease,
		"connections that stall for good are replaced":          s.stalledConnections,
	})
}

func (s Server) longSilence(t *testing.T) {
	holder, r := s.relayed(t)
	req := rig.Request(time.Second, "k")
	rival := s.direct(t)
	work := rig.Acquire(t, holder, req).Context()
	r.Swallow(relay.Both)
	rig.Acquire(t, rival, req)
	if work.Err() == nil {
		t.Fatal("a rival has the lock, and the first holder's context has not ended")
	}
}

func (s Server) shortSilence(t *testing.T) {
	holder, r := s.relayed(t)
	req := rig.Request(2*time.Second, "k")
	lease := rig.Acquire(t, holder, req)
	time.Sleep(req.TTL/3 - 100*time.Millisecond) // so that the first renewal is swallowed
	r.Swallow(relay.Both)
	time.Sleep(200 * time.Millisecond)
	r.Heal()
	time.Sleep(req.TTL)
	rig.Must(t, lease.Err())
	rig.Must(t, lease.Release())
}

func (s Server) outage(t *testing.T) {
	locker, r := s.relayed(t)
	r.Swallow(relay.Both)
	_, err := locker.Acquire(context.Background(), rig.Request(time.Minute, "k"))
	rig.WantError(t, err, lock.ErrUnavailable)
	r.Refuse()
	_, err = locker.Acquire(t.Context(), rig.Request(time.Minute, "k"))
	rig.WantError(t, err, lock.ErrUnavailable)
	_, err = locker.Status(t.Context(), "", "k")
	rig.WantError(t, err, lock.ErrUnavailable)
	r.Heal()
	rig.Acquire(t, locker, rig.Request(time.Minute, "k"))
}

func (s Server) waiterOutage(t *testing.T) {
	locker, r := s.relayed(t)
	other, req := s.direct(t), rig.Request(time.Minute, "k")
	holder := rig.Acquire(t, other, req)
	// A free key that is promised shows that the waiter has its place.
	both, probe := req, req
	both.Keys, probe.Keys = []string{"k", "probe"}, []string{"probe"}
	waiter := rig.Begin(t, locker, both)
	rig.Eventually(t, "the waiter is in the queue", func() bool {
		return other.TryDo(t.Context(), probe, func(context.Context, *lock.Lease) error { return nil }) != nil
	})
	time.Sleep(300 * time.Millisecond) // for the reply to reach it
	r.Refuse()
	rig.Must(t, holder.Release())
	time.Sleep(1500 * time.Millisecond)
	r.Heal()
	rig.Granted(t, waiter)
}

func (s Server) delayedGrant(t *testing.T) {
	locker, r := s.relayed(t)
	rival, req := s.direct(t), rig.Request(5*time.Second, "k")
	rig.Status(t, rival, req)
	r.Stall(relay.ToClient)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() {
		_, err := locker.Acquire(ctx, req)
		result <- err
	}()
	// The store may be checking its connection first, and then nothing is granted yet.
	for began := time.Now(); !rig.Status(t, rival, req).Held && time.Since(began) < StoreTimeout/4; {
		time.Sleep(5 * time.Millisecond)
	}
	cancel()
	rig.WantError(t, rig.Receive(t, "the cancelled call", result), lock.ErrNotAcquired, context.Canceled)
	r.Heal()
	rig.Acquire(t, rival, req) // a renewer that was left would keep it for good
}

func (s Server) lostRelease(t *testing.T) {
	locker, r := s.relayed(t)
	observer, req := s.direct(t), rig.Request(time.Minute, "k")
	first := rig.Acquire(t, locker, req)
	r.Swallow(relay.ToClient)
	rig.WantError(t, first.Release(), lock.ErrUnavailable)
	r.Heal()
	if rig.Status(t, observer, req).Held { // the request itself did not get through
		rig.Must(t, first.Release())
	}
	second := rig.Acquire(t, locker, req)
	rig.Must(t, first.Release())
	if !rig.Status(t, observer, req).Held {
		t.Fatal("the repeated release freed the second lock")
	}
	rig.Must(t, second.Release())
}

// The open connections stall, as behind a proxy that has lost them, and new ones work.
func (s Server) stalledConnections(t *testing.T) {
	r := relay.New(t, s.Addr)
	store := &listenCounter{Store: s.Connect(t, r.Addr())}
	locker := rig.Locker(t, store, lock.Config{})
	t.Cleanup(r.Heal)
	busy := rig.Request(time.Minute, "k")
	busy.MaxWait = 0
	holder := rig.Acquire(t, s.direct(t), busy)
	waiter := rig.Begin(t, locker, busy)
	own := rig.Acquire(t, locker, rig.Request(time.Minute, "k"))
	rig.Must(t, own.Extend(t.Context(), time.Minute))
	rig.Eventually(t, "the waiter listens", func() bool { return store.subscriptions.Load() > 0 })

	r.StallOpen()
	rig.Eventually(t, "a lease is renewed again", func() bool { return own.Extend(t.Context(), time.Minute) == nil })
	rig.Eventually(t, "the waiter listens again", func() bool { return store.subscriptions.Load() > 1 })
	rig.Must(t, holder.Release())
	rig.Granted(t, waiter)
}

// listenCounter counts the times that a store has begun to listen.
type listenCounter struct {
	lock.Store
	subscriptions atomic.Int64
}

func (c *listenCounter) Listen(ctx context.Context, listener string, wake func(string)) error {
	return c.Store.Listen(ctx, listener, func(message string) {
		if message == "" {
			c.subscriptions.Add(1)
		}
		wake(message)
	})
}

// Restart tests that after restart, which may lose every lock, a name is
// granted with a higher fence and renewed like any other.
func Restart(t *testing.T, store lock.Store, restart func()) {
	locker, req := rig.Locker(t, store, lock.Config{}), rig.Request(1500*time.Millisecond, "k")
	before := rig.Acquire(t, locker, req)
	restart()
	_ = before.Release() // the lock may or may not have survived

	var after *lock.Lease
	rig.Eventually(t, "the store is back", func() bool {
		after, _ = locker.Acquire(t.Context(), req)
		return after != nil
	})
	if after.Fence() <= before.Fence() {
		t.Fatalf("fence %d follows fence %d", after.Fence(), before.Fence())
	}
	time.Sleep(req.TTL + req.TTL/2)
	rig.Must(t, after.Release())
}
