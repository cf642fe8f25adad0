// Package redisstore keeps idempotency records in Redis 6.0 or later, or Valkey: one server,
// Sentinel or Cluster, through a rueidis client.
//
// A [Store] uses Redis alone. It is the fastest way to share keys between processes, but the
// effect and the record are two steps: a crash between them, a failover or a restart that
// loses writes, and eviction can each let an effect repeat. [New] therefore refuses a server
// that evicts. While Redis is down, requests are refused as unavailable.
//
// A [Cache] puts Redis in front of another store, usually pgstore. Redis then serves replays
// only; the store behind decides what runs, and requests go on when Redis fails. Within a second
// of a failover, a restore or an erasure in PostgreSQL, the cache stops replaying its copies.
//
// Any program may import the package. It compiles no PostgreSQL driver.
package redisstore
