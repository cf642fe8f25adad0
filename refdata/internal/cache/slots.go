package cache

import (
	"context"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/memo"
	"github.com/acuan/acuan/refdata/internal/refuse"
)

// slots is a bounded cache of layers, each of which can be marked stale.
type slots[V any] struct {
	bounded *otter.Cache[layer.Key, *slot[V]]

	// A look-up in bounded costs as much as the rest of an answer, so slots in
	// use are also found by hash. Such a slot may have been evicted, and would
	// miss its mark: it counts only if bounded has had it since the last marking.
	shortcuts [2048]atomic.Pointer[slot[V]]
	markings  atomic.Int64
}

// slot holds the last value read for one key. It enters the cache before its
// first read begins, so no change can slip between the read and the marking.
type slot[V any] struct {
	key     layer.Key
	seen    atomic.Int64 // the cache's markings, before it was last found there
	marks   atomic.Int64
	current atomic.Pointer[reading[V]]
	turn    chan struct{} // held by the one caller that reads
}

type reading[V any] struct {
	value   V
	version int64
	bytes   int
	marks   int64 // as they stood before the read
}

func newSlots[V any](limit int64) *slots[V] {
	return &slots[V]{bounded: otter.Must(&otter.Options[layer.Key, *slot[V]]{
		MaximumWeight: uint64(limit),
		Weigher: func(_ layer.Key, s *slot[V]) uint32 {
			if r := s.current.Load(); r != nil {
				return weightWithin(limit, r.bytes)
			}
			return 512
		},
		Executor: memo.Inline,
	})}
}

// fresh returns the value unless it is missing or stale. hash is any hash of key.
func (c *slots[V]) fresh(key layer.Key, hash uint64) *reading[V] {
	shortcut, markings := &c.shortcuts[hash%uint64(len(c.shortcuts))], c.markings.Load()
	s := shortcut.Load()
	if taken := s != nil && s.seen.Load() == markings; !taken || s.key != key {
		if s, _ = c.bounded.GetIfPresent(key); s == nil {
			return nil
		}
		if !taken { // keys that share a shortcut do not fight over it
			s.seen.Store(markings)
			shortcut.Store(s)
		}
	}
	if r := s.current.Load(); r != nil && r.marks == s.marks.Load() {
		return r
	}
	return nil
}

// dropShortcuts lets evicted slots go, and shows eviction which are still in use.
func (c *slots[V]) dropShortcuts() {
	for i := range c.shortcuts {
		if c.shortcuts[i].Load() != nil {
			c.shortcuts[i].Store(nil)
		}
	}
}

// refresh reads the value, once for all who ask meanwhile. read is given the
// last reading, which may be nil.
func (c *slots[V]) refresh(ctx context.Context, key layer.Key, read func(last *reading[V]) (reading[V], error)) (value V, err error) {
	s, _ := c.bounded.SetIfAbsent(key, &slot[V]{key: key, turn: make(chan struct{}, 1)})
	wanted := s.marks.Load()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return value, refuse.Interrupted(ctx)
	}
	last := s.current.Load()
	if last != nil && last.marks >= wanted {
		return last.value, nil
	}
	marks := s.marks.Load()
	next, err := read(last)
	if err != nil {
		return value, err
	}
	next.marks = marks
	s.current.Store(&next)
	c.bounded.ComputeIfPresent(key, func(held *slot[V]) (*slot[V], otter.ComputeOp) { return held, otter.WriteOp }) // weighs it anew
	return next.value, nil
}

// markBelow makes the next reader read anew, unless the version is here already.
func (c *slots[V]) markBelow(key layer.Key, version int64) {
	if entry, ok := c.bounded.GetEntryQuietly(key); ok {
		if r := entry.Value.current.Load(); r == nil || r.version < version {
			entry.Value.marks.Add(1)
		}
	}
	c.markings.Add(1)
}

func (c *slots[V]) clear() {
	c.bounded.InvalidateAll()
	c.markings.Add(1)
}
