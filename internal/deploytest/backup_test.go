//go:build deploy && unix

package deploytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// site is a fresh cluster, with the documented roles and their empty database.
type site struct{ owner, app, backup, super string }

func newSite(t *testing.T) site { return newSiteOn(t, pgtest.Options{}) }

// newSiteOn sets up as the administrator of a managed service, who is no superuser.
func newSiteOn(t *testing.T, options pgtest.Options) site {
	pool := pgtest.Private(t, options).New(t)
	psql(t, pgtest.SuperURL(pool), "CREATE ROLE admin CREATEROLE CREATEDB; SET SESSION AUTHORIZATION admin;\n"+block(t, operations, "sql", "CREATE ROLE"))
	url := func(role string) string {
		return fmt.Sprintf("postgres://acuan_%[1]s:%[1]s-secret@%s/lists?sslmode=disable", role, pgtest.Addr(pool))
	}
	return site{owner: url("owner"), app: url("app"), backup: url("backup"), super: pgtest.SuperURL(pool) + "&dbname=lists"}
}

func (s site) env() []string {
	return []string{"DATABASE_URL=" + s.app, "OWNER_URL=" + s.owner, "BACKUP_URL=" + s.backup}
}

func (s site) install(t *testing.T) {
	shell(t, t.TempDir(), s.env(), block(t, operations, "sh", "acuan migrate"))
	s.grant(t)
}

func (s site) grant(t *testing.T) {
	for _, with := range []string{"GRANT USAGE ON SCHEMA acuan", "CREATE POLICY backup", "mini_inventory"} {
		psql(t, s.owner, block(t, operations, "sql", with))
	}
}

func TestDocumentedGrantsSufficeAndBind(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.install(t)
	_, users := serve(t, s.env())
	proctest.Run(t, s.env(), "admin-link")
	proctest.Run(t, s.env(), "token", "revoke", users[0].Token)

	if rows := psql(t, s.app, "SELECT count(*) FROM acuan.tenant_codes"); rows != "0" {
		t.Errorf("without naming a tenant, the application role sees %s rows", rows)
	}
	for _, sql := range []string{
		"DELETE FROM acuan.journal", "UPDATE acuan.tenant_journal SET actor = ''", "DELETE FROM acuan.code_history",
		"DELETE FROM acuan.refdata_migrations", "ALTER TABLE acuan.tenant_codes DISABLE ROW LEVEL SECURITY",
	} {
		wantRefusal(t, proctest.Program{Path: "psql"}.Command(t, nil, "-X", "-v", "VERBOSITY=verbose", "-c", sql, s.app), "42501")
	}
	// A dump that cannot see the tenants' rows must not pass for a backup.
	wantRefusal(t, proctest.Program{Path: "pg_dump"}.Command(t, nil, "--file", "dump", s.owner), "row-level security")
	byOwner := []string{"BACKUP_URL=" + s.owner}
	wantRefusal(t, proctest.Program{Path: "bash"}.Command(t, byOwner, "-c", block(t, operations, "sh", `"$BACKUP_URL"`)), "permission denied to set role")
}

func TestDocumentedRolesOnTheNewestPostgres(t *testing.T) {
	t.Parallel()
	s := newSiteOn(t, pgtest.Options{BinDir: newestBin(t)})
	s.install(t)
	s.install(t) // as at each upgrade
	serve(t, s.env())
}

func TestMigratePutsBackWhatARestoreWithoutPrivilegesLeftOut(t *testing.T) {
	t.Parallel()
	old, fresh, dir := newSite(t), newSite(t), t.TempDir()
	old.install(t)
	importList(t, old.env(), "list", "first", "--create")
	shell(t, dir, old.env(), block(t, operations, "sh", `"$BACKUP_URL"`))
	restore, migrate, _ := strings.Cut(block(t, operations, "sh", "--no-privileges"), "\n")
	shell(t, dir, fresh.env(), restore)

	// A superuser steps down to pg_database_owner, and so needs that role's grants.
	asSuper := []string{"DATABASE_URL=" + fresh.super}
	read := []string{"resolve", "list", "C7", "--tenant", "acme"}
	wantRefusal(t, proctest.Example(t).Command(t, asSuper, read...), "without their privileges", "run the migrate command")
	shell(t, dir, fresh.env(), migrate)
	wantText(t, proctest.Run(t, asSuper, read...), "first")

	fresh.grant(t)
	wantText(t, proctest.Run(t, fresh.env(), read...), "first")
	const privileges = `SELECT relname, unnest(relacl)::text FROM pg_class WHERE relnamespace = 'acuan'::regnamespace
		UNION SELECT proname, unnest(coalesce(proacl, acldefault('f', proowner)))::text FROM pg_proc
		WHERE pronamespace = 'acuan'::regnamespace ORDER BY 1, 2`
	if before, after := psql(t, old.owner, privileges), psql(t, fresh.owner, privileges); after != before {
		t.Errorf("the privileges were:\n%s\nand are:\n%s", before, after)
	}
}

// censusSQL counts each tenant's rows in every table that names tenants.
const censusSQL = `SELECT format('SELECT %L, tenant_id, count(*) FROM %I.%I GROUP BY 2 ORDER BY 2', table_name, table_schema, table_name)
	FROM information_schema.columns WHERE column_name = 'tenant_id' ORDER BY 1 \gexec`

// survivesRestore stops a server that has been through the journey, moves its data, and goes on there.
func survivesRestore(t *testing.T, from, to []string, census func(env []string) string, move func()) {
	server, users := serve(t, from)
	u := users[0]
	cursor := ask[struct{}](u, proctest.Get(proctest.Lists+"/events?limit=10000")).Meta.NextCursor
	revision := u.resolve("valueSet=list&code=EDITED").Revision
	last := addCode("list", "LAST", "last")
	answer := u.send(last)
	must(t, server.Stop())

	before := census(from)
	wantText(t, before, "tenant_codes|acme|3", "tenant_codes|globex|2", "tenant_code_history|globex|1", "tenant_selections|acme|1", "item_product|globex|1")
	move()
	if after := census(to); after != before {
		t.Errorf("the rows were:\n%s\nand are:\n%s", before, after)
	}

	u.URL = proctest.Start(t, to).URL()
	u.wantReplay(last, answer)
	u.wantLabel("valueSet=list&code=EDITED&revision="+revision, "after")
	u.send(addCode("list", "RESTORED", "restored"))
	events := ask[struct {
		Events []struct{ Payload struct{ Code string } }
	}](u, proctest.Get(proctest.Lists+"/events?cursor="+cursor)).Data.Events
	if got := fmt.Sprint(events); got != "[{{LAST}} {{RESTORED}}]" {
		t.Errorf("the events after the cursor are %s", got)
	}
	journey(t, to, "after_restore", u)
}

func TestBackupIsRestoredIntoAFreshCluster(t *testing.T) {
	t.Parallel()
	old, fresh, dir := newSite(t), newSite(t), t.TempDir()
	old.install(t)
	census := func(env []string) string {
		return shell(t, dir, append(env, "SQL="+censusSQL), `psql -XqAt -v ON_ERROR_STOP=1 "$BACKUP_URL" <<<"$SQL"`)
	}
	survivesRestore(t, old.env(), fresh.env(), census, func() {
		shell(t, dir, old.env(), block(t, operations, "sh", `"$BACKUP_URL"`))
		shell(t, dir, fresh.env(), block(t, operations, "sh", `--dbname "$OWNER_URL"`))
	})
}

func TestEmbeddedDataMovesToAnotherMajorVersionOnlyByBackup(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	old, newest := []string{"ACUAN_DATA_DIR=" + filepath.Join(dir, "old")}, "ACUAN_POSTGRES_BIN="+newestBin(t)
	fresh := []string{"ACUAN_DATA_DIR=" + filepath.Join(dir, "restored"), newest}
	census := func(env []string) string {
		return shell(t, dir, append(env, "SQL="+censusSQL), `acuan with-database psql -XqAt -v ON_ERROR_STOP=1 <<<"$SQL"`)
	}
	survivesRestore(t, old, fresh, census, func() {
		version, err := os.ReadFile(filepath.Join(dir, "old", "postgres", "data", "PG_VERSION"))
		must(t, err)
		wantRefusal(t, proctest.Example(t).Command(t, append(old, newest), "resolve", "list"),
			"written by PostgreSQL "+strings.TrimSpace(string(version)), "pg_dump", "Nothing was changed")
		shell(t, dir, old, block(t, operations, "sh", "with-database pg_dump"))
		shell(t, dir, []string{newest}, block(t, operations, "sh", "with-database pg_restore"))
	})
}
