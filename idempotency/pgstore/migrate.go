package pgstore

import (
	"context"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/internal/pgrecords"
)

// Migrate creates or updates the store's table. It is safe to repeat, also from several nodes at once.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error { return pgrecords.Schema.Up(ctx, pool) }

// CheckSchema returns an error unless this version can run on the database's schema.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error {
	return pgrecords.Schema.Check(ctx, pool)
}

// Migrations returns the migrations as SQL files, for a host's own tool.
func Migrations() fs.FS { return pgrecords.Schema.Scripts() }
