package inventory

import (
	"context"
	_ "embed"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed schema.sql
var schemaSQL string

const schemaExistsSQL = `SELECT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'mini_inventory')`

// Migrate creates the schema mini_inventory. It is safe to repeat, also from
// several nodes at once. A service whose tables will change needs a migration tool.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('mini_inventory', 0))`); err != nil {
			return err
		}
		var exists bool
		if err := tx.QueryRow(ctx, schemaExistsSQL).Scan(&exists); err != nil || exists {
			return err
		}
		_, err := tx.Exec(ctx, schemaSQL)
		return err
	})
}

// CheckSchema returns an error unless [Migrate] has run.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error {
	var exists bool
	if err := pool.QueryRow(ctx, schemaExistsSQL).Scan(&exists); err != nil || exists {
		return err
	}
	return errors.New("the database has no mini-inventory tables: run the migrate command")
}
