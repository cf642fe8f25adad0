package lock

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"
)

// MemoryStore is a [Store] for the Lockers of one process.
type MemoryStore struct {
	mu        sync.Mutex
	last      int64 // the last serial or ticket
	locks     shrinkingMap[name, *memoryLock]
	queues    shrinkingMap[name, []*memoryPlace] // each in order
	places    shrinkingMap[string, *memoryPlace] // by token
	listeners map[string]*func(message string)
	sweepDue  bool
}

var _ Store = (*MemoryStore)(nil)

type name struct{ namespace, key string }

type memoryLock struct {
	token, owner string
	expires      time.Time
}

type memoryPlace struct {
	Claim
	ticket int64
	lapses time.Time
	lapse  *time.Timer
}

func comparePlaces(a, b *memoryPlace) int {
	return cmp.Or(cmp.Compare(a.ticket, b.ticket), cmp.Compare(a.Token, b.Token))
}

// NewMemoryStore returns an empty store. It needs no closing.
func NewMemoryStore() *MemoryStore {
	return &MemoryStore{listeners: map[string]*func(string){}}
}

// Acquire implements [Store].
func (m *MemoryStore) Acquire(_ context.Context, claim Claim) (Answer, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	place := m.places.get(claim.Token)
	if place == nil {
		place = &memoryPlace{Claim: claim, ticket: cmp.Or(claim.Ticket, math.MaxInt64)}
	}
	if blocker, blocked := m.blocker(place); blocked {
		if claim.Wait == 0 {
			return Answer{Blocker: blocker}, nil
		}
		m.keepPlace(place, claim.Wait)
		return Answer{Ticket: place.ticket, Blocker: blocker}, nil
	}
	m.leave(claim.Token)
	for _, key := range claim.Keys {
		m.grant(name{claim.Namespace, key}, claim, claim.TTL)
	}
	return Answer{Serial: m.next()}, nil
}

// Extend implements [Store].
func (m *MemoryStore) Extend(_ context.Context, hold Hold, ttl time.Duration) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	locks := make([]*memoryLock, len(hold.Keys))
	for i, key := range hold.Keys {
		locks[i] = m.live(name{hold.Namespace, key})
		if locks[i] == nil || locks[i].token != hold.Token {
			return false, nil
		}
	}
	for _, lock := range locks {
		lock.prolong(ttl)
	}
	return true, nil
}

// Release implements [Store].
func (m *MemoryStore) Release(_ context.Context, hold Hold) (released int, _ error) {
	var messages []string
	m.mu.Lock()
	m.leave(hold.Token)
	for _, key := range hold.Keys {
		n := name{hold.Namespace, key}
		if lock := m.live(n); lock != nil {
			if lock.token != hold.Token {
				continue
			}
			m.locks.delete(n)
			released++
		}
		if queue := m.queues.get(n); len(queue) > 0 {
			messages = append(messages, m.serve(queue[0]))
		}
	}
	m.mu.Unlock()
	for _, message := range messages {
		m.publish(message)
	}
	return released, nil
}

// serve hands a free key to its first waiter, if that allows it, and returns the waiter's message.
func (m *MemoryStore) serve(first *memoryPlace) string {
	if !first.HandOver {
		return first.Token
	}
	m.leave(first.Token)
	m.grant(name{first.Namespace, first.Keys[0]}, first.Claim, time.Until(first.lapses))
	return first.Token + strconv.FormatInt(m.next(), 10)
}

// publish runs without mu, because a Locker takes its own mutex when it is woken.
func (m *MemoryStore) publish(message string) {
	m.mu.Lock()
	wake := m.listeners[message[:ListenerLength]]
	m.mu.Unlock()
	if wake != nil {
		(*wake)(message)
	}
}

// Status implements [Store].
func (m *MemoryStore) Status(_ context.Context, namespace string, keys []string) ([]Status, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	statuses := make([]Status, len(keys))
	for i, key := range keys {
		statuses[i] = m.live(name{namespace, key}).status(key)
	}
	return statuses, nil
}

// Listen implements [Store].
func (m *MemoryStore) Listen(ctx context.Context, listener string, wake func(message string)) error {
	m.mu.Lock()
	m.listeners[listener] = &wake
	m.mu.Unlock()
	wake("")
	<-ctx.Done()

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.listeners[listener] == &wake { // else it has begun to listen again
		delete(m.listeners, listener)
	}
	return ctx.Err()
}

func (m *MemoryStore) next() int64 {
	m.last = max(m.last+1, time.Now().UnixMicro()-SerialEpoch*1e6)
	return m.last
}

func (m *MemoryStore) live(n name) *memoryLock {
	if lock := m.locks.get(n); lock != nil && time.Until(lock.expires) > 0 {
		return lock
	}
	return nil
}

func (lock *memoryLock) prolong(ttl time.Duration) {
	if time.Until(lock.expires) < ttl {
		lock.expires = time.Now().Add(ttl)
	}
}

func (lock *memoryLock) status(key string) Status {
	if lock == nil {
		return Status{Key: key}
	}
	return Status{Key: key, Held: true, Owner: lock.owner, Remaining: max(0, time.Until(lock.expires))}
}

func (m *MemoryStore) blocker(place *memoryPlace) (blocker Status, blocked bool) {
	for _, key := range place.Keys {
		n := name{place.Namespace, key}
		lock, queue := m.live(n), m.queues.get(n)
		if lock != nil && lock.token != place.Token {
			return lock.status(key), true
		}
		if lock == nil && !blocked && len(queue) > 0 && comparePlaces(queue[0], place) < 0 {
			blocker, blocked = Status{Key: key}, true
		}
	}
	return blocker, blocked
}

func (m *MemoryStore) grant(n name, claim Claim, ttl time.Duration) {
	if own := m.live(n); own != nil {
		own.prolong(ttl)
		return
	}
	m.locks.put(n, &memoryLock{token: claim.Token, owner: claim.Owner, expires: time.Now().Add(ttl)})
	if !m.sweepDue {
		m.sweepDue = true
		time.AfterFunc(time.Second, m.sweep)
	}
}

// sweep forgets locks that ran out, and comes again while any are left.
func (m *MemoryStore) sweep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.locks.deleteFunc(func(_ name, lock *memoryLock) bool { return lock.expires.Before(now) })
	m.sweepDue = len(m.locks.items) > 0
	if m.sweepDue {
		time.AfterFunc(time.Second, m.sweep)
	}
}

func (m *MemoryStore) keepPlace(place *memoryPlace, wait time.Duration) {
	place.lapses = time.Now().Add(wait)
	if place.lapse != nil {
		place.lapse.Reset(wait)
		return
	}
	if place.ticket == math.MaxInt64 {
		place.ticket = m.next()
	}
	place.lapse = time.AfterFunc(wait, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.leave(place.Token)
	})
	m.places.put(place.Token, place)
	for _, key := range place.Keys {
		n := name{place.Namespace, key}
		queue := m.queues.get(n)
		i, _ := slices.BinarySearchFunc(queue, place, comparePlaces)
		m.queues.put(n, slices.Insert(queue, i, place))
	}
}

func (m *MemoryStore) leave(token string) {
	place := m.places.get(token)
	if place == nil {
		return
	}
	place.lapse.Stop()
	m.places.delete(token)
	for _, key := range place.Keys {
		n := name{place.Namespace, key}
		queue := m.queues.get(n)
		if len(queue) == 1 {
			m.queues.delete(n)
			continue
		}
		i, _ := slices.BinarySearchFunc(queue, place, comparePlaces)
		m.queues.put(n, slices.Delete(queue, i, i+1))
	}
}
