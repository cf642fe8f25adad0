package lock

import (
	"context"
	"time"
)

// A token is TokenLength ASCII characters. The first ListenerLength of them
// name the listener that must be woken for it.
const (
	TokenLength    = 32
	ListenerLength = 12
)

// Store keeps locks and their queues. It is for authors of backends; callers
// use a [Locker], which does the waiting, renewing and checking of arguments.
// Package locktest holds the contract as tests.
//
// Each step is atomic, may be repeated with the same arguments, and goes by
// the store's own clock. Each but Listen must return in bounded time, even if
// its context never ends. A store must not change the slices it is given.
type Store interface {
	// Acquire grants every key of the claim, or none. A key can be granted if
	// the claim's token holds it already, or if it is free and no live place
	// in its queue comes before the claim's. A grant lasts at least the
	// claim's TTL from now, never shortens a lock, and ends the claim's place.
	Acquire(ctx context.Context, claim Claim) (Answer, error)

	// Extend makes the keys last at least ttl from now, and reports true, if
	// the token holds all of them. It never shortens a lock.
	Extend(ctx context.Context, hold Hold, ttl time.Duration) (bool, error)

	// Release frees those of the keys that the token holds, and counts them.
	// It also ends the token's place, and wakes the first waiter of each key
	// that either has left free. If that waiter's claim allows a hand-over, the
	// store may grant it the key in the same step: with a new serial, in place
	// of its place, and until that place would have lapsed.
	Release(ctx context.Context, hold Hold) (int, error)

	// Status describes each key, in the order given.
	Status(ctx context.Context, namespace string, keys []string) ([]Status, error)

	// Listen calls wake with each token of the listener whose turn may have
	// come, until ctx ends or the connection fails or stalls. After a hand-over
	// the token is followed by the serial, in decimal digits. Once it is
	// listening it calls wake(""), to make up for what it missed. A wake-up
	// that is lost only delays a waiter. wake does not block.
	Listen(ctx context.Context, listener string, wake func(message string)) error
}

// Hold names distinct keys and the token that holds or wants them.
type Hold struct {
	Namespace string
	Keys      []string
	Token     string
}

// Claim asks a [Store] for keys.
type Claim struct {
	Hold
	Owner string // never empty
	TTL   time.Duration
	// Wait, if positive, keeps a place in the queue of every key for this long
	// from now, should the claim be refused.
	Wait time.Duration
	// Ticket, if positive, is the place to take if the token has none. Places
	// are ordered by ticket and then by token. A claim with neither ticket nor
	// place comes last.
	Ticket int64
	// HandOver allows a release to grant the key to this claim's place; see
	// [Store.Release]. It is set only for a claim of one key. A store may ignore it.
	HandOver bool
}

// Answer is what a [Store] says to a [Claim].
type Answer struct {
	// Serial is positive if the keys were granted, and then higher than that of
	// any earlier grant of any of them. The stores of this module keep it near
	// the number of microseconds since [SerialEpoch], so that it still rises
	// after they have lost their data.
	Serial int64
	// Ticket is the place of a refused claim that waits.
	Ticket int64
	// Blocker is the first of a refused claim's keys that another holds or,
	// if there is none, the first that is promised to an earlier waiter.
	Blocker Status
}

// SerialEpoch is the start of 2025 in Unix seconds. Counting from there keeps
// fences exact in a JSON number until 2060.
const SerialEpoch = 1735689600

// Status describes one key. Owner and Remaining are zero unless it is held.
type Status struct {
	Key       string
	Held      bool
	Owner     string
	Remaining time.Duration
}
