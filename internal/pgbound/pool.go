package pgbound

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Pool is a pgx pool with a [Watcher].
type Pool struct {
	pool    *pgxpool.Pool
	watcher *Watcher
	// Close gives up this use of the watcher, and is safe to repeat. The pgx pool stays open.
	Close func()
}

// shared has one watcher for each pool, however many packages use the pool.
var shared = struct {
	sync.Mutex
	watchers map[*pgxpool.Pool]*Watcher
	users    map[*pgxpool.Pool]int
}{watchers: map[*pgxpool.Pool]*Watcher{}, users: map[*pgxpool.Pool]int{}}

// Share returns the pool with its watcher, which the first caller starts.
func Share(pool *pgxpool.Pool, logger *slog.Logger) *Pool { return share(pool, Config{Logger: logger}) }

func share(pool *pgxpool.Pool, config Config) *Pool {
	shared.Lock()
	defer shared.Unlock()
	if shared.users[pool] == 0 {
		shared.watchers[pool] = NewWatcher(pgxDatabase{pool}, config)
	}
	shared.users[pool]++
	return &Pool{pool: pool, watcher: shared.watchers[pool], Close: sync.OnceFunc(func() { unshare(pool) })}
}

// Beside returns another pool on the same database under this one's watcher, until this one is closed.
func (p *Pool) Beside(other *pgxpool.Pool) *Pool {
	return &Pool{pool: other, watcher: p.watcher, Close: func() {}}
}

func unshare(pool *pgxpool.Pool) {
	shared.Lock()
	defer shared.Unlock()
	shared.users[pool]--
	if shared.users[pool] == 0 {
		shared.watchers[pool].Close()
		delete(shared.watchers, pool)
		delete(shared.users, pool)
	}
}

// BeginFunc is pgx.BeginTxFunc for a marked transaction. Only ctx bounds its wait for a connection.
func (p *Pool) BeginFunc(ctx context.Context, options pgx.TxOptions, work func(pgx.Tx) error) error {
	conn, err := p.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	var batch pgx.Batch
	batch.BeginTx(options)
	conn.QueueMark(&batch)
	results := conn.Conn().SendBatch(ctx, &batch)
	tx := results.Tx()
	defer tx.Rollback(ctx)
	if err := results.Close(); err != nil {
		return err
	}
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// Acquire returns a connection for one transaction, which must take the connection's mark.
func (p *Pool) Acquire(ctx context.Context) (*Conn, error) {
	for {
		// The pool pings a connection that has been idle. A stalled one must not use up all of ctx.
		attempt, cancel := context.WithTimeout(ctx, p.watcher.config.Interval)
		conn, err := p.pool.Acquire(attempt)
		timedOut := errors.Is(err, context.DeadlineExceeded) && attempt.Err() != nil
		cancel()
		if timedOut && ctx.Err() == nil {
			continue
		}
		if err != nil {
			return nil, err
		}
		socket := conn.Conn().PgConn().Conn()
		return &Conn{pooled: conn, Mark: p.watcher.NewMark(func() { _ = socket.Close() })}, nil
	}
}

// A Conn is a pooled connection, and the mark for its transaction.
type Conn struct {
	Mark   *Mark
	pooled *pgxpool.Conn // nil once released
}

// Conn returns the connection, until it is released.
func (c *Conn) Conn() *pgx.Conn { return c.pooled.Conn() }

var markSQL = "SELECT " + MarkCall("$1")

// QueueMark adds the statement that marks the transaction. It belongs in the batch that begins it.
func (c *Conn) QueueMark(batch *pgx.Batch) { batch.Queue(markSQL, c.Mark.ID) }

// Break closes the socket, so that a call on it returns. It may be called from any goroutine.
func (c *Conn) Break() { c.Mark.interrupt() }

// Release gives the connection back, or drops it if its transaction may still be open.
// It is safe to repeat.
func (c *Conn) Release() {
	if c.pooled == nil {
		return
	}
	conn := c.Conn().PgConn()
	broken := conn.IsClosed() || conn.IsBusy() || conn.TxStatus() != 'I'
	if broken {
		c.Break() // or pgx keeps the pool's slot for up to 15 s, waiting for the server to hang up
	}
	c.Mark.End(broken)
	c.pooled.Release()
	c.pooled = nil
}
