// Package lock gives processes that share a store fenced, fair locks.
//
// A [Locker] takes locks in a [Store]: Redis (package redislock), PostgreSQL
// (package pglock) or this process's memory ([NewMemoryStore]). Most callers
// need only [Locker.Do], which waits for the lock, runs a function and
// releases the lock. [Locker.Acquire] and [Locker.TryAcquire] hand over the
// [Lease] itself.
//
// # Leases
//
// A lock is held for a TTL, so a holder that dies blocks nobody for long. The
// lease renews itself in the background. If it cannot, its context ends before
// the store would give the lock to anyone else.
//
// # Fences
//
// No lock can stop a holder that is paused just before it writes, and wakes
// after its lease. So each lease has a fence, a number higher than that of
// every earlier lease on the same key. A resource that remembers the highest
// fence it has seen can refuse the late write.
//
// # Order
//
// Waiters queue in the store, and a release hands the lock to the first of them.
// Callers that ask one Locker for the same thing within 10 ms share a place in
// the queue, eight at most, and pass the lock along without a round trip. That
// is the only departure from the order of arrival, and [Config.StrictOrder]
// turns it off.
//
// # Several keys
//
// A [Request] names up to [MaxKeys] keys of one namespace. They are taken all
// at once or not at all, so the order in which callers name them cannot cause
// a deadlock. Locks are not reentrant.
//
// # Errors
//
// [ErrNotAcquired] (held by another; see [HeldError]), [ErrNotHeld] (no longer
// yours) and [ErrUnavailable] (the store gave no answer) are distinct. A store
// that is down is an error, never a lock.
//
// This package compiles no driver and knows nothing of the rest of Acuan, so any
// package may import it.
package lock
