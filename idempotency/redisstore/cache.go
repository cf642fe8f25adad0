package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
)

// Defaults for the zero fields of a [CacheConfig].
const (
	DefaultCachePrefix  = "acuan:idem-cache:"
	DefaultCacheTimeout = 250 * time.Millisecond
	DefaultCachePause   = time.Second
)

// CacheConfig configures a [Cache]. The zero value is usable.
type CacheConfig struct {
	// Prefix begins every Redis key. Each database, or else each program, has keys of its own under it.
	Prefix string
	// Timeout bounds each exchange with Redis, and so the delay that a failing Redis adds.
	Timeout time.Duration
	// Pause is how long Redis is left alone after a failure.
	Pause time.Duration
	// Observe is called after each exchange with Redis, on the request's goroutine.
	Observe func(CacheEvent)
	// Logger gets the first of each series of failures. The default is [slog.Default].
	Logger *slog.Logger
}

// A CacheEvent describes an exchange with Redis to [CacheConfig.Observe].
type CacheEvent struct {
	Duration time.Duration
	// Err is the failure of Redis, which no request sees. A miss is not one.
	Err error
}

// A Cache is a store that serves replays from Redis and leaves everything else to the store
// behind it, whose guarantees it keeps. Redis holds copies of committed records only, so it
// may evict, restart or fail: a failed read is a miss, and a failed write is ignored.
//
// If that store is or wraps an [idempotency.GenerationSource], as pgstore and sqlstore are, a copy is
// replayed only while the store confirms that it has lost nothing since.
//
// A Cache needs no closing. Its work in the background ends when that store is closed.
type Cache struct {
	client        rueidis.Client
	behind        idempotency.Store
	config        CacheConfig
	reads, writes breaker // apart, since a Redis that is out of memory still answers reads

	programPrefix      string // for a store that has no generations
	followsGenerations atomic.Bool
	generation         atomic.Pointer[generation]
}

var _ idempotency.Store = (*Cache)(nil)

// NewCache puts Redis in front of a store.
func NewCache(client rueidis.Client, behind idempotency.Store, config CacheConfig) (*Cache, error) {
	config.Prefix = cmp.Or(config.Prefix, DefaultCachePrefix)
	config.Timeout = cmp.Or(config.Timeout, DefaultCacheTimeout)
	config.Pause = cmp.Or(config.Pause, DefaultCachePause)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	switch {
	case client == nil:
		return nil, errors.New("redisstore: the client is nil")
	case behind == nil:
		return nil, errors.New("redisstore: the store behind the cache is nil")
	case config.Timeout < 0:
		return nil, fmt.Errorf("redisstore: CacheConfig.Timeout is %s, want a positive duration", config.Timeout)
	case config.Pause < 0:
		return nil, fmt.Errorf("redisstore: CacheConfig.Pause is %s, want a positive duration", config.Pause)
	}
	c := &Cache{client: client, behind: behind, config: config}
	c.programPrefix = config.Prefix + program + ":"
	if source, ok := behind.(idempotency.GenerationSource); ok {
		c.follow(source)
	}
	return c, nil
}

// Claim implements [idempotency.Store].
func (c *Cache) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	prefix, usable := c.currentPrefix()
	if !usable {
		return c.behind.Claim(ctx, a)
	}
	key := string(appendKey(nil, prefix, a.ID))
	if answer, ok := c.get(ctx, key, a.Fingerprint); ok {
		return answer, nil
	}
	asked := time.Now()
	answer, err := c.behind.Claim(ctx, a)
	if answer.Source != nil {
		c.follow(answer.Source) // the store is behind a wrapper
	}
	switch {
	case err != nil:
	case answer.State == idempotency.StateAcquired:
		answer.Claim = &cachedClaim{Claim: answer.Claim, cache: c, key: key, attempt: a}
	case answer.State == idempotency.StateCompleted:
		c.put(ctx, key, a.Fingerprint, answer.Result, asked.Add(answer.Remaining))
	}
	return answer, err
}

// get finds a replay. A conflict is left to the store behind, which knows best.
func (c *Cache) get(ctx context.Context, key string, fingerprint idempotency.Digest) (idempotency.Answer, bool) {
	if !c.reads.allows(c.config.Pause) {
		return idempotency.Answer{}, false
	}
	value, err := c.do(ctx, &c.reads, c.client.B().Get().Key(key).Build()).AsBytes()
	if err != nil {
		return idempotency.Answer{}, false
	}
	answer, err := decodeValue(value, fingerprint)
	return answer, err == nil && answer.State == idempotency.StateCompleted
}

// put copies a record, for no longer than the original lasts.
func (c *Cache) put(ctx context.Context, key string, fingerprint idempotency.Digest, result []byte, expires time.Time) {
	left := time.Until(expires)
	if left < time.Millisecond || c.reads.tripped() || !c.writes.allows(c.config.Pause) {
		return
	}
	if prefix, usable := c.currentPrefix(); !usable || !strings.HasPrefix(key, prefix) {
		return // its generation is over, and may have been purged
	}
	value := appendValue(make([]byte, 0, valuePrefix+len(result)), recordMark, fingerprint, result)
	c.do(ctx, &c.writes, c.client.B().Set().Key(key).Value(rueidis.BinaryString(value)).Px(left).Build())
}

func (c *Cache) do(ctx context.Context, b *breaker, cmd rueidis.Completed) rueidis.RedisResult {
	// A client that hangs up says nothing about Redis.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.config.Timeout)
	defer cancel()
	sent := time.Now()
	reply := c.client.Do(ctx, cmd)
	err := reply.Error()
	if err == nil || rueidis.IsRedisNil(err) {
		err = nil
		b.reset()
	} else if b.trip(c.config.Pause) {
		c.config.Logger.WarnContext(ctx, "redisstore: the cache failed; requests go on without it", "error", err)
	}
	if c.config.Observe != nil {
		c.config.Observe(CacheEvent{Duration: time.Since(sent), Err: err})
	}
	return reply
}

type cachedClaim struct {
	idempotency.Claim
	cache   *Cache
	key     string
	attempt idempotency.Attempt
}

func (c *cachedClaim) Complete(ctx context.Context, result []byte) error {
	expires := time.Now().Add(c.attempt.TTL)
	if err := c.Claim.Complete(ctx, result); err != nil {
		return err
	}
	c.cache.put(ctx, c.key, c.attempt.Fingerprint, result, expires)
	return nil
}

// A breaker keeps a failing Redis from delaying every request: after a failure it lets one
// call through in each pause, until a call succeeds.
type breaker struct {
	nextTry atomic.Pointer[time.Time] // nil while Redis works
}

func (b *breaker) tripped() bool { return b.nextTry.Load() != nil }

func (b *breaker) allows(pause time.Duration) bool {
	next := b.nextTry.Load()
	return next == nil || (time.Now().After(*next) && b.nextTry.CompareAndSwap(next, new(time.Now().Add(pause))))
}

// trip reports whether this is the first failure in a row.
func (b *breaker) trip(pause time.Duration) bool {
	return b.nextTry.Swap(new(time.Now().Add(pause))) == nil
}

func (b *breaker) reset() {
	if b.tripped() {
		b.nextTry.Store(nil)
	}
}
