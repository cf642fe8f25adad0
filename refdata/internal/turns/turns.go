// Package turns lets callers with the same key run one at a time, in order of
// arrival. Any package under refdata may import it.
package turns

import (
	"context"
	"sync"

	"github.com/acuan/acuan/refdata/internal/refuse"
)

// A Table has a queue for each key in use. The zero Table is ready.
type Table[K comparable] struct {
	mu     sync.Mutex
	queues map[K]*queue
}

type queue struct {
	turn    chan struct{} // full while a caller has the turn
	callers int
}

// Take waits for the key's turn. Unless ctx ends first, the caller must call done.
func (t *Table[K]) Take(ctx context.Context, key K) (done func(), err error) {
	q := t.join(key)
	select {
	case q.turn <- struct{}{}:
		return func() {
			<-q.turn
			t.leave(key, q)
		}, nil
	case <-ctx.Done():
		t.leave(key, q)
		return nil, refuse.Interrupted(ctx)
	}
}

// InUse reports whether any caller has the key's turn, or waits for it.
func (t *Table[K]) InUse(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.queues[key] != nil
}

func (t *Table[K]) join(key K) *queue {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[K]*queue{}
	}
	if t.queues[key] == nil {
		t.queues[key] = &queue{turn: make(chan struct{}, 1)}
	}
	t.queues[key].callers++
	return t.queues[key]
}

func (t *Table[K]) leave(key K, q *queue) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q.callers--
	if q.callers == 0 {
		delete(t.queues, key)
	}
}
