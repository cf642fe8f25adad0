package stresstest

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/internal/rig"
)

// Names takes n distinct names for a second each, releasing half and leaving
// half to run out. The heap and the goroutines must return to where they
// began, so no other test may run meanwhile.
func Names(t *testing.T, store lock.Store, n int) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 4096 // fine enough for goroutineRecords
	locker := rig.Locker(t, store, lock.Config{TTL: time.Second})
	take := func(from, to int) {
		const workers = 32
		var group errgroup.Group
		for worker := range workers {
			group.Go(func() error {
				for i := from + worker; i < to; i += workers {
					req := lock.Request{Namespace: "n" + strconv.Itoa(i/1000), Keys: []string{strconv.Itoa(i)}, NoRenew: i/workers%2 == 0}
					lease, err := locker.Acquire(t.Context(), req)
					if errors.Is(err, lock.ErrUnavailable) { // a stalled machine can outlast the TTL once
						lease, err = locker.Acquire(t.Context(), req)
					}
					if err != nil {
						return err
					}
					if !req.NoRenew {
						_ = lease.Release() // a loaded machine may have let it run out
					}
				}
				return nil
			})
		}
		rig.Must(t, group.Wait())
	}
	take(n, n+200) // opens the connections
	heap, goroutines := usage()
	take(0, n)

	// The runtime keeps the room that it made for timers. A name that we kept
	// would cost 150 bytes or more.
	allowance := uint64(n)*50 + 200<<10 //nolint:gosec // n is positive
	rig.Eventually(t, "the heap and the goroutines are back where they began", func() bool {
		time.Sleep(100 * time.Millisecond)
		heapNow, goroutinesNow := usage()
		return heapNow <= heap+allowance && goroutinesNow <= goroutines+8
	})
}

func usage() (heap uint64, goroutines int) {
	runtime.GC()
	runtime.GC() // empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc - min(stats.HeapAlloc, goroutineRecords()), runtime.NumGoroutine()
}

// goroutineRecords estimates the bytes of the runtime's records of goroutines.
// It keeps as many as ever existed at once, which on a busy machine is one for
// each of the leases that run out while the process waits for a processor.
func goroutineRecords() (bytes uint64) {
	n, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, n+1000) // room for those made meanwhile
	n, _ = runtime.MemProfile(records, false)
	for _, record := range records[:n] {
		if slices.ContainsFunc(record.Stack(), makesGoroutine) {
			size := float64(record.InUseBytes() / record.InUseObjects())
			sampled := 1 - math.Exp(-size/float64(runtime.MemProfileRate))
			bytes += uint64(float64(record.InUseBytes()) / sampled)
		}
	}
	return bytes
}

func makesGoroutine(pc uintptr) bool { return runtime.FuncForPC(pc).Name() == "runtime.newproc1" }
