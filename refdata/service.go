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

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/store"
	"github.com/acuan/acuan/refdata/internal/turns"
	"github.com/acuan/acuan/refdata/migrations"
	"github.com/acuan/acuan/refdata/resolve"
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

func (c Config) withDefaults() (Config, error) {
	if c.MaxStaleness < 0 || c.CacheBytes < 0 || c.MaxTenantCodes < 0 {
		return c, fmt.Errorf("refdata: Config.MaxStaleness (%s), CacheBytes (%d) and MaxTenantCodes (%d) must not be negative",
			c.MaxStaleness, c.CacheBytes, c.MaxTenantCodes)
	}
	c.MaxStaleness = cmp.Or(c.MaxStaleness, 30*time.Second)
	c.CacheBytes = max(cmp.Or(c.CacheBytes, cache.DefaultBytes), 1<<20)
	c.MaxTenantCodes = cmp.Or(c.MaxTenantCodes, 10_000)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Observe == nil {
		c.Observe = func(Operation, time.Duration, error) {}
	}
	return c, nil
}

// Service reads and changes reference data in PostgreSQL. Each mutation is one
// transaction with its audit record, event and history. The Service checks no
// permissions. It is safe for concurrent use, and any number may share a database.
type Service struct {
	*Resolver
	pool   *pgxpool.Pool
	source *store.Source
	cache  *cache.Cache
	lines  *turns.Table[line] // of the writers that wait for a set
	config Config
	close  func()

	bound        *boundTx
	ifVersion    *int64
	importTenant *string // nil where imports go into the baseline
}

// boundTx is a caller's transaction, and the versions that have been written in it.
type boundTx struct {
	tx      pgx.Tx
	written map[layer.Key]layer.Stamp
	// postponed collects the checks of links while several sets are written together.
	postponed *[]linkCheck
}

// New returns a Service on a migrated database (see package migrations). Besides
// using pool it opens up to six connections of its own, until Close.
func New(ctx context.Context, pool *pgxpool.Pool, config Config) (*Service, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := migrations.CheckSchema(ctx, pool); err != nil {
		return nil, fmt.Errorf("refdata: %w", err)
	}
	source, err := store.OpenSource(ctx, pool, store.SourceConfig{
		MaxStaleness: config.MaxStaleness,
		Logger:       config.Logger,
		ObserveLoad:  func(took time.Duration, err error) { config.Observe(OperationLoad, took, err) },
		ObservePoll:  func(took time.Duration, err error) { config.Observe(OperationPoll, took, err) },
	})
	if err != nil {
		return nil, fmt.Errorf("refdata: %w", err)
	}
	layers := cache.New(source, config.CacheBytes)
	source.StartPolling(ctx, layers)
	return &Service{
		Resolver: resolve.Over(layers), pool: pool, source: source, cache: layers, lines: new(turns.Table[line]), config: config,
		close: sync.OnceFunc(source.Close),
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
// A mutation waits in tx for up to 10 s while another write holds its set; see [Service.WhenFree].
func (s *Service) WithTx(tx pgx.Tx) *Service {
	bound := *s
	bound.bound = &boundTx{tx: tx, written: map[layer.Key]layer.Stamp{}}
	return &bound
}

// Committed tells a Service from [Service.WithTx] that its transaction has been
// committed. Its changes then show on this node at once, not only within a second.
func (s *Service) Committed() {
	if s.bound == nil {
		return
	}
	for key, stamp := range s.bound.written {
		s.cache.Changed(key, stamp)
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
		return refuse.With(ErrStaleEdit, "it has been changed since you read it (version %d, now %d)", *s.ifVersion, actual)
	}
	return nil
}

// db is where stored values are read: the caller's transaction, if there is one.
func (s *Service) db() store.DB {
	if s.bound != nil {
		return s.bound.tx
	}
	return s.pool
}
