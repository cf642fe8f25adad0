package pgrecords

import "context"

// nobodySQL is the owner of a record whose work named none.
const nobodySQL = `'00000000-0000-0000-0000-000000000000'`

// SetOwner names the owner of the innermost work's record, and reports whether there is any such work.
func SetOwner(ctx context.Context, owner string) bool {
	c := innermost(ctx, anyClaim)
	if c != nil {
		c.owner.Store(new(digestOf(owner)))
	}
	return c != nil
}

// Erase returns the statement that empties an owner's records and begins a new generation.
// The rows stay, so that a late retry cannot bring the erased data back.
// A record that an older program wrote has no owner, and may be anyone's.
func Erase(owner string) Statement {
	const eraseSQL = `
		WITH emptied AS (
			UPDATE acuan.idempotency_records SET result = '', owner = ` + nobodySQL + ` WHERE owner = $1 OR owner IS NULL),
		old_markers AS (
			DELETE FROM acuan.idempotency_records WHERE expires_at = 'infinity')` + addMarkerSQL
	return Statement{SQL: eraseSQL, Args: []any{asUUID(digestOf(owner))}}
}
