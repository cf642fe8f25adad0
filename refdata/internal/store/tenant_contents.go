package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// InSnapshot runs read on one snapshot of committed data, for as long as that takes.
func InSnapshot(ctx context.Context, pool *pgxpool.Pool, read func(pgx.Tx) error) error {
	return Translate(pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, read))
}

// SetsOfTenant returns the keys of the sets in which a tenant has anything, in order.
func SetsOfTenant(ctx context.Context, db DB, tenant string) (keys []string, err error) {
	err = sendAs(ctx, db, tenant, func(b *pgx.Batch) {
		queueList(b, `SELECT DISTINCT set_key FROM acuan.tenant_journal WHERE tenant_id = $1 ORDER BY 1`, args{tenant}, &keys, pgx.RowTo[string])
	})
	return keys, err
}

// EachTenantRow calls each for a tenant's rows in a set, by code and then version, without
// holding them all. With superseded it reads those that later revisions have replaced.
func EachTenantRow(ctx context.Context, db DB, key layer.Key, superseded bool, each func(*layer.Row) error) error {
	rows := tenantRows.selectRows
	if superseded {
		rows = tenantRows.selectPast
	}
	return sendAs(ctx, db, key.Tenant, func(b *pgx.Batch) {
		tenantRows.queueEachRow(b, rows+` WHERE tenant_id = $1 AND set_key = $2 ORDER BY code, version, id`, args{key.Tenant, key.Set}, each)
	})
}
