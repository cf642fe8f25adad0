package cache

import (
	"sync"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// subscribers wait for layers to change.
type subscribers struct {
	mu    sync.Mutex
	byKey map[layer.Key]map[chan struct{}]bool
}

// resetKey is the key of no layer. All subscribers have it, to hear of a Reset.
var resetKey = layer.Key{Set: " reset"}

// Subscribe returns a channel that gets a value after one of the layers may have changed.
// The caller must unsubscribe.
func (c *Cache) Subscribe(keys []layer.Key) (changed <-chan struct{}, unsubscribe func()) {
	s := &c.subscribers
	keys = append(keys, resetKey)
	signal := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.byKey = map[layer.Key]map[chan struct{}]bool{}
	}
	for _, key := range keys {
		if s.byKey[key] == nil {
			s.byKey[key] = map[chan struct{}]bool{}
		}
		s.byKey[key][signal] = true
	}
	return signal, func() { s.remove(keys, signal) }
}

func (s *subscribers) remove(keys []layer.Key, signal chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		delete(s.byKey[key], signal)
		if len(s.byKey[key]) == 0 {
			delete(s.byKey, key)
		}
	}
}

func (s *subscribers) tell(key layer.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for signal := range s.byKey[key] {
		select {
		case signal <- struct{}{}:
		default: // it has yet to read the last one
		}
	}
}
