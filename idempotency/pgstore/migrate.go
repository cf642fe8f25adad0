package pgstore

import (
	"context"
	"embed"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/migrate"
)

//go:embed migrations/*.sql
var files embed.FS

var schema = migrate.Set{Name: "idempotency", Files: files}

// Migrate creates or updates the store's table. It is safe to repeat, also from several nodes at once.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error { return schema.Up(ctx, pool) }

// CheckSchema returns an error unless the database has exactly this version's migrations.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error { return schema.Check(ctx, pool) }

// Migrations returns the migrations as SQL files, for a host's own tool.
func Migrations() fs.FS { return schema.Scripts() }
