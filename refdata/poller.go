package refdata

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	pollInterval = 200 * time.Millisecond
	pollTimeout  = 3 * time.Second
	// freshFor is how old the last poll may be while PostgreSQL is reachable.
	freshFor = 900 * time.Millisecond
)

// poller finds the changes made by other nodes and in callers' transactions.
// Polling works behind PgBouncer, and NOTIFY would serialize every commit.
type poller struct {
	cache    *cache
	pool     *pgxpool.Pool // one connection, so that it never waits for a load
	maxStale time.Duration
	logger   *slog.Logger

	epoch   time.Time
	polled  atomic.Int64          // when the last good poll began, since epoch
	failure atomic.Pointer[error] // of the last poll
	turn    chan struct{}         // held while polling; it guards settled
	settled int64                 // every change up to this seq has been marked
}

var errClosed = errors.New("refdata: the Service is closed")

func (p *poller) age() time.Duration { return time.Since(p.epoch) - time.Duration(p.polled.Load()) }

// vouch returns nil if what is not marked stale may be answered with.
func (p *poller) vouch(ctx context.Context) error {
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
			return translate(ctx.Err())
		}
	}
	if failure := p.failure.Load(); failure != nil && (p.age() > p.maxStale || errors.Is(*failure, errClosed)) {
		return unavailable(*failure)
	}
	return nil
}

func (p *poller) run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticker.C:
			p.cache.baselines.dropShortcuts()
			p.cache.overlays.dropShortcuts()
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
	began := time.Since(p.epoch)
	err := p.markChanges(ctx)
	if ctx.Err() != nil {
		return
	}
	p.cache.observe(OperationPoll, time.Since(p.epoch)-began, err)
	if err != nil {
		if p.failure.Swap(&err) == nil {
			p.logger.Warn("reference data cannot be refreshed; answering from memory for now", "for", p.maxStale, "error", err)
		}
		return
	}
	p.polled.Store(int64(began))
	if p.failure.Swap(nil) != nil {
		p.logger.Info("reference data is fresh again")
	}
}

func (p *poller) markChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var settled, drawn int64
	err := send(ctx, p.pool, func(b *pgx.Batch) {
		b.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		queueWatermark(b, &settled, &drawn)
		queueEach(b, `SELECT key, '', version FROM acuan.value_sets WHERE seq > $1
			UNION ALL SELECT set_key, tenant_id, revision FROM acuan.tenant_revisions WHERE seq > $1`,
			args{p.settled}, func(rows pgx.Rows) error {
				var key layerKey
				var version int64
				err := rows.Scan(&key.set, &key.tenant, &version)
				p.cache.markBelow(key, version)
				return err
			})
		b.Queue(`COMMIT`)
	})
	if err != nil {
		return err
	}
	if drawn < p.settled {
		p.cache.clear() // the database has been put back to an earlier state
		p.settled = 0
	}
	p.settled = max(p.settled, settled)
	return nil
}

func queueWatermark(b *pgx.Batch, settled, drawn *int64) {
	queueScan(b, `SELECT settled, drawn FROM acuan.journal_watermark()`, nil, settled, drawn)
}
