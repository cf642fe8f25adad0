package store

import (
	"context"
	"errors"
	"slices"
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
	Changed(key layer.Key, stamp layer.Stamp)
	// Reset says that nothing read so far can be trusted.
	Reset(layer.Continuity)
	// Tidy is called before each poll.
	Tidy()
}

// poller finds the changes made by other nodes and in callers' transactions.
// Polling works behind PgBouncer, and NOTIFY would serialize every commit.
type poller struct {
	listener Listener
	pool     *pgxpool.Pool   // one connection, so that it never waits for a load
	others   []*pgxpool.Pool // the node's other pools on the same server
	config   SourceConfig
	stop     context.CancelFunc
	running  sync.WaitGroup

	started    time.Time
	polled     atomic.Int64          // when the last good poll began, since started
	failure    atomic.Pointer[error] // of the last poll
	turn       chan struct{}         // held while polling; it guards the fields up to latest
	complete   int64                 // every change up to this seq has been told
	continuity layer.Continuity
	witnesses  []witness                // of the last poll that found changes
	unrecorded *witness                 // a lost write that other nodes have yet to be told of
	latest     atomic.Pointer[lastSeen] // replaced when the node starts afresh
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
	err = sendAs(ctx, pool, "", func(b *pgx.Batch) {
		mark.queue(b)
		queueContinuity(b, &p.continuity)
	})
	if err != nil {
		pool.Close()
		return nil, err
	}
	p.complete = mark.complete
	p.latest.Store(new(lastSeen))
	return p, nil
}

// StartPolling tells the listener of every change from now on.
func (p *poller) StartPolling(ctx context.Context, listener Listener) {
	p.listener = listener
	listener.Reset(p.continuity)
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
	if failure != nil && (p.age() > p.config.MaxStaleness || errors.Is(*failure, errClosed) || errors.Is(*failure, errStandby)) {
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

// maxWitnesses is how many of a poll's changes the next polls look for.
const maxWitnesses = 4

func (p *poller) tellChanges(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var mark watermark
	var continuity layer.Continuity
	var changes []witness
	witnesses := append(slices.Clone(p.witnesses), p.latest.Load().get())
	gone := make([]bool, len(witnesses))
	err := send(ctx, p.pool, func(b *pgx.Batch) {
		b.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
		mark.queue(b)
		for i, w := range witnesses {
			w.queueCheck(b, &gone[i])
		}
		queueContinuity(b, &continuity) // after the witnesses, whose erasure raises the generation
		queueList(b, `SELECT key, '', version, updated_at FROM acuan.value_sets WHERE seq > $1
			UNION ALL SELECT set_key, tenant_id, revision, updated_at FROM acuan.tenant_revisions WHERE seq > $1
			ORDER BY updated_at DESC`, args{p.complete}, &changes, scanWitness)
		b.Queue(`COMMIT`)
	})
	if errors.Is(err, errStandby) {
		p.pool.Reset() // its name may lead to the primary by now
	}
	if err != nil {
		return err
	}

	lost := slices.Index(gone, true)
	if lost >= 0 && continuity.Generation <= p.continuity.Generation {
		p.noteLoss(witnesses, gone)
	}
	if p.unrecorded != nil && recordLoss(ctx, p.pool, *p.unrecorded, &continuity) == nil {
		p.unrecorded = nil
	}
	if lost >= 0 || continuity != p.continuity {
		p.startAfresh(continuity)
	}
	for _, changed := range changes {
		p.listener.Changed(changed.key, changed.stamp)
	}
	if len(changes) > 0 && p.complete > 0 {
		p.witnesses = slices.Clone(changes[:min(len(changes), maxWitnesses)])
	}
	p.complete = max(p.complete, mark.complete)
	return nil
}

func scanWitness(row pgx.CollectableRow) (w witness, err error) {
	var written time.Time
	err = row.Scan(&w.key.Set, &w.key.Tenant, &w.stamp.Version, &written)
	w.stamp.Written = written.UnixMicro()
	return w, err
}

// noteLoss logs the earliest witness that is gone, and keeps it until it is recorded.
func (p *poller) noteLoss(witnesses []witness, gone []bool) {
	for i := range witnesses {
		if gone[i] && (p.unrecorded == nil || witnesses[i].stamp.Written < p.unrecorded.stamp.Written) {
			p.unrecorded = &witnesses[i]
		}
	}
	p.config.Logger.Error("the database has lost writes, by a failover or a restore; reference data is read anew",
		"valueSet", p.unrecorded.key.Set, "written", p.unrecorded.stamp.Time())
}

// startAfresh drops all that the node has read, since the database may no longer have it.
func (p *poller) startAfresh(continuity layer.Continuity) {
	if continuity.Origin != p.continuity.Origin {
		p.config.Logger.Warn("the database has been restarted, replaced or restored; reference data is read anew")
		for _, pool := range p.others {
			pool.Reset() // their connections may still lead to the server before
		}
	}
	p.latest.Store(new(lastSeen))
	p.witnesses = nil
	p.continuity = continuity
	p.complete = 0
	p.listener.Reset(continuity)
}
