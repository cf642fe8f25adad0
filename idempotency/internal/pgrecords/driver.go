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
}

// A Pool is a driver's pool of connections.
type Pool interface {
	// Acquire returns a connection for one claim.
	Acquire(ctx context.Context) (Conn, error)
	// Run runs a statement outside any claim.
	Run(ctx context.Context, s Statement) error
}

// A Conn is the connection of one claim. Release is called last, and once.
type Conn interface {
	// MarkID is the transaction's mark for package pgbound, or nil if it is to have none.
	MarkID() *int32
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
