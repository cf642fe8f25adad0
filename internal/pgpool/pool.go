package pgpool

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 10 * time.Second
	pingTimeout    = 2 * time.Second
	// hangUpTimeout is how long the server may take to close a connection that pgx has given up.
	hangUpTimeout = time.Second
)

// Open opens a pool, and takes config over. The pool outlives ctx.
//
// Connecting and pinging have bounds. When one connection turns out to be stalled,
// because a ping or a query's context ran out, all of them are replaced.
func Open(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	// pgx reads and writes only these forms, whatever the database's defaults are.
	setParameter(config.ConnConfig, "client_encoding", "UTF8")
	setParameter(config.ConnConfig, "DateStyle", "ISO")

	guard := &stallGuard{hostsHook: config.BeforeClose}
	config.BeforeClose = guard.beforeClose
	return guard.watch(pgxpool.NewWithConfig(context.WithoutCancel(ctx), config))
}

// setParameter replaces a parameter, however its name was spelled.
func setParameter(config *pgx.ConnConfig, name, value string) {
	for given := range config.RuntimeParams {
		if strings.EqualFold(given, name) {
			delete(config.RuntimeParams, given)
		}
	}
	config.RuntimeParams[name] = value
}

// A stallGuard replaces a pool's connections when one of them is found stalled.
type stallGuard struct {
	hostsHook func(*pgx.Conn)
	pool      atomic.Pointer[pgxpool.Pool]
}

// watch takes the results of a pool's constructor, and returns them.
func (g *stallGuard) watch(pool *pgxpool.Pool, err error) (*pgxpool.Pool, error) {
	g.pool.Store(pool)
	return pool, err
}

func (g *stallGuard) beforeClose(conn *pgx.Conn) {
	if g.hostsHook != nil {
		g.hostsHook(conn)
	}
	if !isStalled(conn) {
		return
	}
	// Otherwise pgx waits 15 s more, and the connection keeps its place in the pool.
	_ = conn.PgConn().Conn().Close()
	if pool := g.pool.Load(); pool != nil {
		pool.Reset()
	}
}

// isStalled reports whether pgx has given a connection up, and the server does not react.
func isStalled(conn *pgx.Conn) bool {
	if !conn.IsClosed() {
		return false
	}
	select {
	case <-conn.PgConn().CleanupDone():
		return false
	case <-time.After(hangUpTimeout):
		return true
	}
}
