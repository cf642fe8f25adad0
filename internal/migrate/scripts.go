package migrate

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

type script struct{ name, sql string }

// The first line of a file says whether the programs from before it can still run.
const (
	olderCanRun    = "-- Older programs: can run"
	olderCannotRun = "-- Older programs: cannot run"
)

// All sets share one lock, since any of them may create the schema.
const takeLock = "pg_advisory_xact_lock(hashtextextended('acuan migrations', 0))"

// wrapper takes the version table, the version, the file and the number to record.
// CREATE SCHEMA IF NOT EXISTS would not do: it demands CREATE on the database even
// when the schema is there.
// The annotations keep goose from splitting the statement, and are comments to
// other tools.
const wrapper = `-- +goose Up
-- +goose StatementBegin
DO $acuan_script$
BEGIN
PERFORM ` + takeLock + `;
IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'acuan') THEN
    CREATE SCHEMA acuan;
END IF;
IF NOT EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname || '.' || tablename = '%[1]s') THEN
    CREATE TABLE %[1]s (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());
END IF;
IF EXISTS (SELECT FROM %[1]s WHERE abs(version) = %[2]d) THEN
    RETURN;
END IF;
IF (SELECT coalesce(max(abs(version)), 0) FROM %[1]s) <> %[2]d - 1 THEN
    RAISE EXCEPTION 'run the migrations before number %[2]d first';
END IF;
INSERT INTO %[1]s (version) VALUES (%[4]d);
EXECUTE $acuan_file$

%[3]s
$acuan_file$;
END
$acuan_script$;
-- +goose StatementEnd
`

// Scripts returns the migrations as files that a host's own tool, or psql, can
// run in the order of their names. It panics if the files are malformed.
func (s Set) Scripts() fs.FS {
	scripts, err := s.scripts()
	if err != nil {
		panic(err)
	}
	files := fstest.MapFS{}
	for _, script := range scripts {
		files[script.name] = &fstest.MapFile{Data: []byte(script.sql), Mode: 0o444}
	}
	return files
}

func (s Set) scripts() ([]script, error) {
	var scripts []script
	err := fs.WalkDir(s.Files, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".sql" {
			return err
		}
		name, version := path.Base(file), len(scripts)+1
		if prefix := fmt.Sprintf("%05d_", version); !strings.HasPrefix(name, prefix) {
			return fmt.Errorf("the name of %s must begin with %s", name, prefix)
		}
		sql, err := fs.ReadFile(s.Files, file)
		if err != nil {
			return err
		}
		recorded, err := recordedVersion(version, string(sql))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		scripts = append(scripts, script{name: name, sql: fmt.Sprintf(wrapper, s.table(), version, sql, recorded)})
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the %s migrations: %w", s.Name, err)
	}
	if len(scripts) == 0 {
		return nil, fmt.Errorf("the %s migrations have no .sql file", s.Name)
	}
	return scripts, nil
}

// recordedVersion returns the number that stands for a file in the version table.
func recordedVersion(version int, sql string) (int, error) {
	firstLine, _, _ := strings.Cut(sql, "\n")
	firstLine = strings.TrimSpace(firstLine)
	switch {
	case version == 1, firstLine == olderCannotRun:
		return version, nil
	case firstLine == olderCanRun:
		return -version, nil
	default:
		return 0, fmt.Errorf("the first line must be %q or %q", olderCanRun, olderCannotRun)
	}
}
