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

// Clone opens a pool of size connections with the settings of host. The caller closes it.
func Clone(ctx context.Context, host *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	return Open(ctx, ConfigLike(host, size))
}

// ConfigLike returns what [Clone] opens, for a caller that has more to change.
func ConfigLike(host *pgxpool.Pool, size int32) *pgxpool.Config {
	config := host.Config() // a copy
	config.MaxConns = size
	config.MinConns = 0
	config.MinIdleConns = 0
	return config
}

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

	var opened atomic.Pointer[pgxpool.Pool]
	hostsHook := config.BeforeClose
	config.BeforeClose = func(conn *pgx.Conn) {
		if hostsHook != nil {
			hostsHook(conn)
		}
		if !isStalled(conn) {
			return
		}
		// Otherwise pgx waits 15 s more, and the connection keeps its place in the pool.
		_ = conn.PgConn().Conn().Close()
		if pool := opened.Load(); pool != nil {
			pool.Reset()
		}
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	opened.Store(pool)
	return pool, err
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
