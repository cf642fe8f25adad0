package refdata

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/maypok86/otter/v2"
)

// cache is the source of a Service: the layers in use, read on demand and
// marked stale by this node's writes and by polling for the others'.
type cache struct {
	// pool is the cache's own. A reader inside a transaction must never wait for
	// a second connection from the host's pool, nor the poll behind handlers.
	pool      *pgxpool.Pool
	baselines *slots[string, baseline]
	overlays  *slots[layerKey, *overlay]
	derived   *derivedCache
	poller    *poller
	observe   func(Operation, time.Duration, error)
}

// layerKey names an overlay or, without a tenant, a baseline.
type layerKey struct{ set, tenant string }

// slot holds the last value read for one key. It enters the cache before its
// first read begins, so no change can slip between the read and the marking.
type slot[V any] struct {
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

type slots[K comparable, V any] struct {
	*otter.Cache[K, *slot[V]]
}

func newSlots[K comparable, V any](limit int64) *slots[K, V] {
	return &slots[K, V]{otter.Must(&otter.Options[K, *slot[V]]{
		MaximumWeight: uint64(limit),
		Weigher: func(_ K, s *slot[V]) uint32 {
			if r := s.current.Load(); r != nil {
				return weightWithin(limit, r.bytes)
			}
			return 512
		},
		Executor: inline,
	})}
}

// fresh returns the value unless it is missing or stale.
func (c *slots[K, V]) fresh(key K) *reading[V] {
	if s, ok := c.GetIfPresent(key); ok {
		if r := s.current.Load(); r != nil && r.marks == s.marks.Load() {
			return r
		}
	}
	return nil
}

// refresh reads the value, once for all who ask meanwhile. read is given the
// last reading, which may be nil.
func (c *slots[K, V]) refresh(ctx context.Context, key K, read func(last *reading[V]) (reading[V], error)) (value V, err error) {
	s, _ := c.SetIfAbsent(key, &slot[V]{turn: make(chan struct{}, 1)})
	wanted := s.marks.Load()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return value, translate(ctx.Err())
	}
	last := s.current.Load()
	if last != nil && last.marks >= wanted {
		return last.value, nil
	}
	marks := s.marks.Load()
	next, err := read(last)
	if err != nil {
		return value, translate(err)
	}
	next.marks = marks
	s.current.Store(&next)
	c.ComputeIfPresent(key, func(held *slot[V]) (*slot[V], otter.ComputeOp) { return held, otter.WriteOp }) // weighs it anew
	return next.value, nil
}

// markBelow makes the next reader read anew, unless the version is here already.
func (c *slots[K, V]) markBelow(key K, version int64) {
	if entry, ok := c.GetEntryQuietly(key); ok {
		if r := entry.Value.current.Load(); r == nil || r.version < version {
			entry.Value.marks.Add(1)
		}
	}
}

func (c *cache) markBelow(key layerKey, version int64) {
	if key.tenant == "" {
		c.baselines.markBelow(key.set, version)
	} else {
		c.overlays.markBelow(key, version)
	}
}

func (c *cache) clear() {
	c.baselines.InvalidateAll()
	c.overlays.InvalidateAll()
	c.derived.InvalidateAll()
}

func (c *cache) present(ctx context.Context, tenant, set string) (baseline, *overlay, error) {
	if err := c.poller.vouch(ctx); err != nil {
		return noBaseline, nil, err
	}
	base, err := c.baseline(ctx, set)
	if err != nil || tenant == "" || !base.exists() || base.set.OverridePolicy == PolicyNone {
		return base, noOverlay, err
	}
	own, err := c.overlay(ctx, layerKey{base.set.Key, tenant})
	return base, own, err
}

func (c *cache) baseline(ctx context.Context, key string) (baseline, error) {
	if r := c.baselines.fresh(key); r != nil {
		return r.value, nil
	}
	if !validKey(key) {
		return noBaseline, nil
	}
	own := strings.Clone(key)
	return c.baselines.refresh(ctx, own, func(last *reading[baseline]) (reading[baseline], error) {
		b := noBaseline
		if last != nil {
			b = last.value
		}
		err := c.read(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			b, err = catchUp(ctx, tx, own, b)
			return err
		})
		if err != nil {
			return reading[baseline]{}, err
		}
		return reading[baseline]{value: b, version: b.set.Version, bytes: b.size()}, nil
	})
}

func (c *cache) overlay(ctx context.Context, key layerKey) (*overlay, error) {
	if r := c.overlays.fresh(key); r != nil {
		return r.value, nil
	}
	if err := checkTenant(key.tenant); err != nil {
		return nil, err
	}
	own := layerKey{key.set, strings.Clone(key.tenant)}
	return c.overlays.refresh(ctx, own, func(*reading[*overlay]) (reading[*overlay], error) {
		o := noOverlay
		err := c.read(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			o, err = loadOverlay(ctx, tx, own.tenant, own.set)
			return err
		})
		return reading[*overlay]{value: o, version: o.revision, bytes: o.size() + len(own.tenant)}, err
	})
}

// loadTimeout ends a read from a server that has gone silent.
const loadTimeout = time.Minute

// read runs fn on one snapshot of committed data.
func (c *cache) read(ctx context.Context, fn func(context.Context, pgx.Tx) error) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	err := translate(pgx.BeginTxFunc(ctx, c.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error { return fn(ctx, tx) }))
	c.observe(OperationLoad, time.Since(start), err)
	return err
}
