package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
)

// NoCleanup as [Config.CleanupInterval] leaves expired records to [Store.Cleanup].
const NoCleanup = pgrecords.NoCleanup

// Config configures a [Store]. The zero value is usable.
type Config struct {
	// Isolation is the transaction's level. The default is READ COMMITTED, whatever the
	// database's own default is. At a stricter level a duplicate that arrives just as the
	// first request commits may start its handler; its transaction then never commits.
	Isolation sql.IsolationLevel
	// Timeout bounds a claim, with its wait for a connection, a rollback, and each batch of
	// the clean-up. The default is 10 s.
	Timeout time.Duration
	// CommitTimeout bounds the commit. The default is 2 minutes.
	CommitTimeout time.Duration
	// CleanupInterval is how often expired records are deleted. The default is a minute.
	CleanupInterval time.Duration
	// Logger gets failures of the work in the background. The default is [slog.Default].
	Logger *slog.Logger
}

var levels = map[sql.IsolationLevel]pgx.TxIsoLevel{
	sql.LevelReadCommitted:  pgx.ReadCommitted,
	sql.LevelRepeatableRead: pgx.RepeatableRead,
	sql.LevelSerializable:   pgx.Serializable,
}

// Migrate creates or updates the store's table. It is safe to repeat, also from several nodes at once.
func Migrate(ctx context.Context, db *sql.DB) error {
	// At a stricter level a node that waited for another would not see what that one did.
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return fmt.Errorf("sqlstore: migrating: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // fails after a commit
	scripts := Migrations()
	err = fs.WalkDir(scripts, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		script, err := fs.ReadFile(scripts, name)
		if err == nil {
			_, err = tx.ExecContext(ctx, string(script))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("sqlstore: migrating: %w", err)
	}
	return tx.Commit()
}

// Migrations returns the migrations as SQL files, for a host's own tool.
func Migrations() fs.FS { return pgrecords.Schema.Scripts() }

// A Store keeps records in PostgreSQL. It is safe for concurrent use.
type Store struct {
	records *pgrecords.Store
	pool    *pool
}

var _ idempotency.GenerationSource = (*Store)(nil)

// New returns a Store on a database that [Migrate] has prepared. Close the store before db.
// If db has a limit on its open connections, the store raises it by those that it holds for itself.
func New(db *sql.DB, config Config) (*Store, error) {
	if db == nil {
		return nil, errors.New("sqlstore: the database is nil")
	}
	level, known := levels[cmp.Or(config.Isolation, sql.LevelReadCommitted)]
	if !known {
		return nil, fmt.Errorf("sqlstore: Config.Isolation is %q, want read committed, repeatable read or serializable", config.Isolation)
	}
	shared, err := pgrecords.Config{
		Name: "sqlstore", Identity: db, ErrNested: ErrNested,
		Timeout: config.Timeout, CommitTimeout: config.CommitTimeout, CleanupInterval: config.CleanupInterval, Logger: config.Logger,
	}.Resolve()
	if err != nil {
		return nil, err
	}
	p := &pool{db: db, level: level, lender: newLender()}
	p.limit, p.releaseLimit = limits.Get(db, &limit{db: db})
	p.watcher = pgbound.NewWatcher(watchedDB{db: db, limit: p.limit}, pgbound.Config{Logger: shared.Logger})
	return &Store{records: pgrecords.New(p, shared), pool: p}, nil
}

// Close ends the work in the background. The database stays open.
func (s *Store) Close() {
	s.records.Close()
	s.pool.watcher.Close()
	s.pool.releaseLimit()
	_ = s.pool.lender.Close() // it has no connection of its own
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
