package pgrecords

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// PerPool holds one value for each pool, however many stores use the pool.
type PerPool[V any] struct {
	mu      sync.Mutex
	entries map[any]*poolEntry[V]
}

type poolEntry[V any] struct {
	value V
	users int
}

// Get returns the pool's value, which is fresh for its first user. Release is safe to repeat.
func (p *PerPool[V]) Get(pool any, fresh V) (value V, release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.entries == nil {
		p.entries = make(map[any]*poolEntry[V])
	}
	if p.entries[pool] == nil {
		p.entries[pool] = &poolEntry[V]{value: fresh}
	}
	entry := p.entries[pool]
	entry.users++
	return entry.value, sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		entry.users--
		if entry.users == 0 {
			delete(p.entries, pool)
		}
	})
}

// places keeps claims from taking the whole of a pool. If they did, work that asks the pool for
// a second connection would wait for ever. A pool's size can change, so a claim takes a share of wholePool.
var places PerPool[*semaphore.Weighted]

const wholePool = 1 << 40

// takePlace waits until the pool has room for a claim, and returns the share to release.
func (s *Store) takePlace(ctx context.Context) (share int64, err error) {
	share = 1
	if size := s.pool.Size(); size > 0 {
		share = wholePool / int64(max(size-1, 1))
	}
	return share, s.places.Acquire(ctx, share)
}
