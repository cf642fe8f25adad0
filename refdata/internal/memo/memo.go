package memo

import (
	"hash/maphash"
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
)

// Func remembers up to size good results of a pure function. The bound
// matters because callers choose the arguments.
func Func[K comparable, V any](size int, compute func(K) (V, error)) func(K) (V, error) {
	type result struct {
		key   K
		value V
	}
	results := otter.Must(&otter.Options[K, *result]{MaximumSize: size, Executor: Inline})
	// The last result for each hash spares a locale that falls back the cache's
	// bookkeeping, which takes as long as the rest of a look-up: see row S1 of the benchmarks.
	var last [256]atomic.Pointer[result]
	seed := maphash.MakeSeed()
	return func(key K) (V, error) {
		place := &last[maphash.Comparable(seed, key)%uint64(len(last))]
		known := place.Load()
		if known != nil && known.key == key {
			return known.value, nil
		}
		known, ok := results.GetIfPresent(key)
		if !ok {
			known = &result{key: key}
			if text, isText := any(&known.key).(*string); isText {
				*text = strings.Clone(*text) // it may be a slice of a large request
			}
			var err error
			known.value, err = compute(known.key)
			if err != nil {
				return known.value, err
			}
			results.Set(known.key, known)
		}
		place.Store(known)
		return known.value, nil
	}
}

// Inline runs a cache's upkeep in its caller, so that no goroutine is left.
func Inline(upkeep func()) { upkeep() }
