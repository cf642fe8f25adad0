package adapter

import "context"

// ClaimKey is the key under which a store puts its claim into the work's context.
// There the engine finds a [Spender], even if the host has wrapped the store and its claims.
type ClaimKey struct{}

// A Spender is a transactional claim that can spend its key outside the transaction.
type Spender interface {
	// ID is that of the claim's attempt.
	ID() [16]byte
	// Spend stores the result that retries get unless the transaction commits. It may be called
	// again with another result, also after the claim has ended.
	// It returns idempotency.ErrClaimLost if another attempt has spent the key.
	Spend(ctx context.Context, result []byte) error
}
