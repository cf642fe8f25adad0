// Package pgtest gives tests a real PostgreSQL.
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//
//	func TestSomething(t *testing.T) {
//		t.Parallel()
//		pool := pgtest.New(t, migrations.Migrate) // private, migrated, dropped by t.Cleanup
//	}
//
// A test binary has one cluster, started on first use with fsync off and removed
// when the binary ends, even if it is killed. Each database is a copy of a
// migrated template, and belongs to a role that is no superuser.
//
// [URL], [Addr], [URLVia], [SuperURL] and [Super] give other ways into the
// database of a pool, and [PgBouncer] puts a pooler in front of it. [Private]
// gives a cluster that a test may stop and crash, or fail over to a [Replica].
// [Dump] gives a backup to restore under running clients.
package pgtest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/postgres"
)

// Migration prepares a database. The result of package-level functions is kept
// as a template; a closure or method value runs again for each database.
type Migration = func(context.Context, *pgxpool.Pool) error

var (
	sharedUsed atomic.Bool
	shared     = sync.OnceValues(func() (*Cluster, error) {
		sharedUsed.Store(true)
		return Temporary(Options{})
	})
)

// Main runs the tests, removes the cluster and returns the tests' exit code,
// which TestMain may ignore.
func Main(m interface{ Run() int }) int {
	code := m.Run()
	if sharedUsed.Load() {
		if c, err := shared(); err == nil {
			if err := c.Close(); err != nil {
				fmt.Fprintln(os.Stderr, "pgtest:", err)
			}
		}
	}
	return code
}

// New returns a pool of up to 16 connections on a new database.
func New(tb testing.TB, migrate ...Migration) *pgxpool.Pool {
	tb.Helper()
	c, err := shared()
	if err != nil {
		tb.Fatal(err)
	}
	return c.New(tb, migrate...)
}

// Open is New for Example tests: it panics on failure, and the caller calls drop.
func Open(migrate ...Migration) (pool *pgxpool.Pool, drop func()) {
	c, err := shared()
	if err == nil {
		pool, drop, err = c.Open(migrate...)
	}
	if err != nil {
		panic(err)
	}
	return pool, drop
}

// URL connects as the pool does, for a child process or a second pool.
func URL(pool *pgxpool.Pool) string { return urlAs(pool, postgres.Role) }

// SuperURL connects to the pool's database as a superuser.
func SuperURL(pool *pgxpool.Pool) string { return urlAs(pool, postgres.Superuser) }

// Super returns a superuser's pool on the pool's database.
func Super(tb testing.TB, pool *pgxpool.Pool) *pgxpool.Pool {
	tb.Helper()
	return Connect(tb, SuperURL(pool))
}

// Connect returns a pool that is closed when the test ends.
func Connect(tb testing.TB, url string) *pgxpool.Pool {
	tb.Helper()
	pool, err := pgxpool.New(context.Background(), url)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(pool.Close)
	return pool
}

// Addr is the loopback host and port of the pool's server, for a relay or
// PgBouncer. Connections there need the password in [URL].
func Addr(pool *pgxpool.Pool) string { return serverOf(pool).Addr() }

// URLVia is [URL] through a TCP address: [Addr], or something in front of it.
func URLVia(pool *pgxpool.Pool, addr string) string {
	conn := pool.Config().ConnConfig
	u := url.URL{
		Scheme: "postgres", User: url.UserPassword(conn.User, conn.Password),
		Host: addr, Path: "/" + conn.Database, RawQuery: "sslmode=disable",
	}
	return u.String()
}

func urlAs(pool *pgxpool.Pool, role string) string {
	return serverOf(pool).URLFor(role, pool.Config().ConnConfig.Database)
}

var clusters sync.Map // *pgxpool.Pool to *Cluster

func serverOf(pool *pgxpool.Pool) *postgres.Server { return clusterOf(pool).server.Load() }

func clusterOf(pool *pgxpool.Pool) *Cluster {
	c, ok := clusters.Load(pool)
	if !ok {
		panic("pgtest: the pool is not from New or Open, or its database has been dropped")
	}
	return c.(*Cluster)
}

// Suite is [Main] in the form that goleak.VerifyTestMain takes, so that leaks are
// looked for once the cluster is gone.
type Suite struct{ M *testing.M }

// Run calls Main.
func (s Suite) Run() int { return Main(s.M) }
