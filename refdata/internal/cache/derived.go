package cache

import (
	"context"
	"math"
	"strings"

	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/memo"
)

// derivedCache holds what can be worked out again: indexes, old revisions and
// the plans of imports. Callers choose the keys, so it is bounded in bytes, and no
// value may keep a table alive unweighed.
type derivedCache struct {
	bounded *otter.Cache[DerivedKey, *weighed]

	// A look-up in bounded takes half as long as the rest of an answer (BenchmarkLookup in
	// package resolve), so values in use are also found by hash.
	shortcuts shortcuts[weighed]
}

// DerivedKey names a value that never goes out of date. Each kind fills the fields that it needs.
type DerivedKey struct {
	Kind   string // the same for all values of one type, and for no others
	Table  uint64 // the ID of the table that it is made from
	Name   string
	Tenant string
	Number int64
}

// detached is a copy that keeps no request alive, of which its text may be a slice.
func (k DerivedKey) detached() DerivedKey {
	k.Name = strings.Clone(k.Name)
	k.Tenant = strings.Clone(k.Tenant)
	return k
}

func (k *DerivedKey) hash() uint64 {
	hash := (k.Table*31+uint64(k.Number))*31 + uint64(len(k.Kind))
	if k.Name != "" {
		hash += layer.HashOf(k.Name)
	}
	if k.Tenant != "" {
		hash += layer.HashOf(k.Tenant)
	}
	return hash
}

type weighed struct {
	key   DerivedKey
	value any
	bytes int
}

func newDerivedCache(limit int64) *derivedCache {
	c := new(derivedCache)
	c.bounded = otter.Must(&otter.Options[DerivedKey, *weighed]{
		MaximumWeight: uint64(limit),
		Weigher: func(key DerivedKey, w *weighed) uint32 {
			return weightWithin(limit, 256+len(key.Name)+len(key.Tenant)+w.bytes)
		},
		OnDeletion: func(gone otter.DeletionEvent[DerivedKey, *weighed]) {
			c.shortcuts.at(gone.Key.hash()).CompareAndSwap(gone.Value, nil)
		},
		Executor: memo.Inline,
	})
	return c
}

// find returns nil for a value that is not in memory.
func (c *derivedCache) find(key *DerivedKey) any {
	shortcut := c.shortcuts.at(key.hash())
	last := shortcut.Load()
	if last != nil && last.key == *key {
		return last.value
	}
	w, ok := c.bounded.GetIfPresent(*key)
	if !ok {
		return nil
	}
	if last == nil { // keys that share a shortcut do not fight over it
		shortcut.Store(w)
	}
	return w.value
}

// weightWithin understates what is larger than half a cache. It would otherwise
// be dropped at once and made again for every request.
func weightWithin(limit int64, bytes int) uint32 {
	return uint32(min(int64(bytes), limit/2, math.MaxUint32))
}

// Kept returns a derived value if it is in memory.
func Kept[V any](c *Cache, key DerivedKey) (V, bool) { return kept[V](c.held.Load(), key) }

func kept[V any](c *contents, key DerivedKey) (V, bool) {
	value, ok := c.derived.find(&key).(V)
	return value, ok
}

// Keep holds a derived value of the given size for as long as there is room.
func Keep[V any](c *Cache, key DerivedKey, value V, bytes int) {
	key = key.detached()
	c.held.Load().derived.bounded.Set(key, &weighed{key: key, value: value, bytes: bytes})
}

// Build returns a derived value, or makes it once for all who ask meanwhile.
// produce also gives its size in bytes.
func Build[V any](c *Cache, key DerivedKey, produce func() (V, int)) V {
	value, _ := loadOnce(context.Background(), c.held.Load(), key, func(context.Context) (V, int, error) {
		value, bytes := produce()
		return value, bytes, nil
	})
	return value
}

// loadOnce is Build for what can fail. Others may be waiting for the load, so it
// outlives the context of the caller that began it.
func loadOnce[V any](ctx context.Context, c *contents, key DerivedKey, load func(context.Context) (V, int, error)) (none V, err error) {
	if value, ok := kept[V](c, key); ok {
		return value, nil
	}
	loader := otter.LoaderFunc[DerivedKey, *weighed](func(ctx context.Context, key DerivedKey) (*weighed, error) {
		value, bytes, err := load(ctx)
		return &weighed{key: key, value: value, bytes: bytes}, err
	})
	w, err := c.derived.bounded.Get(context.WithoutCancel(ctx), key.detached(), loader)
	if err != nil {
		return none, err
	}
	value, _ := w.value.(V)
	return value, nil
}
