package limit

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGateQueuesInOrderAndRefusesPastItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, deadline := NewGate(1, 2), time.Now().Add(time.Minute)
		if !gate.Enter(t.Context(), deadline) {
			t.Fatal("an empty gate refused")
		}
		entered := make(chan int, 2)
		for i := range 2 {
			go func() {
				if gate.Enter(t.Context(), deadline) {
					entered <- i
				}
			}()
			synctest.Wait()
		}
		began := time.Now()
		if gate.Enter(t.Context(), deadline) || time.Since(began) > 0 {
			t.Fatal("a full queue must refuse at once")
		}
		for want := range 2 {
			gate.Leave()
			if got := <-entered; got != want {
				t.Fatalf("waiter %d came before %d", got, want)
			}
		}

		gone, cancel := context.WithCancel(t.Context())
		cancel()
		if gate.Enter(gone, deadline) || time.Since(began) > 0 {
			t.Error("a caller that has gone must not wait")
		}
		if gate.Enter(t.Context(), deadline) || !time.Now().Equal(deadline) || gate.Inside() != 1 {
			t.Error("a wait must end at its deadline, outside")
		}
	})
}

func TestATableStaysBoundedAndKeepsWhatIsBusy(t *testing.T) {
	table := NewTable[int](func() *int { return new(int) })
	const keys = remembered * 11 / 10
	for key := range keys {
		*table.Get(-1)++
		table.Get(key)
	}
	table.values.CleanUp()
	if size, count := table.values.EstimatedSize(), *table.Get(-1); size > remembered || count != keys {
		t.Errorf("it has %d keys, and the busy one has counted %d", size, count)
	}
}

func TestPatienceLastsAtTheLeastRateAndNotBelow(t *testing.T) {
	for rate, want := range map[int]bool{MinRate + 1: true, MinRate / 2: false} {
		patience, now := Patience{Max: 30 * time.Second}, time.Now()
		patience.Spend(0, 1<<30) // a fast start buys nothing
		for range 200 << 20 / rate {
			patience.Spend(time.Second, rate)
		}
		if lasts := patience.Deadline(now, 0).After(now); lasts != want {
			t.Errorf("200 MiB at %d bytes a second: lasts is %v", rate, lasts)
		}
	}
}
