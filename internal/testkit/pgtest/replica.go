package pgtest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/postgres"
)

// Replica is a streaming hot standby of a private cluster.
//
//	replica := cluster.Replica(t)
//	replica.Lag(t)
//	// What is written now will be lost.
//	replica.Promote(t)
type Replica struct {
	primary, standby *Cluster
}

// Replica copies the cluster with pg_basebackup, and starts the copy as a standby.
func (c *Cluster) Replica(tb testing.TB) *Replica {
	tb.Helper()
	c.allowReplication(tb)

	standby := &Cluster{config: c.config}
	dir, err := os.MkdirTemp("", "acuan-pgtest-")
	must(tb, err)
	standby.config.Dir = dir
	tb.Cleanup(func() { must(tb, os.RemoveAll(dir)) })

	primary := c.server.Load()
	must(tb, runClient(primary, "pg_basebackup", "--dbname", primary.TCPURLFor(postgres.Superuser, "postgres"),
		"--pgdata", standby.path("data"), "--checkpoint=fast", "--no-sync", "--write-recovery-conf"))
	passwords, err := os.ReadFile(c.path("access.json"))
	must(tb, err)
	must(tb, os.WriteFile(standby.path("access.json"), passwords, 0o600))
	must(tb, standby.Start())
	tb.Cleanup(func() { must(tb, standby.Stop()) })
	return &Replica{primary: c, standby: standby}
}

func (c *Cluster) allowReplication(tb testing.TB) {
	tb.Helper()
	rules, err := os.OpenFile(c.path("data", "pg_hba.conf"), os.O_WRONLY|os.O_APPEND, 0)
	must(tb, err)
	_, err = rules.WriteString("host replication " + postgres.Superuser + " 127.0.0.1/32 scram-sha-256\n")
	must(tb, errors.Join(err, rules.Close()))

	loadedAt := ask[string](tb, c, "SELECT pg_conf_load_time()::text")
	must(tb, c.exec("SELECT pg_reload_conf()"))
	await(tb, c, "SELECT pg_conf_load_time()::text <> $1", loadedAt)
}

// URL connects to the standby's copy of a pool's database.
func (r *Replica) URL(pool *pgxpool.Pool) string {
	return r.standby.server.Load().URLFor(postgres.Role, pool.Config().ConnConfig.Database)
}

// Lag lets the standby catch up, and then keeps every later write from it.
func (r *Replica) Lag(tb testing.TB) {
	tb.Helper()
	written := ask[string](tb, r.primary, "SELECT pg_current_wal_flush_lsn()::text")
	await(tb, r.standby, "SELECT pg_last_wal_replay_lsn() >= $1::text::pg_lsn", written)
	must(tb, r.standby.exec("ALTER SYSTEM SET primary_conninfo = ''"))
	must(tb, r.standby.exec("SELECT pg_reload_conf()"))
	await(tb, r.standby, "SELECT NOT EXISTS (SELECT FROM pg_stat_wal_receiver)")
}

// Promote promotes the standby, crashes the primary, and puts the former at the
// addresses of the latter. The cluster's pools and URLs then lead to it, as after
// a failover, and the cluster can be given a new replica.
func (r *Replica) Promote(tb testing.TB) {
	tb.Helper()
	must(tb, r.standby.exec("SELECT pg_promote()"))
	r.TakeOver(tb)
}

// TakeOver is [Replica.Promote] without the promotion: the cluster's addresses
// lead to a server that is still a standby, until [Cluster.Promote].
func (r *Replica) TakeOver(tb testing.TB) {
	tb.Helper()
	must(tb, r.standby.exec("ALTER SYSTEM RESET primary_conninfo"))
	must(tb, r.standby.Stop())
	must(tb, r.primary.Crash())
	must(tb, os.RemoveAll(r.primary.path("data")))
	must(tb, os.Rename(r.standby.path("data"), r.primary.path("data")))
	must(tb, r.primary.Start())
}

// Promote makes a cluster that is a standby take writes. Its connections stay open.
func (c *Cluster) Promote(tb testing.TB) {
	tb.Helper()
	must(tb, c.exec("SELECT pg_promote()"))
}

// path names a file in the folder that package postgres lays out.
func (c *Cluster) path(names ...string) string {
	return filepath.Join(c.config.Dir, "postgres", filepath.Join(names...))
}

// ask returns the one value that a superuser's query gives.
func ask[T any](tb testing.TB, c *Cluster, sql string, args ...any) T {
	tb.Helper()
	conn, err := pgx.Connect(tb.Context(), c.server.Load().URLFor(postgres.Superuser, "postgres"))
	must(tb, err)
	defer conn.Close(tb.Context())
	var value T
	must(tb, conn.QueryRow(tb.Context(), sql, args...).Scan(&value))
	return value
}

// await repeats a query until it gives true.
func await(tb testing.TB, c *Cluster, sql string, args ...any) {
	tb.Helper()
	deadline := time.Now().Add(time.Minute)
	for !ask[bool](tb, c, sql, args...) {
		if time.Now().After(deadline) {
			tb.Fatalf("pgtest: still false after a minute: %s", sql)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
