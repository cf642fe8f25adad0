// Package refdatatest gives a test a [refdata.Service] on a real PostgreSQL. Only tests import it.
//
//	func TestInvoice(t *testing.T) {
//		t.Parallel()
//		service := refdatatest.New(t)
//		// ...
//	}
//
// There is nothing to set up, and no TestMain to write. A test binary starts one
// server on first use, from an installed PostgreSQL or else a download, as the
// acuan program does; ACUAN_POSTGRES_BIN chooses the binaries. The server and its
// files go when the binary ends, even if that is killed.
//
// Each test has a database of its own, which is dropped when the test ends. Its
// role is no superuser, so row-level security binds it as in production.
//
// Code that only reads needs no database: give it a static port.
package refdatatest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

// New returns a Service on an empty, migrated database.
func New(tb testing.TB) *refdata.Service {
	tb.Helper()
	return NewOn(tb, Database(tb), refdata.Config{})
}

// Database returns a pool on a new database with the tables of reference data.
// Further migrations run after those, such as your own or server.Migrate. What
// package-level functions make is copied for the next test, so they run only once.
func Database(tb testing.TB, further ...func(context.Context, *pgxpool.Pool) error) *pgxpool.Pool {
	tb.Helper()
	return pgtest.New(tb, append([]pgtest.Migration{migrations.Migrate}, further...)...)
}

// NewOn returns a Service that is closed when the test ends. Two on one pool
// behave as two nodes.
func NewOn(tb testing.TB, pool *pgxpool.Pool, config refdata.Config) *refdata.Service {
	tb.Helper()
	service, err := refdata.New(tb.Context(), pool, config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(service.Close)
	return service
}
