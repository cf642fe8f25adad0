// Package pgbound ends the PostgreSQL transactions of a node that has frozen or vanished,
// and gets a node past connections that have stalled. Any package that opens transactions
// of its own may import it. It is never used on a host's transaction.
//
//	bound := pgbound.Share(pool, logger)
//	defer bound.Close()
//	err := bound.BeginFunc(ctx, pgx.TxOptions{}, work)
//
// # Why not a timeout
//
// No setting of PostgreSQL 14 to 18 ends a COPY that waits for data: neither
// idle_in_transaction_session_timeout, nor statement_timeout, nor transaction_timeout.
// Only pg_terminate_backend does. Those timeouts also end work that is merely slow.
// TCP keepalives miss a frozen process, whose kernel still answers them.
//
// # How it works
//
// Each transaction takes a mark: a shared advisory lock on a random number, sent with BEGIN.
// Each node has a [Watcher] with one connection outside the pool. Every 3 s, the watcher
//
//   - takes a lease, which is a second lock, on each mark that its node has had open for
//     that long. It holds leases in a transaction that PostgreSQL ends after 30 s of silence;
//   - terminates each session whose marked transaction is over 30 s old and has had no lease
//     three times in a row.
//
// So a slow transaction lasts as long as its node runs. That of a stopped node is ended
// within about 40 s by any other node, or 6 s after one starts. No lock outlasts both its
// transaction and its message, so PgBouncer in transaction mode works. The nodes must log in as one role,
// or as members of pg_signal_backend and pg_read_all_stats.
//
// If the watcher's connection is silent while a new one answers, the node's older connections
// are taken to be dead. The watcher closes them and terminates their sessions.
package pgbound
