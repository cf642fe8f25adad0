// Package locktest is the contract of a [lock.Store], as tests.
//
//	func TestStore(t *testing.T) {
//		server := startServer(t)
//		locktest.Run(t, func(t *testing.T) lock.Store { return connect(t, server) })
//	}
package locktest

import (
	"testing"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// Run tests a store, which takes about ten seconds. Every store that connect
// returns must see the same locks; it may be the same store each time. The
// tests use random namespaces, and call connect concurrently.
func Run(t *testing.T, connect func(t *testing.T) lock.Store) {
	s := suite{connect}
	rig.Together(t, map[string]func(*testing.T){
		"a held key refuses others and says who has it":        s.conflict,
		"names are compared exactly":                           s.names,
		"several keys are taken all or none":                   s.allOrNone,
		"a token works from another process":                   s.byToken,
		"a foreign token touches nothing":                      s.foreignToken,
		"a claim can be repeated":                              s.repeatedClaim,
		"places are ordered by ticket":                         s.tickets,
		"a place lasts as its last claim says":                 s.refreshedPlace,
		"a release wakes the first waiter":                     s.wakeUp,
		"a lock handed to a dead waiter lapses with its place": s.deadHeir,
		"an expired lease cannot touch its successor":          s.expiredLease,
		"a waiter gets its whole TTL":                          s.wholeTTL,
		"a timeout and an outage are different errors":         s.timeoutAndOutage,
		"a cancelled acquire leaves nothing":                   s.cancelledAcquire,
		"a lease outlives a failed renewal":                    s.failedRenewal,
		"waiters keep their order through a long hold":         s.longHold,
		"dead waiters lapse together":                          s.deadWaiters,
		"a holder that is cut off stops first":                 s.cutOffHolder,
		"a stopped waiter does not hold beside another":        s.stoppedWaiter,
		"a repeated release spares the next lease":             s.repeatedRelease,
		"Close releases leases and fails waiters":              s.close,
	})
	// These keep the processors busy, which would upset the timing above.
	t.Run("opposite orders of keys do not deadlock", s.oppositeOrders)
	t.Run("a hot key has one holder and rising fences", s.hotKey)
	t.Run("a release never loses to a renewal", s.releaseDuringRenewals)
	t.Run("of many releases one frees the key", s.releasesAtOnce)
}

type suite struct {
	connect func(*testing.T) lock.Store
}

// client stands for one process.
type client struct {
	*lock.Locker
	link *link
}

func (s suite) client(t *testing.T, owner string) client {
	t.Helper()
	link := &link{Store: s.connect(t), queued: make(chan struct{}, 1)}
	return client{rig.Locker(t, link, lock.Config{Owner: owner}), link}
}

func (c client) acquire(t *testing.T, req lock.Request) *lock.Lease {
	t.Helper()
	return rig.Acquire(t, c.Locker, req)
}

func (c client) status(t *testing.T, req lock.Request) lock.Status {
	t.Helper()
	return rig.Status(t, c.Locker, req)
}

// enqueue starts an Acquire, and returns once it has a place in the store's queue.
func (c client) enqueue(t *testing.T, req lock.Request) <-chan rig.Attempt {
	t.Helper()
	attempt := rig.Begin(t, c.Locker, req)
	rig.Receive(t, "a place in the queue", c.link.queued)
	return attempt
}

func (c client) wantOwner(t *testing.T, req lock.Request, owner string) {
	t.Helper()
	if status := c.status(t, req); status.Owner != owner || status.Held != (owner != "") {
		t.Fatalf("the status is %+v, want the owner %q", status, owner)
	}
}

func wantHigherFence(t *testing.T, earlier, later *lock.Lease) {
	t.Helper()
	if later.Fence() <= earlier.Fence() {
		t.Fatalf("fence %d follows fence %d", later.Fence(), earlier.Fence())
	}
}
