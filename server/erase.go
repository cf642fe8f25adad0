package server

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata"
)

// Erasure says how much of a tenant was erased.
type Erasure struct {
	refdata.Erasure
	Tokens int `json:"tokens"`
}

// EraseTenant is [refdata.Service.EraseTenant] for all of a Server's tables: it also
// removes the tenant's stored responses, tokens and sessions, in the one transaction.
// The role of pool must be allowed to delete history, as the tables' owner is.
func EraseTenant(ctx context.Context, pool *pgxpool.Pool, by refdata.Actor, tenantID string) (Erasure, error) {
	service, err := refdata.New(ctx, pool, refdata.Config{})
	if err != nil {
		return Erasure{}, err
	}
	defer service.Close()
	var erased Erasure
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{BeginQuery: beginChange}, func(tx pgx.Tx) (err error) {
		// This comes first, because it waits for the tenant's writes and their responses to commit.
		erased.Erasure, err = service.WithTx(tx).EraseTenant(ctx, by, tenantID)
		if err != nil {
			return err
		}
		if err := pgstore.Erase(ctx, tx, tenantID); err != nil {
			return err
		}
		erased.Tokens, err = eraseCredentials(ctx, tx, tenantID)
		return err
	})
	if err != nil {
		return Erasure{}, err
	}
	return erased, nil
}

// eraseCredentials turns a tenant's credentials into used links that name nobody. A
// node would not notice a deleted row until its next full read. A later sign-in deletes them.
func eraseCredentials(ctx context.Context, tx pgx.Tx, tenantID string) (tokens int, err error) {
	revision, err := nextRevision(ctx, tx)
	if err != nil {
		return 0, err
	}
	// The count sees the rows as they were before the update.
	err = tx.QueryRow(ctx, `WITH blanked AS (
			UPDATE acuan.credentials SET kind = 'link', parent = NULL, tenant_id = '-', subject = '', role = '',
				revoked_at = now(), expires_at = now() + interval '1 hour', revision = $2
			WHERE tenant_id = $1)
		SELECT count(*) FROM acuan.credentials WHERE tenant_id = $1 AND kind = 'token'`, tenantID, revision).Scan(&tokens)
	return tokens, err
}
