package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

var (
	// ErrManagedTx is what Commit returns on the transaction from [Tx], having committed nothing.
	ErrManagedTx = errors.New("sqlstore: this transaction commits with its idempotency record, when the work has succeeded")

	// ErrNested refuses guarded work inside other guarded work on the same database,
	// since it would wait for a second transaction while holding one.
	ErrNested = errors.New("sqlstore: already inside a transaction of this database; write through Tx, or use idempotency.AfterCommit")
)

// Tx returns the transaction that will hold the record of the work running under ctx.
// It reports false where there is none: the request has no key, its route is not guarded,
// the store is of another kind, or the work is over.
//
// The transaction commits when the work succeeds or has called idempotency.Keep, and rolls
// back otherwise. Commit only returns [ErrManagedTx]. After Rollback nothing can commit,
// so that a success is refused.
//
// Statements that were prepared on the *sql.DB cannot be bound to it. Prepare them on the transaction.
func Tx(ctx context.Context) (*sql.Tx, bool) {
	if c, ok := pgrecords.ConnFrom[*conn](ctx); ok {
		return c.work, true
	}
	return nil, false
}

// newLender returns a database with no connections of its own. Its BeginTx makes a *sql.Tx of
// the claim in its context. A *sql.Tx of the real database would let the work commit without
// the record, and would spend round trips of its own on BEGIN and COMMIT.
func newLender() *sql.DB {
	db := sql.OpenDB(lender{})
	db.SetMaxIdleConns(-1)
	return db
}

type lender struct{}

type lentKey struct{}

func (lender) Connect(ctx context.Context) (driver.Conn, error) {
	c, _ := ctx.Value(lentKey{}).(*conn)
	return lentConn{driverConn: c.raw, conn: c}, nil
}

func (lender) Driver() driver.Driver { return nil }

// driverConn is what the connections of both drivers offer, and those of their wrappers.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
}

// A lentConn passes statements on to a claim's connection. It is its own driver.Tx.
type lentConn struct {
	driverConn
	conn *conn
}

func (l lentConn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return l, nil }

func (l lentConn) CheckNamedValue(value *driver.NamedValue) error {
	if checker, ok := l.driverConn.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(value)
	}
	return driver.ErrSkip
}

func (lentConn) Commit() error { return ErrManagedTx }

func (l lentConn) Rollback() error {
	l.conn.rolledBack.Store(true)
	return nil
}

// Close is called once the *sql.Tx has ended and none of its calls is under way.
func (l lentConn) Close() error {
	close(l.conn.returned)
	return nil
}
