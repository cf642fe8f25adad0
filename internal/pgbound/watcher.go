package pgbound

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

// DefaultInterval is the time between a watcher's rounds.
const DefaultInterval = 3 * time.Second

const (
	// leaseRounds is how many intervals a lease outlasts its last renewal.
	leaseRounds = 10
	// sightings is how many rounds in a row must find a transaction without a lease.
	// It gives a healthy node time to replace its watcher's connection.
	sightings = 3
)

var errStalled = errors.New("the open connections do not answer, but a new one does; closing them")

// A Database is a pool of some driver, as a [Watcher] needs it.
type Database interface {
	// Connect returns a connection for the watcher alone.
	Connect(ctx context.Context) (Session, error)
	// Reset keeps the pool's present connections from being used again.
	Reset()
}

// A Session is a watcher's connection.
type Session interface {
	// Exec runs several statements in one message.
	Exec(ctx context.Context, sql string) error
	// QueryText runs a query that gives one text value.
	QueryText(ctx context.Context, sql string) (string, error)
	// Close ends the session, and so its transaction.
	Close()
}

// Config configures a [Watcher]. The zero value is usable.
type Config struct {
	// Interval scales all times. Only tests change it, since the nodes must agree on it.
	Interval time.Duration
	Logger   *slog.Logger
}

// A Watcher keeps up the leases of this node's transactions, and ends those of stopped nodes.
type Watcher struct {
	db      Database
	config  Config
	stop    context.CancelFunc
	running sync.WaitGroup

	mu        sync.Mutex
	rounds    int64
	open      map[*Mark]struct{}
	abandoned []int32

	// Only the watcher's goroutine uses these.
	session  Session
	leasing  bool          // the session is in a transaction
	unleased map[int32]int // for each mark, the rounds in a row that found no lease
}

// NewWatcher starts a watcher. On a pgx pool, use [Share].
func NewWatcher(db Database, config Config) *Watcher {
	config.Interval = cmp.Or(config.Interval, DefaultInterval)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	ctx, stop := context.WithCancel(context.Background())
	w := &Watcher{db: db, config: config, stop: stop, open: map[*Mark]struct{}{}}
	w.running.Go(func() { w.run(ctx) })
	return w
}

// Close stops the watcher and closes its connection.
func (w *Watcher) Close() {
	w.stop()
	w.running.Wait()
}

func (w *Watcher) run(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		err := w.runRound(ctx)
		firstFailure := err != nil && !failing
		failing = err != nil
		if firstFailure && ctx.Err() == nil {
			w.config.Logger.Warn("watching PostgreSQL transactions failed", "error", err)
			continue // at once, so that the leases are soon back
		}
		select {
		case <-ctx.Done():
		case <-time.After(w.config.Interval):
		}
	}
	if w.session != nil {
		w.session.Close()
	}
}

func (w *Watcher) runRound(ctx context.Context) error {
	if w.session == nil {
		session, err := w.connect(ctx)
		if err != nil {
			return err
		}
		w.session, w.leasing = session, false
	}
	round := w.nextRound()
	found := w.await(ctx, round)
	if found.err != nil {
		w.session, w.unleased = nil, nil
		return found.err
	}
	w.leasing = found.leasing
	w.mu.Lock()
	w.abandoned = slices.Delete(w.abandoned, 0, len(round.abandoned))
	w.mu.Unlock()

	before := w.unleased
	w.unleased = make(map[int32]int, len(found.unleased))
	for _, id := range found.unleased {
		w.unleased[id] = before[id] + 1
	}
	return nil
}

func (w *Watcher) connect(ctx context.Context) (Session, error) {
	ctx, cancel := context.WithTimeout(ctx, max(w.config.Interval, DefaultInterval)*2)
	defer cancel()
	return w.db.Connect(ctx)
}

func (w *Watcher) nextRound() round {
	r := round{wasLeasing: w.leasing, lease: leaseRounds * w.config.Interval, logger: w.config.Logger}
	for id, seen := range w.unleased {
		if seen >= sightings-1 {
			r.lastChance = append(r.lastChance, id)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for mark := range w.open {
		if mark.round < w.rounds {
			r.leases = append(r.leases, mark.ID)
		}
	}
	w.rounds++
	r.abandoned = slices.Clone(w.abandoned)
	return r
}

// await runs a round, and gives up on it if its connection has stalled.
// After an error the session is closed, or will be when its call returns.
func (w *Watcher) await(ctx context.Context, r round) outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan outcome)
	answered := make(chan struct{}, 1)
	go func(session Session) {
		found := r.run(ctx, watchedSession{Session: session, answered: answered})
		select {
		case done <- found:
			if found.err == nil {
				return
			}
		case <-ctx.Done():
		}
		session.Close()
	}(w.session)

	// A slow server, or a pooler with a queue, answers the older connection first.
	overtaken := false
	for {
		select {
		case found := <-done:
			return found
		case <-ctx.Done():
			return outcome{err: ctx.Err()}
		case <-answered: // each of a round's statements can wait in a pooler's queue
			overtaken = false
			continue
		case <-time.After(w.config.Interval):
		}
		if overtaken {
			w.dropConnections()
			return outcome{err: errStalled}
		}
		overtaken = w.newConnectionAnswers(ctx)
	}
}

// A watchedSession signals each answer that it gets.
type watchedSession struct {
	Session
	answered chan<- struct{}
}

func (s watchedSession) signal() {
	select {
	case s.answered <- struct{}{}:
	default: // the last one has yet to be read
	}
}

func (s watchedSession) Exec(ctx context.Context, sql string) error {
	defer s.signal()
	return s.Session.Exec(ctx, sql)
}

func (s watchedSession) QueryText(ctx context.Context, sql string) (string, error) {
	defer s.signal()
	return s.Session.QueryText(ctx, sql)
}

func (w *Watcher) newConnectionAnswers(ctx context.Context) bool {
	session, err := w.connect(ctx)
	if err != nil {
		return false
	}
	defer session.Close()
	ctx, cancel := context.WithTimeout(ctx, w.config.Interval)
	defer cancel()
	return session.Exec(ctx, "SELECT 1") == nil
}

func (w *Watcher) dropConnections() {
	w.db.Reset()
	w.mu.Lock()
	marks := slices.Collect(maps.Keys(w.open))
	w.mu.Unlock()
	for _, mark := range marks {
		mark.interrupt()
		mark.End(true)
	}
}
