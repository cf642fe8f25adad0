package goosetest

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/server"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func up(t *testing.T, db *sql.DB, files fs.FS, options ...goose.ProviderOption) {
	t.Helper()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, options...)
	must(t, err)
	_, err = provider.Up(t.Context())
	must(t, err)
}

// addOwn adds a migration of the host's, under its next number.
func addOwn(history fstest.MapFS, table string) {
	history[fmt.Sprintf("%05d_%s.sql", len(history)+1, table)] = &fstest.MapFile{Data: []byte("-- +goose Up\nCREATE TABLE " + table + " ();\n")}
}

// acuanFiles returns the files whose names begin with a prefix, in order.
func acuanFiles(t *testing.T, prefix string) (names []string, files fstest.MapFS) {
	names, err := fs.Glob(server.Migrations(), prefix+"*.sql")
	must(t, err)
	files = fstest.MapFS{}
	for _, name := range names {
		text, err := fs.ReadFile(server.Migrations(), name)
		must(t, err)
		files[name] = &fstest.MapFile{Data: text}
	}
	return names, files
}

func TestAProviderOfTheirOwn(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	options := []goose.ProviderOption{
		goose.WithTableName("acuan_goose_version"), goose.WithAllowOutofOrder(true), goose.WithDisableGlobalRegistry(true),
	}
	history := fstest.MapFS{}
	addOwn(history, "orders")
	up(t, db, history)

	// An earlier release may lack a file that sorts before some that it has.
	_, earlier := acuanFiles(t, "00001")
	delete(earlier, "000012_locks.sql")
	up(t, db, earlier, options...)
	up(t, db, server.Migrations(), options...)

	addOwn(history, "invoices")
	up(t, db, history)
	_, err := pool.Exec(t.Context(), "SELECT FROM orders, invoices")
	must(t, errors.Join(err, server.CheckSchema(t.Context(), pool), server.Migrate(t.Context(), pool)))
}

func TestCopiedIntoTheHostsHistory(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	history := fstest.MapFS{}
	addOwn(history, "orders")
	names, files := acuanFiles(t, "")
	for _, name := range names {
		_, title, _ := strings.Cut(name, "_")
		history[fmt.Sprintf("%05d_acuan_%s", len(history)+1, title)] = files[name]
	}
	addOwn(history, "invoices")
	up(t, db, history)
	_, err := pool.Exec(t.Context(), "SELECT FROM orders, invoices")
	must(t, errors.Join(err, server.CheckSchema(t.Context(), pool), server.Migrate(t.Context(), pool)))
}
