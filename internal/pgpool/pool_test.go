package pgpool_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill opens every connection that a pool may have, and leaves them idle.
func fill(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	for range pool.Config().MaxConns {
		conn, err := pool.Acquire(t.Context())
		must(t, err)
		defer conn.Release()
	}
}

func TestPoolGetsOverStalledConnections(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int32{"one": 1, "twenty": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			direct := pgtest.New(t)
			network := relay.New(t, pgtest.Addr(direct))
			pool, err := pgpool.Clone(t.Context(), pgtest.Connect(t, pgtest.URLVia(direct, network.Addr())), size)
			must(t, err)
			defer pool.Close()
			fill(t, pool)

			network.StallOpen()
			brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			if pool.Ping(brief) == nil {
				t.Fatal("the connection is not stalled")
			}
			time.Sleep(1100 * time.Millisecond) // pgx pings only what has been idle for a second

			// Left to itself, pgx would need 15 s for one connection.
			patient, cancel := context.WithTimeout(t.Context(), 12*time.Second)
			defer cancel()
			must(t, pool.Ping(patient))
		})
	}
}

func TestCloneReadsTextWhateverTheDefaults(t *testing.T) {
	t.Parallel()
	options := "&default_query_exec_mode=exec&datestyle=German&client_encoding=LATIN1"
	pool, err := pgpool.Clone(t.Context(), pgtest.Connect(t, pgtest.URL(pgtest.New(t))+options), 1)
	must(t, err)
	defer pool.Close()
	var at time.Time
	var letter string
	must(t, pool.QueryRow(t.Context(), "SELECT timestamptz '2026-02-03Z', chr(233)").Scan(&at, &letter))
	if !at.Equal(time.Date(2026, 2, 3, 0, 0, 0, 0, time.UTC)) || letter != "é" {
		t.Errorf("read %s and %q", at, letter)
	}
}

func TestCloneOfAPoolFromNew2(t *testing.T) {
	t.Parallel()
	host, err := pgxpool.New2(t.Context(), pgtest.URL(pgtest.New(t))+"&pool_min_conns=3&application_name=shop", pgxpool.Options{})
	must(t, err)
	defer host.Close()
	pool, err := pgpool.CloneWith(t.Context(), host, pgpool.Options{Size: 1, Unprepared: true})
	must(t, err)
	defer pool.Close()
	var name string
	var prepared int
	must(t, pool.QueryRow(t.Context(), "SELECT current_setting('application_name'), count(*) FROM pg_prepared_statements").Scan(&name, &prepared))
	if size := pool.Stat().MaxConns(); name != "shop" || prepared != 0 || size != 1 {
		t.Errorf("the clone is named %q, has %d prepared statements and up to %d connections", name, prepared, size)
	}
}
