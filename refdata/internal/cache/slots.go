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

	// A look-up in bounded costs as much as the rest of an answer (benchmark row S1), so
	// slots in use are also found by hash. Such a slot may have been evicted, and would
	// miss its mark: it counts only if bounded has had it since the last marking.
	shortcuts shortcuts[slot[V]]
	markings  atomic.Int64
}

// slot holds the last value loaded for one key. It enters the cache before its
// first load begins, so no change can slip between the load and the marking.
type slot[V any] struct {
	key     layer.Key
	seen    atomic.Int64                // the cache's markings, before it was last found there
	mark    atomic.Pointer[layer.Stamp] // the newest version that the cache has heard of, if any
	loads   atomic.Int64                // how many have begun
	current atomic.Pointer[loaded[V]]
	turn    chan struct{} // held by the one caller that loads
}

// loaded is a layer as one load gave it.
type loaded[V any] struct {
	value V
	stamp layer.Stamp
	bytes int

	mark   *layer.Stamp // the slot's, before the load
	number int64        // among the slot's loads
}

// answers reports whether the value is as new as a mark demands. A version that was
// marked may never have been committed, so a load that began after the mark will do.
func (l *loaded[V]) answers(mark *layer.Stamp) bool {
	return l != nil && (l.mark == mark || mark == nil || !l.stamp.Lacks(*mark))
}

func newSlots[V any](limit int64) *slots[V] {
	return &slots[V]{bounded: otter.Must(&otter.Options[layer.Key, *slot[V]]{
		MaximumWeight: uint64(limit),
		Weigher: func(_ layer.Key, s *slot[V]) uint32 {
			if l := s.current.Load(); l != nil {
				return weightWithin(limit, l.bytes)
			}
			return 512
		},
		Executor: memo.Inline,
	})}
}

// fresh returns the value unless it is missing or stale. hash is any hash of key.
func (c *slots[V]) fresh(key layer.Key, hash uint64) *loaded[V] {
	shortcut := c.shortcuts.at(hash)
	markings := c.markings.Load()
	s := shortcut.Load()
	taken := s != nil && s.seen.Load() == markings
	if !taken || s.key != key {
		s, _ = c.bounded.GetIfPresent(key)
		if s == nil {
			return nil
		}
		if !taken { // keys that share a shortcut do not fight over it
			s.seen.Store(markings)
			shortcut.Store(s)
		}
	}
	if l := s.current.Load(); l.answers(s.mark.Load()) {
		return l
	}
	return nil
}

// A loader reads a layer anew. last is the value before, or nil.
type loader[V any] func(ctx context.Context, last *loaded[V]) (loaded[V], error)

// get returns the value, and loads it if it is stale or enough is false for it. All who
// ask meanwhile share a load. One that fails leaves the value for those that it serves.
func (c *slots[V]) get(ctx context.Context, key layer.Key, enough func(layer.Stamp) bool, load loader[V]) (value V, err error) {
	s, _ := c.bounded.SetIfAbsent(key, &slot[V]{key: key, turn: make(chan struct{}, 1)})
	mark := s.mark.Load()
	begun := s.loads.Load()
	serves := func(l *loaded[V]) bool { return l != nil && l.number > begun || l.answers(mark) && enough(l.stamp) }
	if last := s.current.Load(); serves(last) {
		return last.value, nil
	}

	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return value, refuse.Interrupted(ctx)
	}
	last := s.current.Load()
	if serves(last) {
		return last.value, nil
	}
	number := s.loads.Add(1)
	mark = s.mark.Load()
	next, err := load(ctx, last)
	if err != nil {
		return value, err
	}
	next.mark = mark
	next.number = number
	s.current.Store(&next)
	c.bounded.ComputeIfPresent(key, func(held *slot[V]) (*slot[V], otter.ComputeOp) { return held, otter.WriteOp }) // weighs it anew
	return next.value, nil
}

// markStale makes the next reader load anew, unless the version is here already.
func (c *slots[V]) markStale(key layer.Key, changed layer.Stamp) {
	defer c.markings.Add(1)
	entry, ok := c.bounded.GetEntryQuietly(key)
	if !ok {
		return
	}
	s := entry.Value
	if l := s.current.Load(); l != nil && !l.stamp.Lacks(changed) {
		return
	}
	for {
		old := s.mark.Load()
		mark := changed
		if old != nil {
			mark = layer.Stamp{Version: max(old.Version, changed.Version), Written: max(old.Written, changed.Written)}
		}
		if s.mark.CompareAndSwap(old, &mark) {
			return
		}
	}
}

// addStamps adds the version of each loaded value, and reports whether a load is under way.
func (c *slots[V]) addStamps(stamps map[layer.Key]layer.Stamp) (loading bool) {
	for key, s := range c.bounded.All() {
		loading = loading || len(s.turn) > 0
		if l := s.current.Load(); l != nil {
			stamps[key] = l.stamp
		}
	}
	return loading
}

func (c *slots[V]) drop(key layer.Key) {
	c.bounded.Invalidate(key)
	c.markings.Add(1)
}
