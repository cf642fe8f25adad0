package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
)

const (
	// PollInterval is how often a node looks for other nodes' changes.
	PollInterval = 200 * time.Millisecond
	pollTimeout  = 3 * time.Second
	// freshFor is how old the last poll may be while PostgreSQL is reachable.
	freshFor = 900 * time.Millisecond
)

// Listener is the cache that a poller keeps fresh.
type Listener interface {
	// Changed says that a layer has reached a version.
	Changed(key layer.Key, version int64)
	// Clear says that nothing read so far can be trusted.
	Clear()
	// Tidy is called before each poll.
	Tidy()
}

// poller finds the changes made by other nodes and in callers' transactions.
// Polling works behind PgBouncer, and NOTIFY would serialize every commit.
type poller struct {
	listener Listener
	pool     *pgxpool.Pool // one connection, so that it never waits for a load
	config   SourceConfig
	stop     context.CancelFunc
	running  sync.WaitGroup

	started  time.Time
	polled   atomic.Int64          // when the last good poll began, since started
	failure  atomic.Pointer[error] // of the last poll
	turn     chan struct{}         // held while polling; it guards complete
	complete int64                 // every change up to this seq has been told
}

var errClosed = errors.New("refdata: the Service is closed")

func openPoller(ctx context.Context, host *pgxpool.Pool, config SourceConfig) (*poller, error) {
	pool, err := pgpool.Clone(ctx, host, 1)
	if err != nil {
		return nil, err
	}
	p := &poller{pool: pool, config: config, started: time.Now(), turn: make(chan struct{}, 1)}
	// Entering a tenant shows now, not on first use, whether this role can be bound.
	var mark watermark
	if err := sendAs(ctx, pool, "", mark.queue); err != nil {
		pool.Close()
		if replyWith(err, noSuchSchema, noSuchFunction) != nil {
			return nil, fmt.Errorf("the database has no reference-data tables; run the migrations first: %w", err)
		}
		return nil, err
	}
	p.complete = mark.complete
	return p, nil
}

// StartPolling tells the listener of every change from now on.
func (p *poller) StartPolling(ctx context.Context, listener Listener) {
	p.listener = listener
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	p.running.Go(func() { p.run(ctx) })
}

func (p *poller) close() {
	p.stop()
	p.running.Wait()
	p.pool.Close()
}

func (p *poller) age() time.Duration { return time.Since(p.started) - time.Duration(p.polled.Load()) }

// CheckFresh returns ErrUnavailable if the last successful poll is too old to answer from memory.
func (p *poller) CheckFresh(ctx context.Context) error {
	if p.age() < freshFor {
		return nil
	}
	if p.failure.Load() == nil {
		// The process was paused or is starved, or the server has just gone silent.
		select {
		case p.turn <- struct{}{}:
			if p.age() >= freshFor && p.failure.Load() == nil {
				p.poll(context.WithoutCancel(ctx))
			}
			<-p.turn
		case <-ctx.Done():
			return Translate(ctx.Err())
		}
	}
	failure := p.failure.Load()
	if failure != nil && (p.age() > p.config.MaxStaleness || errors.Is(*failure, errClosed)) {
		return refuse.Unavailable(*failure)
	}
	return nil
}

func (p *poller) run(ctx context.Context) {
	ticker := time.NewTicker(PollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			p.listener.Tidy()
			p.turn <- struct{}{}
			p.poll(ctx)
			<-p.turn
		}
	}
	p.turn <- struct{}{}
	p.failure.Store(&errClosed)
	<-p.turn
}

func (p *poller) poll(ctx context.Context) {
	began := time.Since(p.started)
	err := p.tellChanges(ctx)
	if ctx.Err() != nil {
		return
	}
	p.config.ObservePoll(time.Since(p.started)-began, err)
	if err != nil {
		if p.failure.Swap(&err) == nil {
			p.config.Logger.Warn("reference data cannot be refreshed; answering from memory for now", "for", p.config.MaxStaleness, "error", err)
		}
		return
	}
	p.polled.Store(int64(began))
	if p.failure.Swap(nil) != nil {
		p.config.Logger.Info("reference data is fresh again")
	}
}

func (p *poller) tellChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var mark watermark
	err := send(ctx, p.pool, func(b *pgx.Batch) {
		b.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		mark.queue(b)
		queueEach(b, `SELECT key, '', version FROM acuan.value_sets WHERE seq > $1
			UNION ALL SELECT set_key, tenant_id, revision FROM acuan.tenant_revisions WHERE seq > $1`,
			args{p.complete}, func(rows pgx.Rows) error {
				var key layer.Key
				var version int64
				err := rows.Scan(&key.Set, &key.Tenant, &version)
				p.listener.Changed(key, version)
				return err
			})
		b.Queue(`COMMIT`)
	})
	if err != nil {
		return err
	}
	if mark.drawn < p.complete {
		p.listener.Clear() // the database has been put back to an earlier state
		p.complete = 0
	}
	p.complete = max(p.complete, mark.complete)
	return nil
}
