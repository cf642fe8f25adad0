package redisstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/redisbatch"
	"github.com/acuan/acuan/internal/redischeck"
)

// Defaults for the zero fields of a [Config].
const (
	DefaultPrefix  = "acuan:idem:"
	DefaultTimeout = 2 * time.Second
)

// retryPause separates the attempts to end a claim while Redis does not answer.
const retryPause = 50 * time.Millisecond

// A value in Redis is a mark, the fingerprint, and then a claim's token or a record's result.
const (
	claimMark  = 'c'
	recordMark = 'r'

	valuePrefix = 1 + len(idempotency.Digest{})
	claimSize   = valuePrefix + 16
)

// Config configures a [Store]. The zero value is usable.
type Config struct {
	// Prefix begins every Redis key. Stores with the same prefix share their keys.
	// Only one program on a Redis may leave it empty: [New] refuses a second.
	Prefix string
	// Timeout bounds each exchange with Redis, and the retries of a record that could not be written.
	Timeout time.Duration
	// AllowEviction accepts a maxmemory-policy other than noeviction.
	// An evicted record lets its effect repeat.
	AllowEviction bool
	// DisableBatching gives every script one key, as is done on a Cluster anyway. Set it
	// behind a proxy that shards keys while it looks like one server.
	DisableBatching bool
	// Logger gets a warning if the eviction policy cannot be read. The default is [slog.Default].
	Logger *slog.Logger
}

// A Store keeps claims and records in Redis alone. It is safe for concurrent use, and needs no closing.
type Store struct {
	client  rueidis.Client
	config  Config
	batcher *redisbatch.Batcher[step]

	replaysInARow atomic.Int64
}

var _ idempotency.Store = (*Store)(nil)

// New returns a Store that uses client, which stays the caller's to close. It fails if Redis
// does not answer or would evict records.
func New(ctx context.Context, client rueidis.Client, config Config) (*Store, error) {
	if client == nil {
		return nil, errors.New("redisstore: the client is nil")
	}
	config.DisableBatching = config.DisableBatching || client.Mode() == rueidis.ClientModeCluster
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	if config.Timeout < 0 {
		return nil, fmt.Errorf("redisstore: Config.Timeout is %s, want a positive duration", config.Timeout)
	}
	check := redischeck.Check{
		Timeout: config.Timeout, AllowEviction: config.AllowEviction, Logger: cmp.Or(config.Logger, slog.Default()),
		Harm: "drop a record and let its effect repeat",
	}
	if err := check.Run(ctx, client); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	if config.Prefix == "" {
		config.Prefix = DefaultPrefix
		if err := reserveDefaultPrefix(ctx, client, config); err != nil {
			return nil, err
		}
	}
	s := &Store{client: redischeck.FollowPrimary(client), config: config}
	s.batcher = redisbatch.New(config.Timeout, s.send)
	return s, nil
}

// Claim implements [idempotency.Store]. It waits for Redis's answer, up to the timeout, even
// if ctx ends first: a claim that nobody knows of would block its key for a whole lease.
func (s *Store) Claim(_ context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	var value [claimSize]byte
	appendValue(value[:0], claimMark, a.Fingerprint, nil)
	_, _ = rand.Read(value[valuePrefix:]) // never fails

	held, err := s.apply(step{verb: verbClaim, id: a.ID, claim: value, expiry: a.Lease})
	if err != nil {
		return idempotency.Answer{}, fmt.Errorf("redisstore: claiming a key: %w", err)
	}
	if held == nil {
		return idempotency.Answer{State: idempotency.StateAcquired, Claim: &claim{store: s, attempt: a, value: value}}, nil
	}
	return decodeValue(held, a.Fingerprint)
}

// A claim is a lease on a key, recognised by the random token in its value.
type claim struct {
	store   *Store
	attempt idempotency.Attempt
	value   [claimSize]byte
}

func (*claim) Bind(ctx context.Context) (context.Context, bool) { return ctx, false }

func (c *claim) Renew(context.Context) error {
	return c.do(step{verb: verbRenew, expiry: c.attempt.Lease})
}

// Complete tries again through a short outage, since the effect has happened by now.
func (c *claim) Complete(_ context.Context, result []byte) error {
	giveUp := time.Now().Add(c.store.config.Timeout)
	for {
		err := c.do(step{verb: verbComplete, expiry: c.attempt.TTL, result: result})
		if err == nil || errors.Is(err, idempotency.ErrClaimLost) || errors.Is(err, rueidis.ErrClosing) || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(retryPause)
	}
}

func (c *claim) Release(context.Context) error {
	if err := c.do(step{verb: verbRelease}); !errors.Is(err, idempotency.ErrClaimLost) {
		return err
	}
	return nil
}

func (c *claim) do(st step) error {
	st.id, st.claim = c.attempt.ID, c.value
	held, err := c.store.apply(st)
	if err != nil {
		return fmt.Errorf("redisstore: %w", err)
	}
	if held != nil {
		return idempotency.ErrClaimLost
	}
	return nil
}

func appendKey(dst []byte, prefix string, id idempotency.Digest) []byte {
	return hex.AppendEncode(append(dst, prefix...), id[:])
}

func appendValue(dst []byte, mark byte, fingerprint idempotency.Digest, rest []byte) []byte {
	return append(append(append(dst, mark), fingerprint[:]...), rest...)
}

func decodeValue(value []byte, fingerprint idempotency.Digest) (idempotency.Answer, error) {
	switch {
	case len(value) < valuePrefix || (value[0] != claimMark && value[0] != recordMark):
		return idempotency.Answer{}, errors.New("redisstore: a key under the prefix holds some other program's value")
	case !bytes.Equal(value[1:valuePrefix], fingerprint[:]):
		return idempotency.Answer{State: idempotency.StateConflict}, nil
	case value[0] == recordMark:
		return idempotency.Answer{State: idempotency.StateCompleted, Result: value[valuePrefix:]}, nil
	}
	return idempotency.Answer{State: idempotency.StateInFlight}, nil
}
