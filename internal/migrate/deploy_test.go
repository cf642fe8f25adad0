//go:build deploy

package migrate_test

import (
	"bytes"
	"io/fs"
	"os/exec"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestNodesMigrateAtOnceBehindPgBouncer(t *testing.T) {
	t.Parallel()
	for _, serverConnections := range []int{1, 3} {
		pool := pgtest.New(t)
		migrateAtOnce(t, pgtest.PgBouncer(t, pool, serverConnections))
		wantEachRunOnce(t, pool)
	}
}

func TestScriptsRunUnderPsql(t *testing.T) {
	t.Parallel()
	pool, notes := pgtest.New(t), set("notes", createNotes, addNote)
	for _, name := range []string{"00001_step.sql", "00002_step.sql"} {
		sql, err := fs.ReadFile(notes.Scripts(), name)
		must(t, err)
		psql := exec.Command("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", pgtest.URL(pool))
		psql.Stdin = bytes.NewReader(sql)
		psql.Stderr = t.Output()
		must(t, psql.Run())
	}
	must(t, notes.Check(t.Context(), pool))
	wantEachRunOnce(t, pool)
}
