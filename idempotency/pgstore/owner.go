package pgstore

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

// SetOwner says whose data the response of the work under ctx holds, such as a tenant's,
// so that [Erase] can find it. It reports false where [Tx] does.
func SetOwner(ctx context.Context, owner string) bool { return pgrecords.SetOwner(ctx, owner) }

// Erase removes an owner's stored responses when tx commits. Within a second of that, every
// node stops replaying them from its Redis cache and begins to delete the copies.
// Their keys stay spent until they expire, so a late retry is refused and brings nothing back.
//
// Responses from before the migration that added owners may be anyone's, and go too.
func Erase(ctx context.Context, tx pgx.Tx, owner string) error {
	erase := pgrecords.Erase(owner)
	if _, err := tx.Exec(ctx, erase.SQL, erase.Args...); err != nil {
		return fmt.Errorf("pgstore: erasing stored responses: %w", err)
	}
	return nil
}
