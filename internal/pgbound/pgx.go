package pgbound

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

type pgxDatabase struct{ *pgxpool.Pool }

// Connect takes no connection from the pool, which is full just when a stopped node blocks others.
// A second pool with the same settings runs the host's hooks, such as one that fetches a password.
func (db pgxDatabase) Connect(ctx context.Context) (Session, error) {
	pool, err := untracedCopy(ctx, db.Config())
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return pgxSession{conn.Hijack()}, nil
}

// untracedCopy leaves out the tracer, to keep the watcher's rounds out of the host's traces.
func untracedCopy(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	if options := config.New2Options; options != nil {
		options.MinConns, options.MinIdleConns = new(int32), new(int32)
		options.Connection.Tracer = nil
		return pgxpool.New2(ctx, config.ConnString(), *options)
	}
	config.MinConns, config.MinIdleConns = 0, 0
	config.ConnConfig.Tracer = nil
	return pgxpool.NewWithConfig(ctx, config)
}

type pgxSession struct{ conn *pgx.Conn }

func (s pgxSession) Exec(ctx context.Context, sql string) error {
	return s.conn.PgConn().Exec(ctx, sql).Close()
}

func (s pgxSession) QueryText(ctx context.Context, sql string) (text string, err error) {
	err = s.conn.QueryRow(ctx, sql, pgx.QueryExecModeExec).Scan(&text)
	return text, err
}

func (s pgxSession) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx)
	_ = s.conn.PgConn().Conn().Close() // after an interrupted call, pgx would wait for the server
}
