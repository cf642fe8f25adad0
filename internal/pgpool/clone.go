package pgpool

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Options say how a clone differs from the host's pool.
type Options struct {
	// Size is the most connections that it opens. It keeps none open unasked.
	Size int32
	// ConnectTimeout applies if the host has set none. Default 10 s.
	ConnectTimeout time.Duration
	// Untraced keeps its queries out of the host's traces.
	Untraced bool
	// Unprepared avoids named prepared statements, which a pooler may lose.
	Unprepared bool
}

// Clone opens a pool of size connections with the settings and hooks of host, but
// for its handler of notifications. The caller closes it.
func Clone(ctx context.Context, host *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	return CloneWith(ctx, host, Options{Size: size})
}

// CloneWith is [Clone] with options.
func CloneWith(ctx context.Context, host *pgxpool.Pool, options Options) (*pgxpool.Pool, error) {
	config := host.Config() // a copy
	if config.New2Options != nil {
		return cloneNew2(ctx, config, options)
	}
	config.MaxConns = options.Size
	config.MinConns = 0
	config.MinIdleConns = 0
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, options.ConnectTimeout)
	conn.OnNotification = nil // or WaitForNotification would hear nothing
	if options.Untraced {
		conn.Tracer = nil
	}
	if options.Unprepared && conn.DefaultQueryExecMode != pgx.QueryExecModeSimpleProtocol {
		conn.DefaultQueryExecMode = pgx.QueryExecModeExec
	}
	return Open(ctx, config)
}

// cloneNew2 is for a pool from pgxpool.New2, whose Config no other constructor takes.
func cloneNew2(ctx context.Context, config *pgxpool.Config, options Options) (*pgxpool.Pool, error) {
	settings := *config.New2Options
	settings.MaxConns = options.Size
	settings.MinConns = new(int32(0))
	settings.MinIdleConns = new(int32(0))
	settings.ConnectTimeout = cmp.Or(settings.ConnectTimeout, new(cmp.Or(options.ConnectTimeout, connectTimeout)))
	settings.PingTimeout = new(cmp.Or(config.PingTimeout, pingTimeout))
	conn := &settings.Connection
	conn.OnNotification = nil
	if options.Untraced {
		conn.Tracer = nil
	}
	mode := conn.DefaultQueryExecMode
	if options.Unprepared && (mode == nil || *mode != pgx.QueryExecModeSimpleProtocol) {
		conn.DefaultQueryExecMode = new(pgx.QueryExecModeExec)
	}
	guard := &stallGuard{hostsHook: settings.BeforeClose}
	settings.BeforeClose = guard.beforeClose
	return guard.watch(pgxpool.New2(context.WithoutCancel(ctx), config.ConnString(), settings))
}
