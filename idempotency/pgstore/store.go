package pgstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
	"github.com/acuan/acuan/internal/pgpool"
)

// Defaults for the zero fields of a [Config]: 10 s, 2 minutes and 1 minute.
const (
	DefaultTimeout         = pgrecords.DefaultTimeout
	DefaultCommitTimeout   = pgrecords.DefaultCommitTimeout
	DefaultCleanupInterval = pgrecords.DefaultCleanupInterval
)

// NoCleanup as [Config.CleanupInterval] leaves expired records to [Store.Cleanup].
const NoCleanup = pgrecords.NoCleanup

// keepConnections is the most connections that calls of idempotency.Keep open beside the pool.
const keepConnections = 4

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
	// Logger gets failures of the work in the background. The default is [slog.Default].
	Logger *slog.Logger
}

// A Store keeps records in PostgreSQL. It is safe for concurrent use.
type Store struct {
	records *pgrecords.Store
	bound   *pgbound.Pool
	beside  *pgxpool.Pool
}

var _ idempotency.GenerationSource = (*Store)(nil)

// New returns a Store on a database that [Migrate] has prepared. Close it before the pool.
func New(pool *pgxpool.Pool, config Config) (*Store, error) {
	if pool == nil {
		return nil, errors.New("pgstore: the pool is nil")
	}
	level := cmp.Or(config.Isolation, pgx.ReadCommitted)
	if level != pgx.ReadCommitted && level != pgx.RepeatableRead && level != pgx.Serializable {
		return nil, fmt.Errorf("pgstore: Config.Isolation is %q, want read committed, repeatable read or serializable", level)
	}
	shared, err := pgrecords.Config{
		Name: "pgstore", Identity: pool, ErrNested: ErrNested,
		Timeout: config.Timeout, CommitTimeout: config.CommitTimeout, CleanupInterval: config.CleanupInterval, Logger: config.Logger,
	}.Resolve()
	if err != nil {
		return nil, err
	}
	beside, err := pgpool.Clone(context.Background(), pool, keepConnections)
	if err != nil {
		return nil, fmt.Errorf("pgstore: %w", err)
	}
	bound := pgbound.Share(pool, shared.Logger)
	records := pgrecords.New(driver{pool: pool, size: int(pool.Stat().MaxConns()), beside: beside, bound: bound, level: level}, shared)
	return &Store{records: records, bound: bound, beside: beside}, nil
}

// Close ends the work in the background. The pool stays open.
func (s *Store) Close() {
	s.records.Close()
	s.bound.Close()
	s.beside.Close()
}

// Claim implements [idempotency.Store].
func (s *Store) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	return s.records.Claim(ctx, a)
}

// WatchGeneration implements [idempotency.GenerationSource].
func (s *Store) WatchGeneration(confirm func(context.Context, idempotency.Generation)) {
	s.records.WatchGeneration(confirm)
}

// Cleanup deletes the expired records and returns their number. It works in small
// transactions, and several nodes can run it at once without waiting for each other.
func (s *Store) Cleanup(ctx context.Context) (deleted int64, err error) {
	return s.records.Cleanup(ctx)
}
