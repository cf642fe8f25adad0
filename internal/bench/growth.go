package main

import "fmt"

// The G rows time what has no peer, on a small and a large input, to show that
// it grows no faster than its job.

// step is one timed call. Its job grows by the factor work from small to large.
type step struct {
	name string
	work float64
	ms   float64
}

// growth allows thrice the growth of the job, since large inputs leave the CPU's caches.
func (b *B) growth(input string, small, large []step) {
	for i, s := range large {
		b.Within(fmt.Sprintf("ms to %s, %s", s.name, input), s.ms, small[i].ms, 3*s.work)
	}
}

func (b *B) once(name string, work float64, op func() error) step {
	return step{name, work, 1e3 * b.Seconds(op)}
}

// warm is once for a call that can be repeated.
func (b *B) warm(name string, work float64, op func() error) step {
	b.Must(op())
	return step{name, work, b.Medians(5, func() float64 { return b.microsEach(5, func(int) error { return op() }) / 1e3 })[0]}
}
