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
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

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
	channel string // followed by a listener's name

	roundTrip atomic.Int64 // in nanoseconds
	timeout   atomic.Pointer[sharedTimeout]

	mu    sync.Mutex
	lanes map[string]*lane // by namespace, while it has calls under way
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
	s := &Store{client: client, config: config, channel: config.Prefix + "wake:", lanes: map[string]*lane{}}
	s.roundTrip.Store(int64(spacing * maxInFlight)) // until the first reply
	return s, nil
}

// Acquire implements [lock.Store].
func (s *Store) Acquire(_ context.Context, claim lock.Claim) (lock.Answer, error) {
	reply, err := s.submit(&step{claim: claim})
	if err != nil {
		return lock.Answer{}, wrap(err)
	}
	if reply.IsInt64() {
		serial, err := reply.ToInt64()
		return lock.Answer{Serial: serial}, wrap(err)
	}
	refusal, err := tuple(reply, 4)
	if err != nil {
		return lock.Answer{}, wrap(err)
	}
	ticket, ticketErr := refusal[0].ToInt64()
	index, indexErr := refusal[1].ToInt64()
	blocker, err := parseStatus(claim.Keys[index], refusal[2:])
	return lock.Answer{Ticket: ticket, Blocker: blocker}, wrap(cmp.Or(ticketErr, indexErr, err))
}

// Release implements [lock.Store].
func (s *Store) Release(_ context.Context, hold lock.Hold) (int, error) {
	reply, err := s.submit(&step{claim: lock.Claim{Hold: hold}, release: true})
	if err != nil {
		return 0, wrap(err)
	}
	released, err := reply.ToInt64()
	return int(released), wrap(err)
}

// Extend implements [lock.Store]. It joins no batch, so no crowd holds it up.
func (s *Store) Extend(ctx context.Context, hold lock.Hold, ttl time.Duration) (bool, error) {
	keys := appendLockKeys(nil, s.stem(hold.Namespace), hold.Keys)
	held, err := s.run(ctx, extendScript, keys, []string{hold.Token, millis(ttl)}).AsBool()
	return held, wrap(err)
}

// Status implements [lock.Store].
func (s *Store) Status(ctx context.Context, namespace string, keys []string) ([]lock.Status, error) {
	replies, err := results(s.run(ctx, statusScript, appendLockKeys(nil, s.stem(namespace), keys), nil), len(keys))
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
func (s *Store) Listen(ctx context.Context, listener string, wake func(token string)) error {
	conn, _ := s.client.Dedicate()
	defer conn.Close()
	ctx = rueidis.WithOnSubscriptionHook(ctx, func(rueidis.PubSubSubscription) { wake("") })
	subscribe := conn.B().Subscribe().Channel(s.channel + listener).Build()
	return wrap(conn.Receive(ctx, subscribe, func(m rueidis.PubSubMessage) { wake(m.Message) }))
}

func (s *Store) run(ctx context.Context, script *rueidis.Lua, keys, args []string) rueidis.RedisResult {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	return script.Exec(ctx, s.client, keys, args)
}

// results reads the answer of a script that gives n replies.
func results(answer rueidis.RedisResult, n int) ([]rueidis.RedisMessage, error) {
	reply, err := answer.ToMessage()
	if err != nil {
		return nil, err
	}
	return tuple(reply, n)
}

// stem begins the Redis keys of a namespace. The braces choose its hash slot.
// The length keeps namespaces apart whatever they contain, and the braces from being empty.
func (s *Store) stem(namespace string) string {
	return s.config.Prefix + "{" + strconv.Itoa(len(namespace)) + ":" + namespace + "}"
}

func appendLockKeys(redisKeys []string, stem string, keys []string) []string {
	for _, key := range keys {
		redisKeys = append(redisKeys, stem+":"+key)
	}
	return redisKeys
}

// millis rounds up, so that a lock never ends sooner than its holder reckons.
func millis(d time.Duration) string {
	return strconv.FormatInt((d + time.Millisecond - 1).Milliseconds(), 10)
}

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
