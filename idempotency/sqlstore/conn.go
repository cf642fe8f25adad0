package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
)

// pool is a *sql.DB, as package pgrecords needs it.
type pool struct {
	db           *sql.DB
	level        pgx.TxIsoLevel
	lender       *sql.DB
	watcher      *pgbound.Watcher
	limit        *limit
	releaseLimit func()
}

func (p *pool) Size() int { return p.limit.adjust(0) }

func (p *pool) RunBeside(ctx context.Context, s pgrecords.Statement) error {
	held, err := p.limit.holdExtra(ctx)
	if err != nil {
		return err
	}
	defer held.pooled.Close()
	defer p.limit.dropExtra()
	return held.Run(ctx, s)
}

func (p *pool) Run(ctx context.Context, s pgrecords.Statement) error {
	held, err := hold(ctx, p.db)
	if err != nil {
		return err
	}
	defer held.pooled.Close()
	return held.Run(ctx, s)
}

func (p *pool) Acquire(ctx context.Context) (pgrecords.Conn, error) {
	held, err := hold(ctx, p.db)
	if err != nil {
		return nil, err
	}
	c := &conn{heldConn: held, pool: p}
	c.mark = p.watcher.NewMark(c.interrupt)
	return c, nil
}

// A conn is the connection of one claim.
type conn struct {
	heldConn
	pool *pool
	mark *pgbound.Mark

	work       *sql.Tx
	returned   chan struct{} // closed when the work's transaction no longer uses the connection
	rolledBack atomic.Bool
	committed  bool
}

func (c *conn) MarkID() int32 { return c.mark.ID }

func (c *conn) Begin(ctx context.Context, first ...pgrecords.Statement) (err error) {
	if c.pgx != nil {
		_, err = pgrecords.BeginPgx(ctx, c.pgx, c.pool.level, first)
	} else {
		err = c.runAll(ctx, slices.Insert(first, 0, pgrecords.Statement{SQL: "BEGIN ISOLATION LEVEL " + string(c.pool.level)}))
	}
	if err != nil {
		return err
	}
	c.returned = make(chan struct{})
	c.work, err = c.pool.lender.BeginTx(context.WithValue(context.Background(), lentKey{}, c), nil)
	return err
}

// closeToWork ends the work's *sql.Tx, which closes its rows and waits for a call that is under way.
// If ctx ends first, it breaks the connection to end that call.
func (c *conn) closeToWork(ctx context.Context) {
	if c.work == nil {
		return
	}
	defer context.AfterFunc(ctx, c.interrupt)()
	_ = c.work.Rollback() // the work may have ended it
	<-c.returned
}

func (c *conn) Commit(ctx context.Context, last ...pgrecords.Statement) (err error) {
	if c.rolledBack.Load() {
		return pgrecords.ErrRolledBack
	}
	c.closeToWork(ctx)
	if c.pgx != nil {
		err = pgrecords.CommitPgx(ctx, c.pgx, last)
	} else {
		err = c.runAll(ctx, append(last, pgrecords.Statement{SQL: "COMMIT"}))
	}
	c.committed = err == nil
	return err
}

func (c *conn) Release(ctx context.Context) error {
	err := c.rollBack(ctx)
	broken := err != nil || (c.pgx != nil && c.pgx.IsClosed())
	c.mark.End(broken)
	if broken {
		c.interrupt()
		c.discard()
	}
	_ = c.pooled.Close() // fails only after discard
	return err
}

func (c *conn) rollBack(ctx context.Context) error {
	if c.committed {
		return nil
	}
	c.closeToWork(ctx)
	if c.pgx != nil {
		return pgrecords.RollBackPgx(ctx, c.pgx)
	}
	return c.Run(ctx, pgrecords.Statement{SQL: "ROLLBACK"})
}
