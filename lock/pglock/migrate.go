package pglock

import (
	"context"
	"embed"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/migrate"
)

//go:embed migrations/*.sql
var files embed.FS

var schema = migrate.Set{Name: "lock", Files: files}

// Migrate creates or updates the tables. Several processes may call it at once.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error { return schema.Up(ctx, pool) }

// CheckSchema returns an error if a migration is due, or a newer one shuts this package out.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error { return schema.Check(ctx, pool) }

// Migrations returns the SQL that Migrate runs, for a host's own migration tool.
func Migrations() fs.FS { return schema.Scripts() }
