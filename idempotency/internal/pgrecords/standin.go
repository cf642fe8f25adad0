package pgrecords

import (
	"context"
	"fmt"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
)

// A stand-in is a row that answers for a key whose work has called Keep, if the work's own record
// never commits. The claim's lock cannot do that: it is gone as soon as a statement fails or the
// connection breaks. So a stand-in commits at once, on another connection. It has an id of its
// own, since above READ COMMITTED the work's transaction could not replace it.
func standInID(id idempotency.Digest) idempotency.Digest {
	id[len(id)-1] ^= 1 // on the same page of the index
	return id
}

// spendSQL gives no row if another attempt's stand-in is there. $6 says that it can only be this attempt's.
const spendSQL = `
	INSERT INTO acuan.idempotency_records AS old (id, fingerprint, expires_at, result, owner)
	VALUES ($1, $2, ` + expirySQL + `, $4, $5)
	ON CONFLICT (id) DO UPDATE
	SET fingerprint = excluded.fingerprint, expires_at = excluded.expires_at, result = excluded.result, owner = excluded.owner
	WHERE $6 OR old.expires_at <= clock_timestamp()
	RETURNING true`

var _ adapter.Spender = (*claim)(nil)

func (c *claim) ID() [16]byte { return c.attempt.ID }

func (c *claim) Spend(ctx context.Context, result []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.store.config.Timeout)
	defer cancel()
	var written bool
	args := append(c.recordArgs(standInID(c.attempt.ID), result), c.hasStandIn)
	err := c.store.pool.RunBeside(ctx, Statement{SQL: spendSQL, Args: args, Into: []any{&written}})
	if err == nil && !written {
		return idempotency.ErrClaimLost
	}
	c.hasStandIn = true // after an error too, since only the reply may have been lost
	if err != nil {
		return fmt.Errorf("%s: spending a key: %w", c.store.config.Name, err)
	}
	return nil
}
