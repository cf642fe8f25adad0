// Package sqlstore is package pgstore for database/sql, and so for GORM, sqlc, bun and sqlx.
// It keeps idempotency records in PostgreSQL, in the same transaction as the work's own writes,
// so the effect happens once through any crash. Any program may import it.
//
// Open a *sql.DB with pgx's driver or lib/pq, run [Migrate], build a [Store] with [New] and give
// it to idempotency.New. The work writes through the *sql.Tx that [Tx] returns. Both packages use
// one table, so they share their keys.
//
// A first request adds no round trip to the transaction, unless a tracing library wraps lib/pq.
//
// A store holds one connection, with which it ends the transactions of stopped nodes, and one
// during each call of idempotency.Keep. It raises the pool's limit by as many. Claims leave one
// of the host's connections free, for work that needs a second.
package sqlstore
