package pgrecords

import (
	"cmp"
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// A Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
}

// A Pool is a driver's pool of connections.
type Pool interface {
	// Acquire returns a connection for one claim.
	Acquire(ctx context.Context) (Conn, error)
	// Scan runs a statement outside any claim, and reads its one row.
	Scan(ctx context.Context, s Statement, into ...any) error
}

// A Conn is the connection of one claim. Release is called last, and once.
type Conn interface {
	// MarkID is the transaction's mark for package pgbound, or nil if it is to have none.
	MarkID() *int32
	// Begin opens the transaction, and reads the one row of its first statement.
	Begin(ctx context.Context, first Statement, into ...any) error
	// Commit takes the transaction from the work, runs its last statement, and commits.
	Commit(ctx context.Context, last Statement) error
	// Release takes the transaction from the work, rolls it back if it is open,
	// and gives up the connection.
	Release(ctx context.Context) error
}

// ErrRolledBack refuses the commit of work that has called Rollback.
var ErrRolledBack = errors.New("the work reported success after calling Rollback")

// BeginPgx is [Conn.Begin] in one round trip. It returns the transaction even with an error.
func BeginPgx(ctx context.Context, conn *pgx.Conn, level pgx.TxIsoLevel, first Statement, into ...any) (pgx.Tx, error) {
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 2)}
	batch.BeginTx(pgx.TxOptions{IsoLevel: level})
	batch.Queue(first.SQL, first.Args...)
	results := conn.SendBatch(ctx, &batch)
	tx := results.Tx()
	_, _ = results.Exec() // BEGIN; the results keep their first error
	err := results.QueryRow().Scan(into...)
	return tx, cmp.Or(results.Close(), err)
}

// The ways in which work can leave its transaction unable to commit.
var (
	ErrFailedTx = errors.New("the work reported success after a statement had failed")
	ErrEndedTx  = errors.New("the work ended the transaction itself")
)

// CommitPgx is [Conn.Commit] in one round trip.
func CommitPgx(ctx context.Context, conn *pgx.Conn, last Statement) error {
	switch conn.PgConn().TxStatus() {
	case 'E':
		return ErrFailedTx
	case 'I':
		return ErrEndedTx
	}
	batch := pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 2)}
	batch.Queue(last.SQL, last.Args...)
	batch.Queue("commit")
	return conn.SendBatch(ctx, &batch).Close()
}

// RollBackPgx rolls back, unless there is nothing to roll back.
func RollBackPgx(ctx context.Context, conn *pgx.Conn) error {
	if conn.IsClosed() || conn.PgConn().TxStatus() == 'I' {
		return nil
	}
	_, err := conn.Exec(ctx, "rollback")
	return err
}
