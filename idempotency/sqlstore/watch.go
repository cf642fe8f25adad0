package sqlstore

import (
	"context"
	"database/sql"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
	"github.com/acuan/acuan/internal/pgbound"
)

// watchedDB is a *sql.DB, as package pgbound needs it.
type watchedDB struct {
	db    *sql.DB
	limit *limit
}

func (w watchedDB) Connect(ctx context.Context) (pgbound.Session, error) {
	held, err := w.limit.holdExtra(ctx)
	return session{heldConn: held, limit: w.limit}, err
}

// Reset closes the idle connections. A *sql.DB has no call for that, so it takes them one by one.
func (w watchedDB) Reset() {
	for range w.db.Stats().Idle {
		// pgx pings a connection that is taken, and drops it if the ping does not end in time.
		ctx, cancel := context.WithTimeout(context.Background(), pgbound.DefaultInterval/30)
		if held, err := hold(ctx, w.db); err == nil {
			held.discard()
		}
		cancel()
	}
}

type session struct {
	heldConn
	limit *limit
}

func (s session) Exec(ctx context.Context, sql string) error {
	return s.Run(ctx, pgrecords.Statement{SQL: sql})
}

func (s session) QueryText(ctx context.Context, sql string) (text string, err error) {
	err = s.Run(ctx, pgrecords.Statement{SQL: sql, Into: []any{&text}})
	return text, err
}

func (s session) Close() {
	s.limit.dropExtra()
	s.discard()
}
