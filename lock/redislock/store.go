package redislock

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/internal/redisbatch"
	"github.com/acuan/acuan/internal/redischeck"
	"github.com/acuan/acuan/lock"
)

var (
	//go:embed scripts/steps.lua
	stepsSource string
	//go:embed scripts/extend.lua
	extendSource string
	//go:embed scripts/status.lua
	statusSource string

	stepsScript  = rueidis.NewLuaScript(stepsSource)
	extendScript = rueidis.NewLuaScript(extendSource)
	statusScript = rueidis.NewLuaScript(statusSource)
)

// Defaults for the zero fields of a [Config].
const (
	DefaultPrefix  = "acuan:lock:"
	DefaultTimeout = 3 * time.Second
)

// Config configures a [Store]. The zero value is usable.
type Config struct {
	// Prefix begins every key and channel. It must not contain braces.
	Prefix string
	// Timeout bounds each call to Redis.
	Timeout time.Duration
	// AllowEviction accepts a server that evicts keys when its memory is full,
	// and may so drop a lock that is held.
	AllowEviction bool
	// Logger is warned if the eviction policy cannot be read. The default is slog.Default().
	Logger *slog.Logger
}

// Store is a [lock.Store] in Redis. It needs no closing.
type Store struct {
	client  rueidis.Client
	config  Config
	channel string                    // followed by a listener's name
	batcher *redisbatch.Batcher[step] // with a lane for each namespace
}

var _ lock.Store = (*Store)(nil)

// New returns a store that uses client, which stays the caller's to close. It
// fails if Redis cannot be reached, or is set to evict keys.
func New(ctx context.Context, client rueidis.Client, config Config) (*Store, error) {
	config.Prefix = cmp.Or(config.Prefix, DefaultPrefix)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	switch {
	case client == nil:
		return nil, errors.New("redislock: the client is nil")
	case strings.ContainsAny(config.Prefix, "{}\x00"):
		return nil, fmt.Errorf("redislock: Config.Prefix is %q, want no braces or NUL", config.Prefix)
	case config.Timeout < 0:
		return nil, fmt.Errorf("redislock: Config.Timeout is %s, want a positive duration", config.Timeout)
	}
	check := redischeck.Check{
		Timeout: config.Timeout, AllowEviction: config.AllowEviction,
		Harm: "drop a lock that is held", Logger: cmp.Or(config.Logger, slog.Default()),
	}
	if err := check.Run(ctx, client); err != nil {
		return nil, wrap(err)
	}
	s := &Store{client: redischeck.FollowPrimary(client), config: config, channel: config.Prefix + "wake:"}
	s.batcher = redisbatch.New(config.Timeout, s.send)
	return s, nil
}

// Acquire implements [lock.Store].
func (s *Store) Acquire(_ context.Context, claim lock.Claim) (lock.Answer, error) {
	st, err := s.batcher.Do(claim.Namespace, step{claim: claim}, len(claim.Keys))
	if err != nil {
		return lock.Answer{}, wrap(err)
	}
	return st.answer, nil
}

// Release implements [lock.Store].
func (s *Store) Release(_ context.Context, hold lock.Hold) (int, error) {
	st, err := s.batcher.Do(hold.Namespace, step{claim: lock.Claim{Hold: hold}, release: true}, len(hold.Keys))
	if err != nil {
		return 0, wrap(err)
	}
	return len(hold.Keys) - st.missed, nil
}

// Extend implements [lock.Store]. It joins no batch, so no crowd holds it up.
func (s *Store) Extend(ctx context.Context, hold lock.Hold, ttl time.Duration) (bool, error) {
	held, err := s.run(ctx, extendScript, hold.Namespace, hold.Keys, hold.Token, strconv.FormatInt(redisbatch.Millis(ttl), 10)).AsBool()
	return held, wrap(err)
}

// Status implements [lock.Store].
func (s *Store) Status(ctx context.Context, namespace string, keys []string) ([]lock.Status, error) {
	reply, err := s.run(ctx, statusScript, namespace, keys).ToMessage()
	if err != nil {
		return nil, wrap(err)
	}
	replies, err := tuple(reply, len(keys))
	if err != nil {
		return nil, wrap(err)
	}
	statuses := make([]lock.Status, len(keys))
	for i, reply := range replies {
		pair, err := tuple(reply, 2)
		if err == nil {
			statuses[i], err = parseStatus(keys[i], pair)
		}
		if err != nil {
			return nil, wrap(err)
		}
	}
	return statuses, nil
}

// Listen implements [lock.Store]. It uses a connection of its own, since a
// subscription slows the calls that share one.
func (s *Store) Listen(ctx context.Context, listener string, wake func(message string)) error {
	conn, _ := s.client.Dedicate()
	defer conn.Close()
	// rueidis pings an idle connection, so one that stalls is closed too.
	closed := conn.SetPubSubHooks(rueidis.PubSubHooks{
		OnSubscription: func(rueidis.PubSubSubscription) { wake("") },
		OnMessage:      func(m rueidis.PubSubMessage) { wake(m.Message) },
	})
	if err := conn.Do(ctx, conn.B().Subscribe().Channel(s.channel+listener).Build()).Error(); err != nil {
		return wrap(err)
	}
	select {
	case err := <-closed:
		return wrap(cmp.Or(err, rueidis.ErrClosing))
	case <-ctx.Done():
		return wrap(ctx.Err())
	}
}

// run sends a script of its own on the locks of keys.
func (s *Store) run(ctx context.Context, script *rueidis.Lua, namespace string, keys []string, args ...string) rueidis.RedisResult {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	stem := s.stem(namespace)
	var text redisbatch.Text
	redisKeys := make([]string, len(keys))
	for i, key := range keys {
		redisKeys[i] = lockKey(&text, stem, key)
	}
	return script.Exec(ctx, s.client, redisKeys, args)
}

// stem begins the Redis keys of a namespace. The braces choose its hash slot.
// The length keeps namespaces apart whatever they contain, and the braces from being empty.
func (s *Store) stem(namespace string) string {
	return s.config.Prefix + "{" + strconv.Itoa(len(namespace)) + ":" + namespace + "}"
}

func lockKey(text *redisbatch.Text, stem, key string) string { return text.Join(stem, ":", key) }

func tuple(reply rueidis.RedisMessage, n int) ([]rueidis.RedisMessage, error) {
	items, err := reply.ToArray()
	if err == nil && len(items) != n {
		return nil, fmt.Errorf("a reply has %d items, want %d", len(items), n)
	}
	return items, err
}

// parseStatus reads an owner and the milliseconds left.
func parseStatus(key string, pair []rueidis.RedisMessage) (lock.Status, error) {
	owner, ownerErr := pair[0].ToString()
	left, err := pair[1].ToInt64()
	return lock.Status{Key: key, Held: owner != "", Owner: owner, Remaining: time.Duration(max(0, left)) * time.Millisecond}, cmp.Or(ownerErr, err)
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("redislock: %w", err)
}
