package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-redsync/redsync/v4"
	syncrueidis "github.com/go-redsync/redsync/v4/redis/rueidis"
	"github.com/gofiber/fiber/v3"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidiscompat"
)

// A fiberStorage is Fiber's storage on rueidis, which is much faster than its own on go-redis.
// It ignores contexts, since one that cannot end is the cheapest for rueidis.
type fiberStorage struct {
	fiber.Storage // the middleware calls only the two methods below
	client        rueidis.Client
}

func (s fiberStorage) GetWithContext(_ context.Context, key string) ([]byte, error) {
	value, err := s.client.Do(context.Background(), s.client.B().Get().Key(key).Build()).AsBytes()
	if rueidis.IsRedisNil(err) {
		return nil, nil
	}
	return value, err
}

func (s fiberStorage) SetWithContext(_ context.Context, key string, value []byte, ttl time.Duration) error {
	return s.client.Do(context.Background(), s.client.B().Set().Key(key).Value(rueidis.BinaryString(value)).Px(ttl).Build()).Error()
}

// A fiberRedisLock keeps Fiber from running one key in two processes at once, which its own
// lock does not. It is redsync on rueidis, whose calls share a pipeline.
type fiberRedisLock struct {
	locks *redsync.Redsync
	held  sync.Map // of *redsync.Mutex, by key
}

func newFiberRedisLock(client rueidis.Client) *fiberRedisLock {
	return &fiberRedisLock{locks: redsync.New(syncrueidis.NewPool(rueidiscompat.NewAdapter(client)))}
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
