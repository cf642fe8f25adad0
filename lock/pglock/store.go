package pglock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/lock"
)

// Defaults for the zero fields of a [Config].
const (
	DefaultMaxConns        = 4
	DefaultTimeout         = 3 * time.Second
	DefaultCleanupInterval = 30 * time.Second
)

// Config configures a [Store]. The zero value is usable.
type Config struct {
	// MaxConns bounds the connections for taking, releasing and inspecting
	// locks. The store also opens up to two for renewals, and
	// one for each Locker that has waiters.
	MaxConns int32
	// Timeout bounds each step.
	Timeout time.Duration
	// CleanupInterval is how often the rows of locks that ran out are deleted.
	// They block nobody meanwhile.
	CleanupInterval time.Duration
	// Logger hears of clean-ups that fail. The default is slog.Default().
	Logger *slog.Logger
}

// Store is a [lock.Store] in PostgreSQL.
type Store struct {
	config   Config
	steps    *pgxpool.Pool
	renewals *pgxpool.Pool // apart, so that a crowd of callers cannot cost a holder its lease
	stop     context.CancelFunc
	sweeping sync.WaitGroup
	notified atomic.Bool // a listener has found that NOTIFY reaches it
}

var _ lock.Store = (*Store)(nil)

// New returns a store in the database of pool, which [Migrate] has prepared.
// It uses only the pool's settings, and connects when first needed.
func New(pool *pgxpool.Pool, config Config) (*Store, error) {
	config.MaxConns = cmp.Or(config.MaxConns, DefaultMaxConns)
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.CleanupInterval = cmp.Or(config.CleanupInterval, DefaultCleanupInterval)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	switch {
	case pool == nil:
		return nil, errors.New("pglock: the pool is nil")
	case config.MaxConns < 0:
		return nil, fmt.Errorf("pglock: Config.MaxConns is %d, want a positive number", config.MaxConns)
	case config.Timeout < 0:
		return nil, fmt.Errorf("pglock: Config.Timeout is %s, want a positive duration", config.Timeout)
	case config.CleanupInterval < 0:
		return nil, fmt.Errorf("pglock: Config.CleanupInterval is %s, want a positive duration", config.CleanupInterval)
	}

	s := &Store{config: config}
	var err error
	s.steps, err = s.poolLike(pool, config.MaxConns)
	if err != nil {
		return nil, err
	}
	s.renewals, err = s.poolLike(pool, 2)
	if err != nil {
		s.steps.Close()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.sweeping.Go(func() { s.keepSweeping(ctx) })
	return s, nil
}

func (s *Store) poolLike(model *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	pool, err := pgpool.CloneWith(context.Background(), model, pgpool.Options{Size: size, ConnectTimeout: s.config.Timeout, Unprepared: true})
	if err != nil {
		return nil, fmt.Errorf("pglock: %w", err)
	}
	return pool, nil
}

// Close ends the store's connections and goroutines. Close its Lockers first.
func (s *Store) Close() {
	s.stop()
	s.sweeping.Wait()
	s.steps.Close()
	s.renewals.Close()
}

// Acquire implements [lock.Store].
func (s *Store) Acquire(ctx context.Context, claim lock.Claim) (answer lock.Answer, err error) {
	handOver := claim.HandOver && s.notified.Load() // a listener that polls looks only at places
	err = s.step(ctx, s.steps, func(row pgx.Row) error {
		return row.Scan(&answer.Serial, &answer.Ticket, &answer.Blocker.Key, &answer.Blocker.Owner, (*microseconds)(&answer.Blocker.Remaining))
	}, `SELECT * FROM acuan.lock_acquire($1, $2, $3, $4, $5, $6, $7, $8)`,
		claim.Namespace, claim.Keys, claim.Token, claim.Owner, claim.TTL, claim.Wait, claim.Ticket, handOver)
	answer.Blocker.Held = answer.Blocker.Owner != ""
	return answer, err
}

// Extend implements [lock.Store].
func (s *Store) Extend(ctx context.Context, hold lock.Hold, ttl time.Duration) (held bool, err error) {
	err = s.step(ctx, s.renewals, func(row pgx.Row) error { return row.Scan(&held) },
		`SELECT acuan.lock_extend($1, $2, $3, $4)`, hold.Namespace, hold.Keys, hold.Token, ttl)
	return held, err
}

// Release implements [lock.Store].
func (s *Store) Release(ctx context.Context, hold lock.Hold) (released int, err error) {
	err = s.step(ctx, s.steps, func(row pgx.Row) error { return row.Scan(&released) },
		`SELECT acuan.lock_release($1, $2, $3)`, hold.Namespace, hold.Keys, hold.Token)
	return released, err
}

// Status implements [lock.Store].
func (s *Store) Status(ctx context.Context, namespace string, keys []string) ([]lock.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	rows, _ := s.steps.Query(ctx, `
		SELECT k.key, l.key IS NOT NULL, coalesce(l.owner, ''), acuan.lock_micros(l.expires_at - clock_timestamp())
		FROM unnest($2::text[]) WITH ORDINALITY k (key, position)
		LEFT JOIN acuan.locks l ON l.namespace = $1 AND l.key = k.key AND l.expires_at > now()
		ORDER BY k.position`, namespace, keys)
	statuses, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (status lock.Status, err error) {
		err = row.Scan(&status.Key, &status.Held, &status.Owner, (*microseconds)(&status.Remaining))
		return status, err
	})
	return statuses, wrap(err)
}

// microseconds reads what acuan.lock_micros returns.
type microseconds time.Duration

func (m *microseconds) ScanInt64(n pgtype.Int8) error {
	*m = microseconds(time.Duration(n.Int64) * time.Microsecond)
	return nil
}

// step runs one statement in one round trip. The functions must see what was
// committed while they waited for their keys, whatever isolation level the
// database defaults to.
func (s *Store) step(ctx context.Context, pool *pgxpool.Pool, scan func(pgx.Row) error, sql string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, s.config.Timeout)
	defer cancel()
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(sql, args...).QueryRow(scan)
	batch.Queue(`COMMIT`)
	return wrap(pool.SendBatch(ctx, &batch).Close())
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	const undefinedSchema, undefinedFunction, undefinedTable = "3F000", "42883", "42P01"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && (e.Code == undefinedSchema || e.Code == undefinedFunction || e.Code == undefinedTable) {
		return fmt.Errorf("pglock: the tables are missing or out of date; call pglock.Migrate: %w", err)
	}
	return fmt.Errorf("pglock: %w", err)
}
