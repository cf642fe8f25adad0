package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// PgBouncer runs PgBouncer in transaction mode in front of the pool's database
// until the test ends, and returns the URL through it. All its clients share
// the given number of server connections. The URL leaves pgx's query mode at
// its default, which prepares statements; PgBouncer before 1.21 needs
// "&default_query_exec_mode=exec" or another mode that does not.
func PgBouncer(tb testing.TB, pool *pgxpool.Pool, serverConnections int) string {
	tb.Helper()
	check := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatalf("pgtest: run PgBouncer (apt install pgbouncer): %v", err)
		}
	}
	dir, err := os.MkdirTemp("", "acuan-pgbouncer-")
	check(err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(free.Close())

	conn := pool.Config().ConnConfig
	users, config := filepath.Join(dir, "users"), filepath.Join(dir, "pgbouncer.ini")
	check(os.WriteFile(users, fmt.Appendf(nil, "%q %q\n", conn.User, conn.Password), 0o600))
	check(os.WriteFile(config, fmt.Appendf(nil, pgBouncerConfig,
		conn.Database, conn.Port, free.Addr().(*net.TCPAddr).Port, users, serverConnections), 0o600))

	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	cmd := exec.Command(program, config)
	if os.Geteuid() == 0 { // it refuses to stay root, and then reads its files as that user
		check(exec.Command("chown", "-R", "nobody", dir).Run())
		cmd.Args = append(cmd.Args, "--user", "nobody")
	}
	check(cmd.Start())
	tb.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})

	url := URLVia(pool, free.Addr().String())
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		probe, err := pgconn.Connect(tb.Context(), url)
		if err == nil {
			check(probe.Close(tb.Context()))
			return url
		}
		if time.Now().After(deadline) {
			check(err)
		}
	}
}

const pgBouncerConfig = `[databases]
%s = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = %d
max_client_conn = 500
`
