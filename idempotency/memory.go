package idempotency

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// DefaultMemoryBytes is the default of [MemoryConfig.MaxBytes].
const DefaultMemoryBytes = 256 << 20

const (
	sweepInterval = time.Second
	sweepBatch    = 1000 // entries removed under one hold of the lock
	entryOverhead = 192  // bytes of an entry, its map slot and its place in the heap
)

// MemoryConfig configures a [MemoryStore].
type MemoryConfig struct {
	// MaxBytes is the size at which the store refuses new keys until records expire.
	// It never evicts, since that would let an effect repeat.
	MaxBytes int64
}

// A MemoryStore keeps records in this process, and loses them when the process ends.
// It suits tests and services that run as one process.
type MemoryStore struct {
	maxBytes int64
	stop     context.CancelFunc
	sweeper  sync.WaitGroup

	mu       sync.Mutex
	entries  map[Digest]*memoryEntry
	byExpiry expiryHeap
	bytes    int64
}

var _ Store = (*MemoryStore)(nil)

// NewMemoryStore returns an empty store. Close it when it is no longer needed.
func NewMemoryStore(config MemoryConfig) (*MemoryStore, error) {
	if config.MaxBytes < 0 {
		return nil, fmt.Errorf("idempotency: MemoryConfig.MaxBytes is %d, want a positive size", config.MaxBytes)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &MemoryStore{maxBytes: cmp.Or(config.MaxBytes, DefaultMemoryBytes), stop: stop, entries: make(map[Digest]*memoryEntry)}
	s.sweeper.Go(func() {
		for sleep(ctx, sweepInterval, nil) == nil {
			for more := true; more; {
				s.mu.Lock()
				more = s.sweep()
				s.mu.Unlock()
			}
		}
	})
	return s, nil
}

// Close ends the removal of expired records.
func (s *MemoryStore) Close() {
	s.stop()
	s.sweeper.Wait()
}

// Claim implements [Store].
func (s *MemoryStore) Claim(_ context.Context, a Attempt) (Answer, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	switch held := s.live(a.ID, now); {
	case held == nil:
	case held.Fingerprint != a.Fingerprint:
		return Answer{State: StateConflict}, nil
	case held.completed:
		return Answer{State: StateCompleted, Result: held.result, Remaining: held.expires.Sub(now)}, nil
	default:
		return Answer{State: StateInFlight}, nil
	}
	if s.bytes >= s.maxBytes {
		s.sweep()
	}
	if s.bytes >= s.maxBytes {
		return Answer{}, fmt.Errorf("the memory store is full: MemoryConfig.MaxBytes is %d", s.maxBytes)
	}
	claim := &memoryEntry{Attempt: a, store: s, expires: now.Add(a.Lease)}
	s.add(claim)
	return Answer{State: StateAcquired, Claim: claim}, nil
}

// live returns the entry under id, unless it has expired.
func (s *MemoryStore) live(id Digest, now time.Time) *memoryEntry {
	e := s.entries[id]
	if e != nil && !e.expires.After(now) {
		s.remove(e)
		return nil
	}
	return e
}

func (s *MemoryStore) add(e *memoryEntry) {
	s.entries[e.ID] = e
	heap.Push(&s.byExpiry, e)
	s.bytes += entryOverhead + int64(len(e.result))
}

func (s *MemoryStore) remove(e *memoryEntry) {
	delete(s.entries, e.ID)
	heap.Remove(&s.byExpiry, e.index)
	s.bytes -= entryOverhead + int64(len(e.result))
}

// sweep removes one batch of expired entries and reports whether more may be left.
func (s *MemoryStore) sweep() bool {
	now := time.Now()
	for range sweepBatch {
		if len(s.byExpiry) == 0 || s.byExpiry[0].expires.After(now) {
			s.shrink()
			return false
		}
		s.remove(s.byExpiry[0])
	}
	return true
}

// shrink gives back the room that a burst took, which neither a map nor a slice does by itself.
func (s *MemoryStore) shrink() {
	if cap(s.byExpiry) > sweepBatch && len(s.byExpiry) < cap(s.byExpiry)/8 {
		s.byExpiry = slices.Concat(s.byExpiry)
		s.entries = maps.Collect(maps.All(s.entries))
	}
}

// A memoryEntry is a claim, and then the record that the claim becomes.
type memoryEntry struct {
	Attempt
	store     *MemoryStore
	expires   time.Time
	index     int // in byExpiry
	completed bool
	result    []byte
}

func (e *memoryEntry) Bind(ctx context.Context) (context.Context, bool) { return ctx, false }

func (e *memoryEntry) Renew(context.Context) error { return e.keep(e.Lease, false, nil) }

func (e *memoryEntry) Complete(_ context.Context, result []byte) error {
	return e.keep(e.TTL, true, result)
}

// keep stores e anew, also after its lease has run out, unless another attempt has the key.
func (e *memoryEntry) keep(d time.Duration, completed bool, result []byte) error {
	s := e.store
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if held := s.live(e.ID, now); held == e {
		s.remove(e)
	} else if held != nil {
		return ErrClaimLost
	}
	e.expires, e.completed, e.result = now.Add(d), completed, result
	s.add(e)
	return nil
}

func (e *memoryEntry) Release(context.Context) error {
	e.store.mu.Lock()
	defer e.store.mu.Unlock()
	if e.store.entries[e.ID] == e {
		e.store.remove(e)
	}
	return nil
}

type expiryHeap []*memoryEntry

func (h expiryHeap) Len() int           { return len(h) }
func (h expiryHeap) Less(i, j int) bool { return h[i].expires.Before(h[j].expires) }

func (h expiryHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *expiryHeap) Push(x any) {
	e, _ := x.(*memoryEntry)
	e.index = len(*h)
	*h = append(*h, e)
}

func (h *expiryHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}
