// Package sqltest has database/sql drivers that wrap another, as tracing libraries do.
// Only tests import it.
package sqltest

import (
	"context"
	"database/sql/driver"
)

// Wrapped hides a driver's connections inside its own.
type Wrapped struct{ Driver driver.Driver }

// wrappedConn passes on the usual methods. It lacks CheckNamedValue, as some libraries' connections do.
type wrappedConn struct{ passedOn }

type passedOn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Pinger
}

// Open implements [driver.Driver].
func (w Wrapped) Open(url string) (driver.Conn, error) {
	conn, err := w.Driver.Open(url)
	if err != nil {
		return nil, err
	}
	inner, _ := conn.(passedOn) // as those of pgx and lib/pq are
	return &wrappedConn{inner}, nil
}

// Opaque hides a driver's connections where reflection cannot find them.
type Opaque struct{ Driver driver.Driver }

// Open implements [driver.Driver].
func (o Opaque) Open(url string) (driver.Conn, error) {
	conn, err := o.Driver.Open(url)
	if err != nil {
		return nil, err
	}
	inner, _ := conn.(passedOn) // as those of pgx and lib/pq are
	return opaqueConn(func() passedOn { return inner }), nil
}

type opaqueConn func() passedOn

func (c opaqueConn) Close() error                              { return c().Close() }
func (c opaqueConn) Prepare(query string) (driver.Stmt, error) { return c().Prepare(query) }
func (c opaqueConn) ResetSession(ctx context.Context) error    { return c().ResetSession(ctx) }

func (c opaqueConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c opaqueConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	return c().BeginTx(ctx, options)
}

func (c opaqueConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	return c().PrepareContext(ctx, query)
}

func (c opaqueConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c().ExecContext(ctx, query, args)
}

func (c opaqueConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c().QueryContext(ctx, query, args)
}
