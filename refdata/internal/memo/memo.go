package memo

import (
	"strings"

	"github.com/maypok86/otter/v2"
)

// Func remembers up to size good results of a pure function. The bound
// matters because callers choose the arguments.
func Func[V any](size int, compute func(string) (V, error)) func(string) (V, error) {
	results := otter.Must(&otter.Options[string, V]{MaximumSize: size, Executor: Inline})
	return func(key string) (V, error) {
		if value, ok := results.GetIfPresent(key); ok {
			return value, nil
		}
		key = strings.Clone(key) // it may be a slice of a large request
		value, err := compute(key)
		if err == nil {
			results.Set(key, value)
		}
		return value, err
	}
}

// Inline runs a cache's upkeep in its caller, so that no goroutine is left.
func Inline(upkeep func()) { upkeep() }
