// Package migrations holds the PostgreSQL schema of package refdata. Applying it
// is a step that the host chooses: call [Migrate], or hand the files of
// [Migrations] to its own tool.
package migrations

import (
	"context"
	"embed"
	"io/fs"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/migrate"
)

//go:embed *.sql
var files embed.FS

var schema = migrate.Set{Name: "refdata", Files: files, HoldsText: true}

// Migrate applies the migrations that are due. Several nodes may call it at once.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error { return schema.Up(ctx, pool) }

// CheckSchema returns an error if a migration is due, or if the database is
// newer than this program.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error { return schema.Check(ctx, pool) }

// Migrations returns SQL files to run in the order of their names.
func Migrations() fs.FS { return schema.Scripts() }
