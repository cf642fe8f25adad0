// Package atcommit lets a mutation's last statements share one round trip with
// the idempotency record and COMMIT. Should one of them fail, the commit does.
package atcommit

import "github.com/jackc/pgx/v5"

// Carrier is a transaction that sends a batch just before its COMMIT.
type Carrier interface {
	CommitBatch() *pgx.Batch
}

type soleTx struct {
	pgx.Tx
	Carrier
}

// Sole marks a transaction as being for one mutation, after which nothing reads
// or writes in it: what has been put off would not be seen.
func Sole(tx pgx.Tx) pgx.Tx {
	if carrier, ok := tx.(Carrier); ok {
		return soleTx{tx, carrier}
	}
	return tx
}

// Batch returns the batch that will precede COMMIT, or nil if nothing may be put off.
func Batch(tx pgx.Tx) *pgx.Batch {
	if sole, ok := tx.(soleTx); ok {
		return sole.CommitBatch()
	}
	return nil
}
