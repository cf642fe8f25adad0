// Package pglock keeps locks in PostgreSQL 14 or later.
//
// A lock is a row with an expiry time, so holding or awaiting one pins no
// connection. Each step is one round trip and one short transaction. [Migrate]
// creates the tables and functions in schema acuan.
//
// A [Store] copies the settings of the pool it is given and opens connections
// of its own. Locks can therefore be taken, renewed and released while
// handlers occupy every connection of that pool.
//
// A release hands the lock to the first waiter, and tells it by NOTIFY. Behind
// a pooler such as PgBouncer, which the store detects, it leaves no state in the
// session and polls instead: one query for all of a Locker's waiters, every 2 to 50 ms.
//
// Only the code that wires a program together needs to import this package.
package pglock
