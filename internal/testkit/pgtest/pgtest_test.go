package pgtest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func createNotes(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "CREATE TABLE notes (n int)")
	return err
}

func query[T any](t *testing.T, pool *pgxpool.Pool, sql string) (v T) {
	t.Helper()
	if err := pool.QueryRow(t.Context(), sql).Scan(&v); err != nil {
		t.Fatal(err)
	}
	return v
}

func ExampleOpen() {
	pool, drop := pgtest.Open(createNotes)
	defer drop()
	tag, err := pool.Exec(context.Background(), "INSERT INTO notes VALUES (1)")
	fmt.Println(tag, err)
	// Output: INSERT 0 1 <nil>
}

func TestDatabasesArePrivate(t *testing.T) {
	a, b := pgtest.New(t, createNotes), pgtest.New(t, createNotes)
	query[int](t, a, "INSERT INTO notes VALUES (1) RETURNING n")
	if n := query[int](t, b, "SELECT count(*) FROM notes"); n != 0 {
		t.Errorf("the second database has %d rows of the first", n)
	}
}

func TestClosuresShareNoTemplate(t *testing.T) {
	for want := range 2 {
		pool := pgtest.New(t, func(ctx context.Context, pool *pgxpool.Pool) error {
			_, err := pool.Exec(ctx, fmt.Sprintf("CREATE TABLE notes AS SELECT %d AS n", want))
			return err
		})
		if got := query[int](t, pool, "SELECT n FROM notes"); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestWaysIntoOneDatabase(t *testing.T) {
	pool := pgtest.New(t, createNotes)
	const privileged = "SELECT rolsuper OR rolbypassrls FROM pg_roles LEFT JOIN notes ON true WHERE rolname = current_user"
	for _, url := range []string{pgtest.URL(pool), pgtest.URLVia(pool, pgtest.Addr(pool))} {
		if query[bool](t, pgtest.Connect(t, url), privileged) {
			t.Errorf("%s is above row-level security", url)
		}
	}
	if !query[bool](t, pgtest.Super(t, pool), privileged) {
		t.Error("Super is no superuser")
	}
}

func TestPrivateClusterKeepsCommitsAndAddresses(t *testing.T) {
	c := pgtest.Private(t, pgtest.Options{})
	pool := c.New(t, createNotes)
	tcp := pgtest.Connect(t, pgtest.URLVia(pool, pgtest.Addr(pool)))
	for i, end := range []func() error{c.Crash, c.Stop} {
		query[int](t, pool, "INSERT INTO notes VALUES (1) RETURNING n")
		if err := end(); err != nil {
			t.Fatal(err)
		}
		pool.Reset()
		tcp.Reset()
		if pool.Ping(t.Context()) == nil {
			t.Fatal("the server still answers")
		}
		if err := c.Start(); err != nil {
			t.Fatal(err)
		}
		if n := query[int](t, tcp, "SELECT count(*) FROM notes"); n != i+1 {
			t.Errorf("%d rows after the restart, want %d", n, i+1)
		}
	}
}

func TestPromotedReplicaLacksTheLastWrites(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	pool := cluster.New(t, createNotes)
	for round := range 2 {
		replica := cluster.Replica(t)
		query[int](t, pool, "INSERT INTO notes VALUES (1) RETURNING n")
		replica.Lag(t)
		query[int](t, pool, "INSERT INTO notes VALUES (100) RETURNING n")
		if !query[bool](t, pgtest.Connect(t, replica.URL(pool)), "SELECT pg_is_in_recovery()") {
			t.Error("the replica is no standby")
		}
		replica.Promote(t)
		pool.Reset()
		if sum := query[int](t, pool, "SELECT sum(n) FROM notes"); sum != round+1 {
			t.Errorf("after failover %d the sum is %d", round+1, sum)
		}
	}
}

func TestRestoredDumpLacksTheLastWrites(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, createNotes)
	query[int](t, pool, "INSERT INTO notes VALUES (1) RETURNING n")
	backup := pgtest.Dump(t, pool)
	for name, restore := range map[string]func(testing.TB){"in place": backup.Restore, "anew": backup.RestoreAnew} {
		query[int](t, pool, "INSERT INTO notes VALUES (100) RETURNING n")
		restore(t)
		pool.Reset()
		if sum := query[int](t, pool, "SELECT sum(n) FROM notes"); sum != 1 {
			t.Errorf("restored %s, the sum is %d", name, sum)
		}
	}
}
