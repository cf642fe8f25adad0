package server

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/migrate"
	"github.com/acuan/acuan/lock/pglock"
	"github.com/acuan/acuan/refdata/migrations"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

var ownSchema = migrate.Set{Name: "server", Files: migrationFiles}

// A schema's place in this list is part of its file names in Migrations.
var schemas = []struct {
	migrate, check func(context.Context, *pgxpool.Pool) error
	files          func() fs.FS
}{
	{migrations.Migrate, migrations.CheckSchema, migrations.Migrations},
	{pgstore.Migrate, pgstore.CheckSchema, pgstore.Migrations},
	{pglock.Migrate, pglock.CheckSchema, pglock.Migrations},
	{ownSchema.Up, ownSchema.Check, ownSchema.Scripts},
}

// Migrate creates or updates every table that a Server needs: reference data,
// idempotency records, locks and tokens. Several nodes may call it at once.
func Migrate(ctx context.Context, pool *pgxpool.Pool) error {
	for _, schema := range schemas {
		if err := schema.migrate(ctx, pool); err != nil {
			return err
		}
	}
	return nil
}

// CheckSchema returns an error if a migration is due, or if the database is
// newer than this program.
func CheckSchema(ctx context.Context, pool *pgxpool.Pool) error {
	for _, schema := range schemas {
		if err := schema.check(ctx, pool); err != nil {
			return err
		}
	}
	return nil
}

// Migrations returns what [Migrate] runs, as SQL files to run in the order of
// their names. A file keeps its name in later versions, and is safe to repeat.
func Migrations() fs.FS {
	all := fstest.MapFS{}
	for i, schema := range schemas {
		files := schema.files()
		names, _ := fs.Glob(files, "*.sql") // these files are in memory
		for _, name := range names {
			sql, _ := fs.ReadFile(files, name)
			number, rest, _ := strings.Cut(name, "_")
			all[fmt.Sprintf("%s%d_%s", number, i, rest)] = &fstest.MapFile{Data: sql, Mode: 0o444}
		}
	}
	return all
}
