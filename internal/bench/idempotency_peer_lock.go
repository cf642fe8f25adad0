package main

import (
	"fmt"
	"strings"
	"sync"

	"github.com/go-redsync/redsync/v4"

	"github.com/acuan/acuan/internal/testkit/redistest"
)

// A fiberRedisLock keeps Fiber from running one key in two processes at once, which its own
// lock does not. It is redsync on rueidis, whose calls share a pipeline.
type fiberRedisLock struct {
	locks *redsync.Redsync
	held  sync.Map // of *redsync.Mutex, by key
}

func newFiberRedisLock(b *B, server *redistest.Server) *fiberRedisLock {
	return &fiberRedisLock{locks: redsync.New(rueidisPool(b, server))}
}

func (l *fiberRedisLock) Lock(key string) error {
	mutex := l.locks.NewMutex("lock:"+key, redsync.WithExpiry(lockTTL))
	if err := mutex.Lock(); err != nil {
		return err
	}
	l.held.Store(strings.Clone(key), mutex) // Fiber may reuse a key's memory
	return nil
}

func (l *fiberRedisLock) Unlock(key string) error {
	held, _ := l.held.LoadAndDelete(key)
	mutex, ok := held.(*redsync.Mutex)
	if !ok {
		return fmt.Errorf("the key %q is not locked", key)
	}
	_, err := mutex.Unlock()
	return err
}
