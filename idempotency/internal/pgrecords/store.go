package pgrecords

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/acuan/acuan/idempotency"
)

// Defaults for the zero fields of a [Config].
const (
	DefaultTimeout         = 10 * time.Second
	DefaultCommitTimeout   = 2 * time.Minute
	DefaultCleanupInterval = time.Minute
)

// NoCleanup as [Config.CleanupInterval] leaves expired records to [Store.Cleanup].
const NoCleanup time.Duration = -1

const cleanupBatch = 1000

// Config has the settings that both stores offer, and what each says of itself.
type Config struct {
	// Name is the store's package, and begins each error.
	Name string
	// Identity is the driver's own pool. Stores on the same pool have the same.
	Identity any
	// ErrNested is the error for a claim inside another on the same pool.
	ErrNested error

	Timeout, CommitTimeout, CleanupInterval time.Duration
	Logger                                  *slog.Logger
}

// Resolve returns the config with its defaults, or an error that names a bad field.
func (c Config) Resolve() (Config, error) {
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	c.CommitTimeout = cmp.Or(c.CommitTimeout, DefaultCommitTimeout)
	c.CleanupInterval = cmp.Or(c.CleanupInterval, DefaultCleanupInterval)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	switch {
	case c.Timeout < 0:
		return c, fmt.Errorf("%s: Config.Timeout is %s, want a positive duration", c.Name, c.Timeout)
	case c.CommitTimeout < 0:
		return c, fmt.Errorf("%s: Config.CommitTimeout is %s, want a positive duration", c.Name, c.CommitTimeout)
	case c.CleanupInterval < 0 && c.CleanupInterval != NoCleanup:
		return c, fmt.Errorf("%s: Config.CleanupInterval is %s, want a positive duration or NoCleanup", c.Name, c.CleanupInterval)
	}
	return c, nil
}

// A Store keeps records in PostgreSQL.
type Store struct {
	pool   Pool
	config Config
	places *semaphore.Weighted
	leave  func() // gives up this store's use of places

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

var _ idempotency.GenerationSource = (*Store)(nil)

// New returns a Store on a pool. The config is one that [Config.Resolve] has returned.
func New(pool Pool, config Config) *Store {
	s := &Store{pool: pool, config: config}
	s.places, s.leave = places.Get(config.Identity, semaphore.NewWeighted(wholePool))
	s.life, s.stop = context.WithCancel(context.Background())
	if config.CleanupInterval != NoCleanup {
		s.running.Go(s.keepClean)
	}
	return s
}

// Close ends the store's goroutines.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
	s.leave()
}

// pause reports false if the store is closed first.
func (s *Store) pause(d time.Duration) bool {
	select {
	case <-s.life.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (s *Store) run(ctx context.Context, statement Statement) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	return s.pool.Run(ctx, statement)
}

func (s *Store) keepClean() {
	for s.pause(s.config.CleanupInterval) {
		if _, err := s.Cleanup(s.life); err != nil && s.life.Err() == nil {
			s.config.Logger.Warn("deleting expired idempotency records failed", "error", err)
		}
	}
}

// Cleanup deletes the expired records in small transactions, and returns their number.
func (s *Store) Cleanup(ctx context.Context) (deleted int64, err error) {
	const deleteBatch = `
		WITH deleted AS (
			DELETE FROM acuan.idempotency_records WHERE id = ANY (ARRAY(
				SELECT id FROM acuan.idempotency_records WHERE expires_at <= now()
				ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED))
			RETURNING 1)
		SELECT count(*) FROM deleted`
	for {
		var count int64
		if err := s.run(ctx, Statement{SQL: deleteBatch, Args: []any{cleanupBatch}, Into: []any{&count}}); err != nil {
			return deleted, fmt.Errorf("%s: deleting expired records: %w", s.config.Name, err)
		}
		deleted += count
		if count < cleanupBatch {
			return deleted, nil
		}
	}
}
