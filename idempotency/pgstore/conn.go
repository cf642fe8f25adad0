package pgstore

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
)

// driver is a pgx pool, as package pgrecords needs it.
type driver struct {
	pool   *pgxpool.Pool
	size   int
	beside *pgxpool.Pool
	bound  *pgbound.Pool
	level  pgx.TxIsoLevel
}

func (d driver) Run(ctx context.Context, s pgrecords.Statement) error {
	return s.ScanPgx(d.pool.Query(ctx, s.SQL, s.Args...))
}

func (d driver) RunBeside(ctx context.Context, s pgrecords.Statement) error {
	return s.ScanPgx(d.beside.Query(ctx, s.SQL, s.Args...))
}

func (d driver) Size() int { return d.size }

func (d driver) Acquire(ctx context.Context) (pgrecords.Conn, error) {
	pooled, err := d.bound.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{pooled: pooled, level: d.level}, nil
}

// A conn is the connection of one claim.
type conn struct {
	pooled *pgbound.Conn
	level  pgx.TxIsoLevel
	super  bool // the transaction began as a superuser
	work   workTx

	// mu is held during each of the work's calls. A goroutine of the work may outlive it,
	// as under an http.TimeoutHandler, and must not share the connection with its next user.
	mu         sync.Mutex
	closed     bool // to the work
	rolledBack bool
}

func (c *conn) MarkID() int32 { return c.pooled.Mark.ID }

func (c *conn) Begin(ctx context.Context, first ...pgrecords.Statement) error {
	tx, err := pgrecords.BeginPgx(ctx, c.pooled.Conn(), c.level, first)
	c.work = workTx{tx: tx, conn: c}
	c.super = c.isSuperuser()
	return err
}

func (c *conn) Run(ctx context.Context, s pgrecords.Statement) error {
	return s.ScanPgx(c.pooled.Conn().Query(ctx, s.SQL, s.Args...))
}

// isSuperuser costs no round trip: the server announces every change.
func (c *conn) isSuperuser() bool {
	return c.pooled.Conn().PgConn().ParameterStatus("is_superuser") == "on"
}

// closeToWork waits for a call that is under way. If ctx ends first, it breaks the connection to end that call.
func (c *conn) closeToWork(ctx context.Context) {
	if !c.mu.TryLock() {
		stop := context.AfterFunc(ctx, c.pooled.Break)
		c.mu.Lock()
		stop()
	}
	defer c.mu.Unlock()
	c.closed = true
}

func (c *conn) Commit(ctx context.Context, last ...pgrecords.Statement) error {
	c.closeToWork(ctx)
	if c.rolledBack {
		return pgrecords.ErrRolledBack
	}
	if c.super && !c.isSuperuser() {
		// The work has dropped to a role that row-level security binds, which needs no right to the records.
		if _, err := c.pooled.Conn().Exec(ctx, "SET LOCAL ROLE NONE"); err != nil {
			return err
		}
	}
	return pgrecords.CommitPgx(ctx, c.pooled.Conn(), last)
}

func (c *conn) Release(ctx context.Context) error {
	c.closeToWork(ctx)
	defer c.pooled.Release()
	return pgrecords.RollBackPgx(ctx, c.pooled.Conn())
}
