package main

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Medians runs each side once a round and returns each side's median. The side
// that goes first changes every round, so that none gains from a drift in load.
func (b *B) Medians(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for round := range rounds {
		for i := range sides {
			side := (round + i) % len(sides)
			runtime.GC()
			samples[side] = append(samples[side], sides[side]())
		}
	}
	medians := make([]float64, len(sides))
	for i, s := range samples {
		medians[i] = quantile(s, 0.5)
	}
	return medians
}

// quantile sorts values and returns the one that a share q of them lie below.
func quantile[T ~int64 | ~float64](values []T, q float64) T {
	slices.Sort(values)
	return values[min(int(q*float64(len(values))), len(values)-1)]
}

// Rate has several callers repeat op for about d, and returns the calls a
// second. Each call gets its caller's number, from 0, and that caller's count
// of calls so far. An error ends the row.
func (b *B) Rate(callers int, d time.Duration, op func(caller, n int) error) float64 {
	var (
		stop  atomic.Bool
		calls atomic.Int64
		group errgroup.Group
	)
	start := time.Now()
	defer time.AfterFunc(d, func() { stop.Store(true) }).Stop()
	for caller := range callers {
		group.Go(func() (err error) {
			defer stop.Store(true)
			n := 0
			for ; err == nil && (n == 0 || !stop.Load()); n++ {
				err = op(caller, n)
			}
			calls.Add(int64(n))
			return err
		})
	}
	b.Must(group.Wait())
	return float64(calls.Load()) / time.Since(start).Seconds()
}

// Seconds returns how long one call of op takes. An error ends the row.
func (b *B) Seconds(op func() error) float64 {
	start := time.Now()
	b.Must(op())
	return time.Since(start).Seconds()
}
