package cache

import "sync/atomic"

// shortcuts find entries in use by a hash of their key, without a bounded cache's bookkeeping.
// Several keys can share a place, so whoever reads one has to compare the key.
type shortcuts[T any] [2048]atomic.Pointer[T]

func (s *shortcuts[T]) at(hash uint64) *atomic.Pointer[T] { return &s[hash%uint64(len(s))] }

// clear lets evicted entries go, and shows eviction which are still in use.
func (s *shortcuts[T]) clear() {
	for i := range s {
		if s[i].Load() != nil {
			s[i].Store(nil)
		}
	}
}
