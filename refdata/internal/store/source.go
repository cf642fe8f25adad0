package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgbound"
	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/refdata/internal/layer"
)

// Source loads layers for a cache, and polls for what has changed.
//
// Its connections are its own. A reader inside a transaction must never wait for
// a second connection from the host's pool, nor the poll behind handlers.
type Source struct {
	*poller
	pool      *pgxpool.Pool
	host, own *pgbound.Pool // the host's pool and this one, for transactions
	config    SourceConfig
}

// SourceConfig is what a [Source] takes from the Service's settings.
type SourceConfig struct {
	MaxStaleness time.Duration
	Logger       *slog.Logger
	ObserveLoad  func(took time.Duration, err error)
	ObservePoll  func(took time.Duration, err error)
}

const (
	// loadConnections leave two for the present while a cache loads all that it may of the past.
	loadConnections = 4
	// loadTimeout ends a read from a server that has gone silent.
	loadTimeout = time.Minute
)

// OpenSource connects as the host's pool does. The caller starts the polling, and closes the Source.
func OpenSource(ctx context.Context, host *pgxpool.Pool, config SourceConfig) (*Source, error) {
	pool, err := pgpool.Clone(ctx, host, loadConnections)
	if err != nil {
		return nil, err
	}
	p, err := openPoller(ctx, host, config)
	if err != nil {
		pool.Close()
		return nil, err
	}
	p.others = []*pgxpool.Pool{pool, host}
	bound := pgbound.Share(host, config.Logger)
	return &Source{poller: p, pool: pool, host: bound, own: bound.Beside(pool), config: config}, nil
}

// Close stops the polling and closes the connections.
func (s *Source) Close() {
	s.close()
	s.pool.Close()
	s.host.Close()
}

// Baseline loads the current version of a set, reusing an earlier one.
func (s *Source) Baseline(ctx context.Context, key string, known layer.Baseline) (layer.Baseline, error) {
	seen := s.latest.Load() // before the load, which may be of a history that is then dropped
	b, err := load(ctx, s, func(ctx context.Context, tx pgx.Tx) (layer.Baseline, error) { return CatchUp(ctx, tx, key, known) })
	if err == nil {
		seen.note(witnessOf(b))
	}
	return b, err
}

// Overlay loads a tenant's current revision.
func (s *Source) Overlay(ctx context.Context, key layer.Key, _ *layer.Overlay) (*layer.Overlay, error) {
	seen := s.latest.Load()
	o, err := load(ctx, s, func(ctx context.Context, tx pgx.Tx) (*layer.Overlay, error) { return LoadOverlay(ctx, tx, key) })
	if err == nil {
		seen.note(witness{key: key, stamp: o.Stamp})
	}
	return o, err
}

// PastBaseline loads an earlier version of a set.
func (s *Source) PastBaseline(ctx context.Context, later layer.Baseline, version int64) (layer.Baseline, error) {
	return load(ctx, s, func(ctx context.Context, tx pgx.Tx) (layer.Baseline, error) { return Rewind(ctx, tx, later, version) })
}

// PastOverlay loads an earlier revision of a tenant's layer.
func (s *Source) PastOverlay(ctx context.Context, key layer.Key, revision int64) (*layer.Overlay, error) {
	return load(ctx, s, func(ctx context.Context, tx pgx.Tx) (*layer.Overlay, error) {
		return LoadPastOverlay(ctx, tx, key, revision)
	})
}

// RevisionAt finds the last version and tenant revision written by then.
func (s *Source) RevisionAt(ctx context.Context, key layer.Key, knownAt time.Time) (layer.Revision, error) {
	if err := s.awaitWritesBy(ctx, key, knownAt); err != nil {
		return layer.Revision{}, err
	}
	return load(ctx, s, func(ctx context.Context, tx pgx.Tx) (layer.Revision, error) {
		return loadRevisionAt(ctx, tx, key, knownAt)
	})
}

// load runs read on one snapshot of committed data.
func load[T any](ctx context.Context, s *Source, read func(context.Context, pgx.Tx) (T, error)) (value T, err error) {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = Translate(s.own.BeginFunc(ctx, options, func(tx pgx.Tx) (err error) {
		value, err = read(ctx, tx)
		return err
	}))
	s.config.ObserveLoad(time.Since(start), err)
	return value, err
}
