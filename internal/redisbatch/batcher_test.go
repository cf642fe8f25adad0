package redisbatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const timeout = time.Second

// crowd sends that many steps of one weight at once, to a server that takes so
// long over each script and then gives err. It returns the scripts' sizes, and
// how many steps got err.
func crowd(t *testing.T, steps, weight int, roundTrip time.Duration, err error) (sizes []int, failed int) {
	var mu sync.Mutex
	b := New(timeout, func(_ context.Context, _ string, steps []*int) error {
		time.Sleep(roundTrip)
		mu.Lock()
		defer mu.Unlock()
		sizes = append(sizes, len(steps))
		for _, sends := range steps {
			*sends++
		}
		return err
	})
	_, _ = b.Do("", 0, 1) // shows the distance
	sizes = nil

	var callers sync.WaitGroup
	for range steps {
		callers.Go(func() {
			sends, got := b.Do("", 0, weight)
			mu.Lock()
			defer mu.Unlock()
			if sends > 1 || (sends == 0 && got == nil) {
				t.Errorf("a step was sent %d times, and gave %v", sends, got)
			}
			if got != nil {
				failed++
			}
		})
	}
	callers.Wait()
	synctest.Wait()
	if len(b.lanes) > 0 {
		t.Error("an idle lane is remembered")
	}
	return sizes, failed
}

func TestANearServerGetsLargeBatchesUpToTheirWeight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if sizes, _ := crowd(t, 102, maxWeight/64, spacing/2, nil); !slices.Equal(slices.Sorted(slices.Values(sizes)), []int{1, 1, 36, 64}) {
			t.Errorf("the scripts had %v steps", sizes)
		}
	})
}

func TestAFarServerGetsManyScriptsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		crowd(t, maxInFlight, 1, 20*time.Millisecond, nil)
		if took := time.Since(began); took != 2*20*time.Millisecond {
			t.Errorf("one step and then a crowd took %s, want two round trips", took)
		}
	})
}

// With two scripts under way and no more, a step takes over 1.4 round trips here.
func TestAFarServerAddsLittleWait(t *testing.T) {
	const steps, roundTrip, meanGap = 3000, 2 * time.Millisecond, 50 * time.Microsecond
	synctest.Test(t, func(t *testing.T) {
		b := New(timeout, func(context.Context, string, []*int) error {
			time.Sleep(roundTrip)
			return nil
		})
		random := rand.New(rand.NewPCG(1, 2))
		var total atomic.Int64
		var callers sync.WaitGroup
		for range steps {
			time.Sleep(time.Duration(random.ExpFloat64() * float64(meanGap)))
			callers.Go(func() {
				began := time.Now()
				_, _ = b.Do("", 0, 1)
				total.Add(int64(time.Since(began)))
			})
		}
		callers.Wait()
		if trips := float64(total.Load()) / steps / float64(roundTrip); trips > 1.15 {
			t.Errorf("a step took %.2f round trips on average, want about 1.1", trips)
		}
	})
}

func TestOnlyASlowFailureFailsTheWaiting(t *testing.T) {
	const steps = 100
	for roundTrip, wantScripts := range map[time.Duration]int{time.Millisecond: steps, timeout / 2: maxInFlight} {
		synctest.Test(t, func(t *testing.T) {
			if sizes, failed := crowd(t, steps, maxWeight, roundTrip, errors.New("down")); len(sizes) != wantScripts || failed != steps {
				t.Errorf("failures after %s: %d scripts and %d failed steps, want %d and %d", roundTrip, len(sizes), failed, wantScripts, steps)
			}
		})
	}
}
