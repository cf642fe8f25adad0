package pgrecords

import (
	"context"
	"errors"
)

// A Statement is SQL with its arguments.
type Statement struct {
	SQL  string
	Args []any
	// Into gets the one row of a query. If there is none, it is left as it is.
	Into []any
	// AfterRow is for a query with several rows. It is called each time that Into has got one.
	AfterRow func()
}

// Rows are a query's result in either driver.
type Rows interface {
	Next() bool
	Scan(into ...any) error
	Err() error
}

// Scan reads the statement's rows. The caller closes them.
func (s Statement) Scan(rows Rows) error {
	for rows.Next() {
		if err := rows.Scan(s.Into...); err != nil {
			return err
		}
		if s.AfterRow != nil {
			s.AfterRow()
		}
	}
	return rows.Err()
}

// A Pool is a driver's pool of connections.
type Pool interface {
	// Size is the most connections that the host allows it at present, or 0 for no limit.
	Size() int
	// Acquire returns a connection for one claim.
	Acquire(ctx context.Context) (Conn, error)
	// Run runs a statement outside any claim.
	Run(ctx context.Context, s Statement) error
	// RunBeside is Run on a connection that does not count towards Size, so that work may wait for it.
	RunBeside(ctx context.Context, s Statement) error
}

// A Conn is the connection of one claim. Release is called last, and once.
type Conn interface {
	// MarkID is the transaction's mark for package pgbound.
	MarkID() int32
	// Begin opens the transaction, and runs its first statements.
	Begin(ctx context.Context, first ...Statement) error
	// Run runs a further statement, before the work starts.
	Run(ctx context.Context, s Statement) error
	// Commit takes the transaction from the work, runs its last statements, and commits.
	Commit(ctx context.Context, last ...Statement) error
	// Release takes the transaction from the work, rolls it back if it is open,
	// and gives up the connection.
	Release(ctx context.Context) error
}

// ErrRolledBack refuses the commit of work that has called Rollback.
var ErrRolledBack = errors.New("the work reported success after calling Rollback")
