package idempotency

import (
	"context"
	"errors"
	"time"
)

// A Store keeps claims and records. It supplies atomic steps only: waiting and renewal
// are the [Engine]'s. Package storetest holds the contract as tests.
type Store interface {
	// Claim takes the key if it is free, and otherwise reports what holds it.
	// It does not wait for another claim to end.
	Claim(ctx context.Context, a Attempt) (Answer, error)
}

// A Digest is the first half of a SHA-256 sum.
type Digest [16]byte

// An Attempt asks a [Store] for a key.
type Attempt struct {
	ID          Digest        // of the scope and the key
	Fingerprint Digest        // of the request
	Lease       time.Duration // how long a claim lasts unless it is renewed
	TTL         time.Duration // how long the record lasts, counted from Complete
}

// A State says what a [Store] found under a key.
type State int

// The states of a key.
const (
	StateInFlight  State = iota // claimed, and not known to be for a different request
	StateAcquired               // it was free and is now claimed for this attempt
	StateCompleted              // recorded with the same fingerprint
	StateConflict               // claimed or recorded with another fingerprint
)

// An Answer is what a [Store] says to an [Attempt].
type Answer struct {
	State State
	// Claim is set in StateAcquired.
	Claim Claim
	// Result is set in StateCompleted. It must not be modified.
	Result []byte
	// Remaining is the time that Result has left, or zero if the store does not say.
	// It lets a cache in front of the store keep a copy for no longer.
	Remaining time.Duration
	// Source is set by a store that has generations, so that a cache finds it behind a wrapper.
	Source GenerationSource
}

// A Claim is the right to run the work of one key. It ends with one call of Complete or
// Release. Its methods are not called concurrently, and get a context that is never
// cancelled: the store bounds its own steps.
type Claim interface {
	// Bind returns the context for the work. A claim is transactional if the work's effect
	// commits with the record and is undone without it; such a claim is never renewed.
	Bind(ctx context.Context) (bound context.Context, transactional bool)
	// Renew starts the lease again. It returns [ErrClaimLost] if another attempt has the key.
	Renew(ctx context.Context) error
	// Complete records the result, and may keep the slice.
	// It returns [ErrClaimLost] if another attempt has the key.
	Complete(ctx context.Context, result []byte) error
	// Release frees the key, unless another attempt has it.
	Release(ctx context.Context) error
}

// A GenerationSource is a [Store] that can lose records before their time, and tells a cache
// in front of it when that may have happened.
type GenerationSource interface {
	Store
	// WatchGeneration has confirm called several times a second, on one goroutine,
	// for as long as the store can be reached. The context ends when the store is closed.
	WatchGeneration(confirm func(context.Context, Generation))
}

// A Generation is a period in which a store has lost no record.
type Generation struct {
	// ID is the same on every node. It changes with a failover, a restore or an erasure.
	ID Digest
	// ValidUntil is when a cache must stop replaying copies, unless the generation is confirmed again.
	ValidUntil time.Time
}

// ErrClaimLost means that a lease ran out while its work was running, so that the same
// work may be running elsewhere. It is the [context.Cause] of the work's context.
var ErrClaimLost = errors.New("idempotency: the claim on the key was lost")
