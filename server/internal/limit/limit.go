// Package limit decides which requests run now, which wait and which are refused.
// Only package server imports it.
package limit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"
)

// A Gate lets a number of callers in at once, and queues further ones in order.
type Gate struct {
	inside   chan struct{}
	waiting  atomic.Int64
	maxQueue int64
}

// NewGate returns a gate for size callers, with room for queue more to wait.
func NewGate(size, queue int) *Gate {
	return &Gate{inside: make(chan struct{}, size), maxQueue: int64(queue)}
}

// Enter reports whether the caller got in before the deadline. If so it must Leave.
func (g *Gate) Enter(ctx context.Context, deadline time.Time) bool {
	select {
	case g.inside <- struct{}{}:
		return true
	default:
	}
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.maxQueue {
		return false
	}
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	select {
	case g.inside <- struct{}{}:
		return true
	case <-timer.C:
	case <-ctx.Done():
	}
	return false
}

// Leave makes room for the next caller.
func (g *Gate) Leave() { <-g.inside }

// Inside is the number of callers that have entered and not left.
func (g *Gate) Inside() int { return len(g.inside) }

// remembered bounds a Table. Those that it forgets are the least active.
const remembered = 100_000

// A Table keeps a value for each of any number of keys, in bounded memory.
type Table[K comparable, V any] struct {
	values *otter.Cache[K, V]
	create func() V
}

// NewTable returns a table that calls create for a key that it does not know.
func NewTable[K comparable, V any](create func() V) Table[K, V] {
	// Upkeep runs on the caller's goroutine, so there is nothing to close.
	values := otter.Must(&otter.Options[K, V]{MaximumSize: remembered, Executor: func(fn func()) { fn() }})
	return Table[K, V]{values: values, create: create}
}

// Get returns the key's value.
func (t Table[K, V]) Get(key K) V {
	value, ok := t.values.GetIfPresent(key)
	if !ok {
		value, _ = t.values.SetIfAbsent(key, t.create())
	}
	return value
}

// NewRates returns a table of limiters that each allow perSecond events a
// second, and as many at once.
func NewRates[K comparable](perSecond int) Table[K, *rate.Limiter] {
	return NewTable[K](func() *rate.Limiter { return rate.NewLimiter(rate.Limit(perSecond), perSecond) })
}
