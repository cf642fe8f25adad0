package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
)

// pool is a *sql.DB, as package pgrecords needs it.
type pool struct {
	db      *sql.DB
	level   pgx.TxIsoLevel
	lender  *sql.DB
	watcher *pgbound.Watcher // nil for a very small pool
}

func (p *pool) Scan(ctx context.Context, s pgrecords.Statement, into ...any) error {
	held, err := hold(ctx, p.db)
	if err != nil {
		return err
	}
	defer held.pooled.Close()
	return held.scan(ctx, s, into...)
}

func (p *pool) Acquire(ctx context.Context) (pgrecords.Conn, error) {
	held, err := hold(ctx, p.db)
	if err != nil {
		return nil, err
	}
	c := &conn{heldConn: held, pool: p}
	if p.watcher != nil {
		c.mark = p.watcher.NewMark(c.interrupt)
	}
	return c, nil
}

// A heldConn is a connection that is out of the pool, so that its driver can be used directly.
type heldConn struct {
	pooled *sql.Conn
	raw    driverConn
	pgx    *pgx.Conn // nil with another driver
}

func hold(ctx context.Context, db *sql.DB) (held heldConn, err error) {
	held.pooled, err = db.Conn(ctx)
	if err != nil {
		return heldConn{}, err
	}
	err = held.pooled.Raw(func(raw any) error {
		var ok bool
		held.raw, ok = raw.(driverConn)
		if !ok {
			return fmt.Errorf("the driver's connection is a %T, want that of pgx or lib/pq", raw)
		}
		if stdlib, ok := raw.(interface{ Conn() *pgx.Conn }); ok {
			held.pgx = stdlib.Conn()
		}
		return nil
	})
	if err != nil {
		_ = held.pooled.Close()
	}
	return held, err
}

// interrupt makes calls on a stalled connection return. It may be called from any goroutine.
func (h heldConn) interrupt() {
	switch {
	case h.pgx != nil:
		_ = h.pgx.PgConn().Conn().Close()
	case reflect.Indirect(reflect.ValueOf(h.raw)).Type().PkgPath() == "github.com/lib/pq":
		_ = h.raw.Close() // which other drivers do not allow during a call
	}
}

// When a context ends, lib/pq asks the server to cancel, and waits for its answer for ever.
// So exec and scan interrupt the connection themselves.

func (h heldConn) exec(ctx context.Context, s pgrecords.Statement) error {
	defer context.AfterFunc(ctx, h.interrupt)()
	_, err := h.pooled.ExecContext(ctx, s.SQL, s.Args...)
	return err
}

func (h heldConn) scan(ctx context.Context, s pgrecords.Statement, into ...any) error {
	defer context.AfterFunc(ctx, h.interrupt)()
	return h.pooled.QueryRowContext(ctx, s.SQL, s.Args...).Scan(into...)
}

// discard closes the connection instead of giving it back.
func (h heldConn) discard() {
	_ = h.pooled.Raw(func(any) error { return driver.ErrBadConn })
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

func (c *conn) MarkID() *int32 {
	if c.mark == nil {
		return nil
	}
	return &c.mark.ID
}

func (c *conn) Begin(ctx context.Context, first pgrecords.Statement, into ...any) (err error) {
	if c.pgx != nil {
		_, err = pgrecords.BeginPgx(ctx, c.pgx, c.pool.level, first, into...)
	} else {
		err = c.beginInSteps(ctx, first, into)
	}
	if err != nil {
		return err
	}
	c.returned = make(chan struct{})
	c.work, err = c.pool.lender.BeginTx(context.WithValue(context.Background(), lentKey{}, c), nil)
	return err
}

func (c *conn) beginInSteps(ctx context.Context, first pgrecords.Statement, into []any) error {
	if err := c.exec(ctx, pgrecords.Statement{SQL: "BEGIN ISOLATION LEVEL " + string(c.pool.level)}); err != nil {
		return err
	}
	return c.scan(ctx, first, into...)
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

func (c *conn) Commit(ctx context.Context, last pgrecords.Statement) (err error) {
	if c.rolledBack.Load() {
		return pgrecords.ErrRolledBack
	}
	c.closeToWork(ctx)
	if c.pgx != nil {
		err = pgrecords.CommitPgx(ctx, c.pgx, last)
	} else {
		err = c.commitInSteps(ctx, last)
	}
	c.committed = err == nil
	return err
}

func (c *conn) commitInSteps(ctx context.Context, last pgrecords.Statement) error {
	if err := c.exec(ctx, last); err != nil {
		return err
	}
	return c.exec(ctx, pgrecords.Statement{SQL: "COMMIT"})
}

func (c *conn) Release(ctx context.Context) error {
	err := c.rollBack(ctx)
	broken := err != nil || (c.pgx != nil && c.pgx.IsClosed())
	if c.mark != nil {
		c.mark.End(broken)
	}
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
	return c.exec(ctx, pgrecords.Statement{SQL: "ROLLBACK"})
}
