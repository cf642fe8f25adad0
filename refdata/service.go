package refdata

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Config tunes a [Service]. The zero value is usable.
type Config struct {
	// MaxStaleness is how long reads are answered from memory while PostgreSQL
	// is unreachable; after it they fail with [ErrUnavailable]. Default 30 s.
	MaxStaleness time.Duration
	// CacheBytes bounds the estimated size of what is held in memory: a half for
	// baselines, a quarter for tenants' codes, and a quarter for search indexes,
	// old revisions and import plans. Default 2 GiB.
	CacheBytes int64
	// MaxTenantCodes is how many codes one tenant may have in one value set.
	// Default 10,000.
	MaxTenantCodes int
	// Observe is told of each piece of work on the database. It must be quick.
	Observe func(op Operation, took time.Duration, err error)
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Operation is a kind of work on the database.
type Operation string

// The operations that [Config.Observe] is told of.
const (
	OperationWrite Operation = "write" // a mutation
	OperationLoad  Operation = "load"  // a read into memory
	OperationPoll  Operation = "poll"  // a look for other nodes' changes
)

// Actor is who makes a change, for its audit record and event.
type Actor struct {
	TenantID      string // required for tenant codes and selections
	Subject       string // the user or program; required
	CorrelationID string
}

func (a Actor) check() error {
	var f faults
	if f.required("actor", a.Subject, maxActor); f.count == 0 && len(a.Subject) > maxActor {
		f.add("actor", "must be at most %d bytes", maxActor)
	}
	f.text("correlationId", a.CorrelationID, maxActor)
	return cmp.Or(checkTenant(a.TenantID), f.err())
}

// Service reads and changes reference data in PostgreSQL. Each mutation is one
// transaction with its audit record, event and history. The Service checks no
// permissions. It is safe for concurrent use, and any number may share a database.
type Service struct {
	*Resolver
	pool   *pgxpool.Pool
	cache  *cache
	config Config
	close  func()

	bound     *boundTx
	ifVersion *int64
}

type boundTx struct {
	tx      pgx.Tx
	written map[layerKey]int64
}

// New returns a Service on a migrated database (see package migrations). Besides
// using pool it opens up to four connections of its own, until Close.
func New(ctx context.Context, pool *pgxpool.Pool, config Config) (*Service, error) {
	if config.MaxStaleness < 0 || config.CacheBytes < 0 || config.MaxTenantCodes < 0 {
		return nil, fmt.Errorf("refdata: Config.MaxStaleness (%s), CacheBytes (%d) and MaxTenantCodes (%d) must not be negative",
			config.MaxStaleness, config.CacheBytes, config.MaxTenantCodes)
	}
	config.MaxStaleness = cmp.Or(config.MaxStaleness, 30*time.Second)
	config.CacheBytes = max(cmp.Or(config.CacheBytes, 2<<30), 1<<20)
	config.MaxTenantCodes = cmp.Or(config.MaxTenantCodes, 10_000)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if config.Observe == nil {
		config.Observe = func(Operation, time.Duration, error) {}
	}
	c, err := openCache(ctx, pool, config)
	if err != nil {
		return nil, fmt.Errorf("refdata: %w", err)
	}
	polling, stop := context.WithCancel(context.WithoutCancel(ctx))
	var done sync.WaitGroup
	done.Go(func() { c.poller.run(polling) })
	return &Service{
		Resolver: &Resolver{source: c, derived: c.derived}, pool: pool, cache: c, config: config,
		close: sync.OnceFunc(func() {
			stop()
			done.Wait()
			c.closePools()
		}),
	}, nil
}

// Close stops the Service's polling and closes its own connections. The pool
// given to New stays open.
func (s *Service) Close() { s.close() }

// WithTx returns a Service that works in the caller's transaction, so that the
// caller's own writes commit together with its mutations. A refusal leaves the
// transaction usable. Above READ COMMITTED, a write to a set that has changed since
// the transaction's snapshot is [ErrUnavailable]: begin anew. Like tx, the result
// is not for concurrent use, and its [Resolver] still answers with committed data.
func (s *Service) WithTx(tx pgx.Tx) *Service {
	bound := *s
	bound.bound = &boundTx{tx: tx, written: map[layerKey]int64{}}
	return &bound
}

// Committed tells a Service from [Service.WithTx] that its transaction has been
// committed. Its changes then show on this node at once, not only within a second.
func (s *Service) Committed() {
	if s.bound != nil {
		for key, version := range s.bound.written {
			s.cache.markBelow(key, version)
		}
	}
}

// IfVersion returns a Service that refuses with [ErrStaleEdit] to update,
// deprecate or restore a value set or code, or to change a selection, whose
// Version is another. Use it to save a form that may have gone stale.
func (s *Service) IfVersion(version int64) *Service {
	guarded := *s
	guarded.ifVersion = &version
	return &guarded
}

func (s *Service) checkVersion(actual int64) error {
	if s.ifVersion != nil && *s.ifVersion != actual {
		return refuse(ErrStaleEdit, "it has been changed since you read it (version %d, now %d)", *s.ifVersion, actual)
	}
	return nil
}

func (s *Service) db() batcher {
	if s.bound != nil {
		return s.bound.tx
	}
	return s.pool
}

// mutate runs fn in the caller's transaction or a new one. fn returns the layer
// that it changed and its new version.
func (s *Service) mutate(ctx context.Context, by Actor, fn func(pgx.Tx) (layerKey, int64, error)) (err error) {
	if err := by.check(); err != nil {
		return err
	}
	start := time.Now()
	var key layerKey
	var version int64
	run := func(tx pgx.Tx) (err error) {
		key, version, err = fn(tx)
		return err
	}
	if s.bound == nil {
		err = atomically(ctx, func(ctx context.Context) (pgx.Tx, error) {
			return s.pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
		}, run)
		s.cache.markBelow(key, version) // even after an error: the commit may have gone through
	} else if err = run(s.bound.tx); err == nil {
		s.bound.written[key] = max(version, s.bound.written[key])
	}
	err = translate(err)
	s.config.Observe(OperationWrite, time.Since(start), err)
	return err
}

// baselineOf returns, in memory, a set that was just read through db: the cached
// one, unless db is a transaction that has changed it.
func (s *Service) baselineOf(ctx context.Context, db batcher, set ValueSet) (baseline, error) {
	s.cache.markBelow(layerKey{set: set.Key}, set.Version)
	b, err := s.cache.baseline(ctx, set.Key)
	if err != nil || b.set.Version >= set.Version {
		return b, err
	}
	return catchUp(ctx, db, set.Key, b)
}

// currentBaseline is baselineOf by key: never behind the database.
func (s *Service) currentBaseline(ctx context.Context, key string) (baseline, error) {
	set, err := s.GetValueSet(ctx, key)
	if err != nil {
		return noBaseline, err
	}
	b, err := s.baselineOf(ctx, s.db(), set)
	return b, translate(err)
}
