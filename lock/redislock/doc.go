// Package redislock keeps locks in Redis 6.0 or later, or Valkey: one server,
// Sentinel or Cluster.
//
// A lock is one Redis key with an expiry time. The keys of a namespace share a
// hash slot, so several can be taken at once, and namespaces spread over the
// nodes of a Cluster. Calls that arrive together in one namespace travel in one
// script. A release hands the lock to the first waiter, and tells it through Pub/Sub.
//
// Only the code that wires a program together needs to import this package.
//
// # What Redis can lose
//
// Redis replicates asynchronously. If it restarts without its data, or a
// replica that lags is promoted, a second caller can get a lock while the
// first, until its next renewal, still believes that it has it. The second
// caller's fence is higher all the same, because fences follow the server's
// clock to a millisecond and never fall while the data lasts. This assumes that
// the new server's clock is not behind the old one's by more than the outage
// lasted. Where two holders would do harm, check the fence.
package redislock
