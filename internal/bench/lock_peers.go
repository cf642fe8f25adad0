package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	bsm "github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	syncredis "github.com/go-redsync/redsync/v4/redis"
	syncgoredis "github.com/go-redsync/redsync/v4/redis/goredis/v9"
	syncrueidis "github.com/go-redsync/redsync/v4/redis/rueidis"
	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidiscompat"
	"github.com/redis/rueidis/rueidislock"

	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/redislock"
)

const lockTTL = 10 * time.Second

// lockClient waits for a key, runs work and releases the key.
type lockClient func(ctx context.Context, key string, work func() error) error

// lockSetup is one library with one choice of settings.
type lockSetup struct {
	library, settings string
	connect           func() lockClient
}

// lockBench makes setups on one real Redis.
type lockBench struct {
	*B
	server *redistest.Server
}

func newLockBench(b *B) lockBench {
	server := redistest.New(b)
	if !server.Real() {
		b.Fatal("this row needs redis-server on PATH")
	}
	return lockBench{b, server}
}

// ours renews and fences, as it does by default.
func (b lockBench) ours() lockSetup {
	return lockSetup{"acuan", "defaults", func() lockClient {
		store, err := redislock.New(b.Context(), b.server.Client(b), redislock.Config{})
		b.Must(err)
		locker, err := lock.New(store, lock.Config{})
		b.Must(err)
		b.Cleanup(func() { b.Must(locker.Close()) })
		return func(ctx context.Context, key string, work func() error) error {
			lease, err := locker.Acquire(ctx, lock.Request{Keys: []string{key}, TTL: lockTTL})
			if err != nil {
				return err
			}
			return errors.Join(work(), lease.Release())
		}
	}}
}

// peers returns the three libraries; those that poll, once for each retry delay.
func (b lockBench) peers(retryDelays ...time.Duration) []lockSetup {
	setups := []lockSetup{{"rueidislock", "one key", b.rueidislock}}
	for _, delay := range retryDelays {
		retry := fmt.Sprint("retry ", delay)
		setups = append(setups,
			lockSetup{"redislock", retry, func() lockClient { return b.bsm(delay) }},
			lockSetup{"redsync", "go-redis, " + retry, func() lockClient {
				return redsyncOn(syncgoredis.NewPool(b.goRedis()), delay)
			}},
			lockSetup{"redsync", "rueidis, " + retry, func() lockClient {
				return redsyncOn(rueidisPool(b.B, b.server), delay)
			}})
	}
	return setups
}

func (b lockBench) goRedis() *goredis.Client {
	client := goredis.NewClient(&goredis.Options{Addr: b.server.Addr(), PoolSize: 64})
	b.Cleanup(func() { b.Must(client.Close()) })
	return client
}

func rueidisPool(b *B, server *redistest.Server) syncredis.Pool {
	options := server.Options()
	options.PipelineMultiplex = -1 // one connection pipelines best
	return syncrueidis.NewPool(rueidiscompat.NewAdapter(redistest.Connect(b, options)))
}

func redsyncOn(pool syncredis.Pool, retryDelay time.Duration) lockClient {
	locks := redsync.New(pool)
	options := []redsync.Option{redsync.WithExpiry(lockTTL), redsync.WithTries(1 << 30), redsync.WithRetryDelay(retryDelay)}
	return func(ctx context.Context, key string, work func() error) error {
		mutex := locks.NewMutex(key, options...)
		if err := mutex.LockContext(ctx); err != nil {
			return err
		}
		workErr := work()
		_, err := mutex.UnlockContext(ctx)
		return errors.Join(workErr, err)
	}
}

func (b lockBench) bsm(retryDelay time.Duration) lockClient {
	locks := bsm.New(b.goRedis())
	options := &bsm.Options{RetryStrategy: bsm.LinearBackoff(retryDelay)}
	return func(ctx context.Context, key string, work func() error) error {
		held, err := locks.Obtain(ctx, key, lockTTL, options)
		if err != nil {
			return err
		}
		return errors.Join(work(), held.Release(ctx))
	}
}

// rueidislock takes one Redis key for a lock, like the others, in place of its default of three.
// NoLoopTracking stays off: with it, waiters on a hot key were left asleep for good.
func (b lockBench) rueidislock() lockClient {
	locks, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption: rueidis.ClientOption{InitAddress: []string{b.server.Addr()}, ForceSingleClient: true},
		KeyMajority:  1, KeyValidity: lockTTL,
		TryNextAfter: time.Second, // a busy machine must not make it give up a key that it has set
	})
	b.Must(err)
	b.Cleanup(locks.Close)
	// A waiter of its now and then misses its wake-up, so one that has waited long asks again.
	attempt := func(ctx context.Context, key string, work func() error) (done bool, err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		patience := time.AfterFunc(100*time.Millisecond, cancel)
		_, release, err := locks.WithContext(ctx, key)
		inTime := patience.Stop()
		if err != nil {
			return inTime, err
		}
		defer release()
		if !inTime {
			return false, nil
		}
		return true, work()
	}
	return func(ctx context.Context, key string, work func() error) error {
		for ctx.Err() == nil {
			if done, err := attempt(ctx, key, work); done {
				return err
			}
		}
		return ctx.Err()
	}
}
