// Package pgstore keeps idempotency records in PostgreSQL, in the same transaction as the
// work's own writes. The effect and the record commit together or not at all, so the effect
// happens once through any crash. It is for programs on pgx; package sqlstore does the same
// for database/sql. Any program may import it.
//
// Run [Migrate], build a [Store] with [New] and give it to idempotency.New. A handler, or a
// function under idempotency.Do, writes through the transaction that [Tx] returns.
//
// A claim is a transaction-level advisory lock, so there is no session state, and PgBouncer
// in transaction mode works. A first request adds no round trip to the transaction: the claim
// travels with BEGIN and the record with COMMIT.
//
// Claims leave one connection of the pool free, for work that needs a second. A store also
// opens one connection outside the pool, with which it ends the transactions of stopped nodes.
//
// The application's role needs SELECT, INSERT, UPDATE and DELETE on acuan.idempotency_records.
package pgstore
