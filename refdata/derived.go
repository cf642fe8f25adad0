package refdata

import (
	"context"
	"math"

	"github.com/maypok86/otter/v2"
)

// derivedCache holds what can be worked out again and never goes out of date:
// indexes, old revisions and the plans of imports. Callers choose the keys, so
// it is bounded in bytes, and no value may keep a table alive unweighed.
type derivedCache = otter.Cache[derivedKey, weighed]

type derivedKey struct {
	kind   derivedKind
	table  uint64
	name   string
	tenant string
	number int64
}

type derivedKind uint64

const (
	derivedLabelOrder derivedKind = iota
	derivedTextIndex
	derivedBaseline
	derivedOverlay
	derivedRevision
	derivedPlan
)

type weighed struct {
	value any
	bytes int
}

func newDerivedCache(limit int64) *derivedCache {
	return otter.Must(&otter.Options[derivedKey, weighed]{
		MaximumWeight: uint64(limit),
		Weigher: func(key derivedKey, w weighed) uint32 {
			return weightWithin(limit, 256+len(key.name)+len(key.tenant)+w.bytes)
		},
		Executor: inline,
	})
}

// weightWithin understates what is larger than half a cache. It would otherwise
// be dropped at once and made again for every request.
func weightWithin(limit int64, bytes int) uint32 {
	return uint32(min(int64(bytes), limit/2, math.MaxUint32))
}

func cached[V any](c *derivedCache, key derivedKey) (V, bool) {
	w, _ := c.GetIfPresent(key)
	value, ok := w.value.(V)
	return value, ok
}

// derive returns a cached value, or makes it once for all who ask meanwhile.
func derive[V any](ctx context.Context, c *derivedCache, key derivedKey, produce func(context.Context) (V, int, error)) (V, error) {
	w, err := c.Get(ctx, key, otter.LoaderFunc[derivedKey, weighed](func(ctx context.Context, _ derivedKey) (weighed, error) {
		value, bytes, err := produce(ctx)
		return weighed{value, bytes}, err
	}))
	value, _ := w.value.(V)
	return value, err
}

// build is derive for what cannot fail.
func build[V any](c *derivedCache, key derivedKey, produce func() (V, int)) V {
	value, _ := derive(context.Background(), c, key, func(context.Context) (V, int, error) {
		value, bytes := produce()
		return value, bytes, nil
	})
	return value
}
