package locktest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// resource notices two holders at once, and a fence that does not rise.
type resource struct {
	users, fence atomic.Int64
}

func (r *resource) use(lease *lock.Lease) error {
	defer r.users.Add(-1)
	if r.users.Add(1) != 1 {
		return errors.New("two leases hold one key")
	}
	time.Sleep(20 * time.Microsecond)
	if last := r.fence.Swap(lease.Fence()); last >= lease.Fence() {
		return fmt.Errorf("fence %d follows fence %d", lease.Fence(), last)
	}
	return nil
}

// crowd runs workers on four clients, each taking the keys that it is given, again and again.
func (s suite) crowd(t *testing.T, workers, rounds int, keysOf func(worker int) []string) {
	base := rig.Request(long)
	clients := []client{s.client(t, "a"), s.client(t, "b"), s.client(t, "c"), s.client(t, "d")}
	resources := map[string]*resource{"x": {}, "y": {}, "z": {}}
	var group errgroup.Group
	for worker := range workers {
		req := base
		req.Keys = keysOf(worker)
		group.Go(func() (err error) {
			for round := 0; round < rounds && err == nil; round++ {
				err = clients[worker%len(clients)].Do(t.Context(), req, func(_ context.Context, lease *lock.Lease) (err error) {
					if round%7 == 6 {
						lease.Token() // so that the lock cannot be passed on as it stands
					}
					for _, key := range req.Keys {
						err = errors.Join(err, resources[key].use(lease))
					}
					return err
				})
			}
			return err
		})
	}
	rig.Must(t, group.Wait())
}

func (s suite) oppositeOrders(t *testing.T) {
	orders := [][]string{{"x", "y"}, {"y", "x"}, {"y", "z"}, {"z", "x"}, {"z", "y", "x"}, {"y"}}
	s.crowd(t, len(orders), 15, func(worker int) []string { return orders[worker] })
}

func (s suite) hotKey(t *testing.T) {
	s.crowd(t, 16, 15, func(int) []string { return []string{"x"} })
}

func (s suite) releaseDuringRenewals(t *testing.T) {
	const workers, rounds = 20, 100
	a, b := s.client(t, "a"), s.client(t, "b")
	var group errgroup.Group
	for worker := range workers {
		req := rig.Request(long, "k")
		random := rand.New(rand.NewPCG(1, uint64(worker))) //nolint:gosec // seeded on purpose
		group.Go(func() error {
			for round := range rounds {
				// Each round's acquire is also the rival of the round before.
				lease, err := []client{a, b}[round%2].TryAcquire(t.Context(), req)
				if err != nil {
					return err
				}
				group.Go(func() error {
					for lease.Extend(t.Context(), long) == nil {
						runtime.Gosched() // a store in memory never blocks, and the release would wait for preemption
					}
					return nil
				})
				time.Sleep(time.Duration(random.IntN(300)) * time.Microsecond)
				if err := lease.Release(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	rig.Must(t, group.Wait())
}

func (s suite) releasesAtOnce(t *testing.T) {
	a, req := s.client(t, "a"), rig.Request(long, "k")
	for range 20 {
		hold := a.acquire(t, req).Detach()
		var freed atomic.Int64
		var releases sync.WaitGroup
		for i := range 32 {
			hold := hold
			if i%8 != 4 { // other traffic, for a store that sends steps together
				hold.Keys = []string{"other"}
			}
			releases.Go(func() {
				n, _ := a.Release(t.Context(), hold) // all but one are told that it is not held
				freed.Add(int64(n))
			})
		}
		releases.Wait()
		if freed.Load() != 1 {
			t.Fatalf("one key was freed %d times", freed.Load())
		}
	}
}
