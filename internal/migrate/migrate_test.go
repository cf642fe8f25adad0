package migrate_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/acuan/acuan/internal/migrate"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	createNotes = `CREATE TABLE acuan.notes (note text);
CREATE FUNCTION acuan.one() RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    RETURN 1;
END $$;
INSERT INTO acuan.notes VALUES ('100% $1'); -- ends in a comment`
	addNote  = "-- Older programs: cannot run\nINSERT INTO acuan.notes VALUES (acuan.one());\n"
	addIndex = "-- Older programs: can run\r\nCREATE INDEX ON acuan.notes (note);\r\n"
)

func set(name string, files ...string) migrate.Set {
	fsys := fstest.MapFS{}
	for i, sql := range files {
		fsys[fmt.Sprintf("sql/%05d_step.sql", i+1)] = &fstest.MapFile{Data: []byte(sql)}
	}
	return migrate.Set{Name: name, Files: fsys}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, target error, advice string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want %v saying %q", err, target, advice)
	}
}

func wantEachRunOnce(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	var notes string
	must(t, pool.QueryRow(t.Context(), "SELECT string_agg(note, ',' ORDER BY note) FROM acuan.notes").Scan(&notes))
	if notes != "1,100% $1" {
		t.Errorf("the notes are %q", notes)
	}
}

func TestVersionsOnlyGoUp(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	older, newer := set("notes", createNotes), set("notes", createNotes, addNote)
	wantError(t, older.Check(ctx, pool), migrate.ErrDue, "at version 0 and this program needs 1")
	must(t, older.Up(ctx, pool))
	wantError(t, newer.Check(ctx, pool), migrate.ErrDue, "run the migrate command")
	must(t, errors.Join(newer.Up(ctx, pool), newer.Up(ctx, pool), newer.Check(ctx, pool)))
	wantEachRunOnce(t, pool)
	wantError(t, older.Check(ctx, pool), migrate.ErrTooNew, "upgrade the program")
	wantError(t, older.Up(ctx, pool), migrate.ErrTooNew, "upgrade the program")
	wantError(t, set("other", "SELECT 1").Check(ctx, pool), migrate.ErrDue, "the other tables")
}

func TestOlderProgramsStartOnASchemaThatAllowsIt(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	first := set("notes", createNotes)
	second := set("notes", createNotes, addIndex)
	third := set("notes", createNotes, addIndex, addNote)
	fourth := set("notes", createNotes, addIndex, addNote, addIndex)

	must(t, first.Up(ctx, pool))
	wantError(t, second.Check(ctx, pool), migrate.ErrDue, "at version 1 and this program needs 2")
	must(t, second.Up(ctx, pool))
	must(t, errors.Join(first.Check(ctx, pool), first.Up(ctx, pool), second.Check(ctx, pool)))

	var seenByFirstRelease int
	must(t, pool.QueryRow(ctx, "SELECT max(version) FROM acuan.notes_migrations").Scan(&seenByFirstRelease))
	if seenByFirstRelease != 1 {
		t.Errorf("the first release would see version %d and refuse to start", seenByFirstRelease)
	}

	must(t, fourth.Up(ctx, pool))
	must(t, errors.Join(third.Check(ctx, pool), third.Up(ctx, pool)))
	wantError(t, first.Check(ctx, pool), migrate.ErrTooNew, "knows version 3")
	wantError(t, second.Up(ctx, pool), migrate.ErrTooNew, "knows version 3")
	wantEachRunOnce(t, pool)
}

func TestAFileMustSayWhetherOlderProgramsCanRun(t *testing.T) {
	silent := set("notes", createNotes, "SELECT 1")
	wantError(t, silent.Up(t.Context(), nil), nil, "00002_step.sql: the first line must be")
}

func TestAFailedFileAppliesNothing(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	wantError(t, set("notes", createNotes, addIndex+"SELECT 1/0").Up(ctx, pool), nil, "00002_step.sql")
	wantError(t, set("notes", createNotes).Check(ctx, pool), migrate.ErrDue, "at version 0")
}

func TestMisnumberedFilesAreRefused(t *testing.T) {
	gap := migrate.Set{Name: "notes", Files: fstest.MapFS{"00001_a.sql": {}, "00003_b.sql": {}}}
	wantError(t, gap.Up(t.Context(), nil), nil, "00003_b.sql must begin with 00002_")
}

// migrateAtOnce has eight nodes, each with one connection, migrate two sets.
func migrateAtOnce(t *testing.T, url string) {
	t.Helper()
	sets := []migrate.Set{set("notes", "SELECT pg_sleep(0.1);"+createNotes, addNote), set("other", "CREATE TABLE acuan.other ()")}
	var nodes errgroup.Group
	for i := range 8 {
		pool := pgtest.Connect(t, url+"&pool_max_conns=1")
		nodes.Go(func() error {
			return errors.Join(sets[i%2].Up(t.Context(), pool), sets[1-i%2].Up(t.Context(), pool))
		})
	}
	must(t, nodes.Wait())
}

func TestNodesMigrateAtOnce(t *testing.T) {
	t.Parallel()
	for _, isolation := range []string{"read%20committed", "serializable"} {
		pool := pgtest.New(t)
		migrateAtOnce(t, pgtest.URL(pool)+"&default_transaction_isolation="+isolation)
		wantEachRunOnce(t, pool)
	}
}

func TestSeparateOwnerAndApplicationRoles(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	notes, database := set("notes", createNotes), pool.Config().ConnConfig.Database
	super := pgtest.Super(t, pool)
	exec := func(sql string) {
		_, err := super.Exec(ctx, strings.NewReplacer("OWNER", "owner_"+database, "APP", "app_"+database).Replace(sql))
		must(t, err)
	}
	as := func(role string) *pgxpool.Pool {
		return pgtest.Connect(t, pgtest.SuperURL(pool)+"&role="+role+"_"+database)
	}
	exec("CREATE ROLE OWNER; CREATE ROLE APP")
	owner, app := as("owner"), as("app")
	wantError(t, notes.Up(ctx, app), nil, "migrate as the role that owns")

	exec("CREATE SCHEMA acuan AUTHORIZATION OWNER") // it may not create schemas itself
	must(t, notes.Up(ctx, owner))
	wantError(t, notes.Check(ctx, app), nil, "grant this role USAGE")

	exec("GRANT USAGE ON SCHEMA acuan TO APP; GRANT SELECT ON ALL TABLES IN SCHEMA acuan TO APP")
	must(t, errors.Join(notes.Check(ctx, app), notes.Up(ctx, app)))
}

func TestScriptsRunAsPlainSQL(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	notes := set("notes", createNotes, addNote)
	run := func(name string) error {
		sql, err := fs.ReadFile(notes.Scripts(), name)
		must(t, err)
		_, err = pool.Exec(ctx, string(sql))
		return err
	}
	wantError(t, run("00002_step.sql"), nil, "before number 2 first")
	must(t, errors.Join(run("00001_step.sql"), run("00002_step.sql"), run("00002_step.sql")))
	must(t, errors.Join(notes.Check(ctx, pool), notes.Up(ctx, pool)))
	wantEachRunOnce(t, pool)
}

func TestUnfitDatabasesAreRefused(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), pgtest.New(t)
	notes := set("notes", createNotes)
	notes.HoldsText = true
	with := func(options string) *pgxpool.Pool { return pgtest.Connect(t, pgtest.URL(pool)+options) }

	latin := "latin_" + pool.Config().ConnConfig.Database
	_, err := pgtest.Super(t, pool).Exec(ctx, "CREATE DATABASE "+latin+" ENCODING 'LATIN1' TEMPLATE template0")
	must(t, err)
	wantError(t, notes.Up(ctx, with("&dbname="+latin)), nil, "has the encoding LATIN1")
	wantError(t, notes.Up(ctx, with("&client_encoding=LATIN1")), nil, "client_encoding=UTF8")
	wantError(t, notes.Up(ctx, with("&datestyle=SQL,DMY&default_query_exec_mode=exec")), nil, "datestyle=ISO")
	must(t, notes.Up(ctx, with("&datestyle=SQL,DMY"))) // times arrive in binary
}
