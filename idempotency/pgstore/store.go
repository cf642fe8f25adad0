package pgstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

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

// Config configures a [Store]. The zero value is usable.
type Config struct {
	// Isolation is the transaction's level. The default is READ COMMITTED, whatever the
	// database's own default is. At a stricter level a duplicate that arrives just as the
	// first request commits may start its handler; its transaction then never commits.
	Isolation pgx.TxIsoLevel
	// Timeout bounds a claim, with its wait for a connection, a rollback, and each batch of the clean-up.
	Timeout time.Duration
	// CommitTimeout bounds the commit.
	CommitTimeout time.Duration
	// CleanupInterval is how often expired records are deleted. They are never replayed.
	CleanupInterval time.Duration
	// Logger gets failures of the clean-up. The default is [slog.Default].
	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	c.Isolation = cmp.Or(c.Isolation, pgx.ReadCommitted)
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	c.CommitTimeout = cmp.Or(c.CommitTimeout, DefaultCommitTimeout)
	c.CleanupInterval = cmp.Or(c.CleanupInterval, DefaultCleanupInterval)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) validate() error {
	switch {
	case c.Isolation != pgx.ReadCommitted && c.Isolation != pgx.RepeatableRead && c.Isolation != pgx.Serializable:
		return fmt.Errorf("pgstore: Config.Isolation is %q, want read committed, repeatable read or serializable", c.Isolation)
	case c.Timeout < 0:
		return fmt.Errorf("pgstore: Config.Timeout is %s, want a positive duration", c.Timeout)
	case c.CommitTimeout < 0:
		return fmt.Errorf("pgstore: Config.CommitTimeout is %s, want a positive duration", c.CommitTimeout)
	case c.CleanupInterval < 0 && c.CleanupInterval != NoCleanup:
		return fmt.Errorf("pgstore: Config.CleanupInterval is %s, want a positive duration or NoCleanup", c.CleanupInterval)
	}
	return nil
}

// A Store keeps records in PostgreSQL. It is safe for concurrent use.
type Store struct {
	pool    *pgxpool.Pool
	config  Config
	stop    context.CancelFunc
	cleaner sync.WaitGroup
}

var _ idempotency.Store = (*Store)(nil)

// New returns a Store on a database that [Migrate] has prepared. Close it before the pool.
func New(pool *pgxpool.Pool, config Config) (*Store, error) {
	if pool == nil {
		return nil, errors.New("pgstore: the pool is nil")
	}
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Store{pool: pool, config: config, stop: stop}
	if config.CleanupInterval != NoCleanup {
		s.cleaner.Go(func() { s.cleanUntil(ctx) })
	}
	return s, nil
}

// Close ends the clean-up. The pool stays open.
func (s *Store) Close() {
	s.stop()
	s.cleaner.Wait()
}

func (s *Store) cleanUntil(ctx context.Context) {
	ticker := time.NewTicker(s.config.CleanupInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if _, err := s.Cleanup(ctx); err != nil && ctx.Err() == nil {
			s.config.Logger.Warn("pgstore: deleting expired records failed", "error", err)
		}
	}
}

// Cleanup deletes the expired records and returns their number. It works in small
// transactions, and several nodes can run it at once without waiting for each other.
func (s *Store) Cleanup(ctx context.Context) (deleted int64, err error) {
	const deleteBatch = `
		DELETE FROM acuan.idempotency_records WHERE id = ANY (ARRAY(
			SELECT id FROM acuan.idempotency_records WHERE expires_at <= now()
			ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED))`
	for {
		bounded, cancel := context.WithTimeout(ctx, s.config.Timeout)
		tag, err := s.pool.Exec(bounded, deleteBatch, cleanupBatch)
		cancel()
		if err != nil {
			return deleted, fmt.Errorf("pgstore: deleting expired records: %w", err)
		}
		if deleted += tag.RowsAffected(); tag.RowsAffected() < cleanupBatch {
			return deleted, nil
		}
	}
}
