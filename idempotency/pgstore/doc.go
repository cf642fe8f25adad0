// Package pgstore keeps idempotency records in PostgreSQL, in the same transaction as the
// work's own writes. The effect and the record commit together or not at all, so the effect
// happens once through any crash.
//
// Run [Migrate], build a [Store] with [New] and give it to idempotency.New. A handler, or a
// function under idempotency.Do, writes through the transaction that [Tx] returns. It must
// not wait for a second connection from the same pool: when every connection belongs to
// such a handler, none can finish. Use idempotency.AfterCommit for work that needs the pool.
//
// A claim is a transaction-level advisory lock, which ends with its connection, so there is
// no lease and no session state; PgBouncer in transaction mode works. A first request adds
// no round trip to the transaction: the claim travels with BEGIN and the record with COMMIT.
//
// The application's role needs SELECT, INSERT, UPDATE and DELETE on acuan.idempotency_records.
package pgstore
