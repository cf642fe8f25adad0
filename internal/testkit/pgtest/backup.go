package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/postgres"
)

// Backup is a dump of one database. It works on the shared cluster too.
type Backup struct {
	pool *pgxpool.Pool
	file string
}

// Dump backs up the pool's database with pg_dump.
func Dump(tb testing.TB, pool *pgxpool.Pool) Backup {
	tb.Helper()
	file := filepath.Join(tb.TempDir(), "dump")
	must(tb, runClient(serverOf(pool), "pg_dump", "--format=custom", "--no-sync", "--file", file, SuperURL(pool)))
	return Backup{pool: pool, file: file}
}

// SQL returns all that the dump holds, as a script.
func (b Backup) SQL(tb testing.TB) string {
	tb.Helper()
	script := b.file + ".txt"
	must(tb, runClient(serverOf(b.pool), "pg_restore", "--file", script, b.file))
	text, err := os.ReadFile(script)
	must(tb, err)
	return string(text)
}

// lockEverything would deadlock with busy clients, as a restore does, so it cancels
// the statements of those that are in its way and wait for it. Naming the owner that
// a relation has is a way to lock sequences too.
const lockEverything = `DO $$
DECLARE
    r record;
BEGIN
    SET LOCAL lock_timeout = '200ms';
    FOR r IN SELECT oid, relowner FROM pg_class WHERE relkind IN ('r', 'v', 'S') AND relowner = '` + postgres.Role + `'::regrole LOOP
        LOOP
            BEGIN
                EXECUTE format('ALTER TABLE %s OWNER TO %s', r.oid::regclass, r.relowner::regrole);
                EXIT;
            EXCEPTION WHEN lock_not_available THEN
                PERFORM pg_cancel_backend(pid) FROM pg_locks
                WHERE relation = r.oid AND granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid));
            END;
        END LOOP;
    END LOOP;
END $$`

// Restore puts the dump back over the database, in one transaction. Connections
// stay open, and find new tables under the old names.
func (b Backup) Restore(tb testing.TB) {
	tb.Helper()
	server, script := serverOf(b.pool), b.file+".sql"
	must(tb, runClient(server, "pg_restore", "--clean", "--file", script, b.file))
	must(tb, runClient(server, "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1",
		"--command", lockEverything, "--file", script, SuperURL(b.pool)))
}

// RestoreAnew restores the dump into a new database, which then takes the place
// and the name of the old one. Connections are cut.
func (b Backup) RestoreAnew(tb testing.TB) {
	tb.Helper()
	cluster := clusterOf(b.pool)
	server := cluster.server.Load()
	name := b.pool.Config().ConnConfig.Database
	restored := name + "_restored"
	must(tb, cluster.exec(fmt.Sprintf("CREATE DATABASE %s OWNER %s TEMPLATE template0", restored, postgres.Role)))
	must(tb, runClient(server, "pg_restore", "--single-transaction", "--dbname", server.URLFor(postgres.Superuser, restored), b.file))
	must(tb, cluster.exec("DROP DATABASE "+name+" WITH (FORCE)"))
	must(tb, cluster.exec("ALTER DATABASE "+restored+" RENAME TO "+name))
}

// runClient runs one of the client programs that came with the server.
func runClient(server *postgres.Server, program string, args ...string) error {
	out, err := exec.Command(filepath.Join(server.BinDir(), program), args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("pgtest: %s: %w: %s", program, err, out)
	}
	return nil
}
