package refdata

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
	"github.com/acuan/acuan/refdata/reftype"
)

// Erasure is [reftype.Erasure].
type Erasure = reftype.Erasure

// EraseTenant deletes for good all that a tenant has: codes, selections, imports,
// history and audit trail. Changes that its people made to the baseline stay, without
// their names. Within a second no node answers with any of it. One audit record
// remains, which only stewards see. The role must be allowed to delete history.
//
// If you serve package httpapi or admin, their stored responses have the tenant's text
// too: use [Service.WithTx], and call pgstore.Erase afterwards in the same transaction.
// server.EraseTenant does that, and removes the tenant's tokens.
func (s *Service) EraseTenant(ctx context.Context, by Actor, tenantID string) (erased Erasure, err error) {
	if err := rules.RequireTenant(tenantID); err != nil {
		return erased, err
	}
	err = s.mutate(ctx, by, func(tx pgx.Tx) (_ written, err error) {
		erased, err = store.EraseTenant(ctx, tx, by, tenantID)
		return written{}, err
	})
	if err != nil {
		return Erasure{}, err
	}
	return erased, nil
}
