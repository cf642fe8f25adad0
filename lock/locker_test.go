package lock_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// inBubble runs a test on a fake clock, with two Lockers on one store.
func inBubble(t *testing.T, config lock.Config, test func(t *testing.T, a, b *lock.Locker)) {
	synctest.Test(t, func(t *testing.T) {
		store := lock.NewMemoryStore()
		test(t, rig.Locker(t, store, config), rig.Locker(t, store, lock.Config{}))
	})
}

// queue starts an Acquire and lets it get as far as it can.
func queue(t *testing.T, locker *lock.Locker, req lock.Request) <-chan rig.Attempt {
	defer synctest.Wait()
	return rig.Begin(t, locker, req)
}

// wantOrder releases the holder and each waiter in turn, which must come in the order given.
func wantOrder(t *testing.T, holder *lock.Lease, waiters ...<-chan rig.Attempt) {
	t.Helper()
	for i, waiter := range waiters {
		rig.Must(t, holder.Release())
		synctest.Wait()
		if len(waiter) == 0 {
			t.Fatalf("waiter %d was not served next", i)
		}
		next := rig.Granted(t, waiter)
		if next.Fence() <= holder.Fence() {
			t.Fatalf("fence %d follows fence %d", next.Fence(), holder.Fence())
		}
		holder = next
	}
}

func TestAtMostSevenCallersOvertakeAWaiter(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, b *lock.Locker) {
		req := rig.Request(time.Minute, "k")
		holder, remote := rig.Acquire(t, a, req), queue(t, b, req)
		var locals []<-chan rig.Attempt
		for range 10 {
			locals = append(locals, queue(t, a, req))
		}
		wantOrder(t, holder, slices.Insert(locals, 7, remote)...)
	})
}

func TestNobodyOvertakesAfterTenMillisecondsOrUnderStrictOrder(t *testing.T) {
	for gap, config := range map[time.Duration]lock.Config{10 * time.Millisecond: {}, 0: {StrictOrder: true}} {
		inBubble(t, config, func(t *testing.T, a, b *lock.Locker) {
			req := rig.Request(time.Minute, "k")
			holder, remote := rig.Acquire(t, a, req), queue(t, b, req)
			time.Sleep(gap)
			wantOrder(t, holder, remote, queue(t, a, req))
		})
	}
}

func TestAnEarlierHoldersTokenNeverWorksOnTheNext(t *testing.T) {
	for _, askedWhileHeld := range []bool{true, false} {
		inBubble(t, lock.Config{}, func(t *testing.T, a, b *lock.Locker) {
			req := rig.Request(time.Minute, "k")
			first, local := rig.Acquire(t, a, req), queue(t, a, req)
			queue(t, b, req)
			if askedWhileHeld {
				first.Token()
			}
			wantOrder(t, first, local) // it keeps its place either way
			_, err := b.Release(t.Context(), first.Hold())
			rig.WantError(t, err, lock.ErrNotHeld)
			rig.WantError(t, first.Extend(t.Context(), time.Hour), lock.ErrNotHeld)
		})
	}
}

func TestTheNextInLineGetsAFreshTTLAfterALongHold(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, _ *lock.Locker) {
		req := rig.Request(9*time.Second, "k")
		first, next := rig.Acquire(t, a, req), queue(t, a, req)
		time.Sleep(2 * time.Second)
		wantOrder(t, first, next)
		if left := rig.Status(t, a, req).Remaining; left != req.TTL {
			t.Fatalf("%s is left of %s", left, req.TTL)
		}
	})
}

func TestWaitersKeepTheirOrderAndTTLThroughAHoldOfTwentyLeases(t *testing.T) {
	inBubble(t, lock.Config{StrictOrder: true}, func(t *testing.T, a, b *lock.Locker) {
		req := rig.Request(200*time.Millisecond, "k")
		holder := rig.Acquire(t, b, req)
		var waiters []<-chan rig.Attempt
		for range 5 {
			waiters = append(waiters, queue(t, a, req))
		}
		time.Sleep(20 * req.TTL)
		wantOrder(t, holder, waiters...)
		if left := rig.Status(t, a, req).Remaining; left != req.TTL {
			t.Fatalf("%s is left of %s", left, req.TTL)
		}
	})
}

func TestWaitersGoOnWhenTheOneTheyJoinedLeaves(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, b *lock.Locker) {
		req := rig.Request(time.Minute, "k")
		impatient := req
		impatient.MaxWait = time.Second
		holder, leaver, stayer := rig.Acquire(t, b, req), queue(t, a, impatient), queue(t, a, req)
		rig.WantError(t, (<-leaver).Err, lock.ErrNotAcquired, context.DeadlineExceeded)
		wantOrder(t, holder, stayer)
	})
}

func TestALeaseOutlivesTheContextOfItsWait(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, _ *lock.Locker) {
		ctx, cancel := context.WithCancel(t.Context())
		lease, err := a.Acquire(ctx, rig.Request(time.Second, "k"))
		rig.Must(t, err)
		cancel()
		time.Sleep(time.Minute)
		rig.Must(t, errors.Join(lease.Context().Err(), lease.Release()))
	})
}

func TestOfManyLeasesTakenAtOnceThoseThatStayAreRenewed(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, _ *lock.Locker) {
		var leases []*lock.Lease
		for range 20 {
			leases = append(leases, rig.Acquire(t, a, rig.Request(10*time.Second, "k")))
		}
		for _, i := range []int{19, 0, 7, 18, 1} {
			rig.Must(t, leases[i].Release())
		}
		rig.Must(t, leases[5].Extend(t.Context(), 20*time.Second))
		time.Sleep(time.Minute)
		for _, lease := range leases { // a second Release repeats the first one's result
			rig.Must(t, lease.Release())
		}
	})
}

func TestExtendMovesTheEndOfALeaseThatDoesNotRenew(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, _ *lock.Locker) {
		began := time.Now()
		lease := rig.Acquire(t, a, lock.Request{Keys: []string{"k"}, TTL: time.Second, NoRenew: true})
		rig.Must(t, lease.Extend(t.Context(), 10*time.Second))
		<-lease.Context().Done()
		if took := time.Since(began); took != 9*time.Second {
			t.Fatalf("the context ended after %s, want nine tenths of 10s", took)
		}
	})
}

func TestDoReportsALossAndReleasesAfterAPanic(t *testing.T) {
	inBubble(t, lock.Config{}, func(t *testing.T, a, b *lock.Locker) {
		req := rig.Request(time.Minute, "k")
		for _, waitsForNews := range []bool{true, false} {
			rig.WantError(t, a.Do(t.Context(), req, func(ctx context.Context, lease *lock.Lease) error {
				_, err := b.Release(ctx, lease.Hold())
				if waitsForNews {
					<-ctx.Done()
				}
				return err
			}), lock.ErrNotHeld)
		}

		defer func() {
			if recover() != "boom" || rig.Status(t, b, req).Held {
				t.Error("the panic was swallowed, or the lock is still held")
			}
		}()
		_ = a.Do(t.Context(), req, func(context.Context, *lock.Lease) error { panic("boom") })
	})
}

func TestObserveHearsOfEachAttemptAndLease(t *testing.T) {
	var mu sync.Mutex
	var got []lock.Event
	observe := func(e lock.Event) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, e)
	}
	inBubble(t, lock.Config{Observe: observe}, func(t *testing.T, a, b *lock.Locker) {
		req := lock.Request{Namespace: "n", Keys: []string{"k"}, TTL: 30 * time.Second, MaxWait: time.Second}
		lease := rig.Acquire(t, a, req)
		_, _ = a.Acquire(t.Context(), req)
		rig.Must(t, lease.Release())
		_, _ = b.Release(t.Context(), rig.Acquire(t, a, req).Hold())
		time.Sleep(time.Minute)
	})
	want := []lock.Event{
		{Outcome: lock.Acquired, Namespace: "n"},
		{Outcome: lock.NotAcquired, Namespace: "n", Duration: time.Second},
		{Outcome: lock.Released, Namespace: "n", Duration: time.Second},
		{Outcome: lock.Acquired, Namespace: "n"},
		{Outcome: lock.Lost, Namespace: "n", Duration: 10 * time.Second},
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestBadInputIsNamedAndNeverReachesTheStore(t *testing.T) {
	locker := rig.Locker(t, struct{ lock.Store }{}, lock.Config{}) // any step panics
	k := []string{"k"}
	for want, req := range map[string]lock.Request{
		"0 keys":              {},
		"101 keys":            {Keys: slices.Repeat(k, 101)},
		"key 2 of 2 is empty": {Keys: []string{"k", ""}},
		"key is 1025 bytes":   {Keys: []string{strings.Repeat("k", 1025)}},
		"key is not UTF-8":    {Keys: []string{"\xff"}},
		"Namespace is not":    {Keys: k, Namespace: "a\x00"},
		"Owner is 257 bytes":  {Keys: k, Owner: strings.Repeat("o", 257)},
		"TTL is 300ns":        {Keys: k, TTL: 300},
		"TTL is -1s":          {Keys: k, TTL: -time.Second},
		"TTL is 25h":          {Keys: k, TTL: 25 * time.Hour},
		"MaxWait is -1s":      {Keys: k, MaxWait: -time.Second},
	} {
		_, err := locker.Acquire(t.Context(), req)
		rig.WantError(t, err, lock.ErrInvalid)
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, want it to say %q", err, want)
		}
	}
	_, err := locker.Status(t.Context(), "")
	rig.WantError(t, err, lock.ErrInvalid)
	_, err = locker.Release(t.Context(), lock.Hold{})
	rig.WantError(t, err, lock.ErrInvalid)
	rig.WantError(t, locker.Extend(t.Context(), lock.Hold{Keys: k}, 0), lock.ErrInvalid)
	_, err = lock.New(lock.NewMemoryStore(), lock.Config{TTL: 10})
	rig.WantError(t, err, lock.ErrInvalid)
}

func TestJoinKeyKeepsDifferentListsApart(t *testing.T) {
	parts := rapid.SliceOfN(rapid.StringMatching(`(:|%|3A|25){0,2}`), 1, 3)
	seen := map[string][]string{}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			list := parts.Draw(t, "parts")
			key := lock.JoinKey(list...)
			if other, ok := seen[key]; ok && !slices.Equal(other, list) {
				t.Fatalf("%q and %q both give %q", other, list, key)
			}
			seen[key] = list
		}
	})
}
