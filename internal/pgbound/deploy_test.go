//go:build deploy

package pgbound_test

import (
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestBoundsBehindPgBouncer(t *testing.T) {
	testBounds(t, func(t *testing.T) (*pgxpool.Pool, string) {
		pool := pgtest.New(t, createItems)
		bouncer, err := url.Parse(pgtest.PgBouncer(t, pool, 4))
		check(t, err)
		return pool, bouncer.Host
	})
}

func TestLeasesDoNotTakeAPoolersLastConnection(t *testing.T) {
	url := pgtest.PgBouncer(t, pgtest.New(t, createItems), 1) + "&default_query_exec_mode=exec"
	pool := pgtest.Connect(t, url)
	node := newNode(t, pool)
	queued, err := node.Acquire(t.Context()) // marked, but not yet at the server
	check(t, err)
	defer queued.Release()
	time.Sleep(4 * interval)
	awaitTable(t, node)
}

func TestBoundsOnTheNewestPostgreSQL(t *testing.T) {
	bin := os.Getenv("ACUAN_TEST_NEWEST_BIN")
	if bin == "" {
		t.Fatal("set ACUAN_TEST_NEWEST_BIN to a folder with the newest postgres, as .ci/run does")
	}
	cluster := pgtest.Private(t, pgtest.Options{BinDir: bin})
	testBounds(t, func(t *testing.T) (*pgxpool.Pool, string) {
		pool := cluster.New(t, createItems)
		return pool, pgtest.Addr(pool)
	})
}
