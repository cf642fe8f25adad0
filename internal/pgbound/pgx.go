package pgbound

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgpool"
)

type pgxDatabase struct{ *pgxpool.Pool }

// Connect takes no connection from the pool, which is full just when a stopped node blocks others.
// A second pool with the same settings runs the host's hooks, such as one that fetches a password.
func (db pgxDatabase) Connect(ctx context.Context) (Session, error) {
	pool, err := pgpool.CloneWith(ctx, db.Pool, pgpool.Options{Size: 1, Untraced: true})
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
