package refdata_test

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

func reconnect(t *testing.T, url string, adjust func(*pgxpool.Config)) *pgxpool.Pool {
	config := must(pgxpool.ParseConfig(url))(t)
	adjust(config)
	pool := must(pgxpool.NewWithConfig(t.Context(), config))(t)
	t.Cleanup(pool.Close)
	return pool
}

func oneConnection(config *pgxpool.Config) { config.MaxConns = 1 }

func TestWriterAnswersAtOnceAndOthersWithinASecond(t *testing.T) {
	writer := newFixture(t)
	other := node(t, writer.pool, refdata.Config{})
	expect := func(want string) {
		t.Helper()
		equal(t, writer.listed("acme", refdata.ListQuery{}), want)
		time.Sleep(time.Second) // the promise itself, which must hold however late the poller runs
		equal(t, other.listed("acme", refdata.ListQuery{}), want)
	}
	writer.load(entry("A", "a"))
	equal(t, other.listed("acme", refdata.ListQuery{}), "A")
	swap := writer.load(entry("B", "b"))
	expect("B")
	must(writer.rollback(swap))(t)
	writer.extend(acme, "X", "x", "")
	expect("A X")
}

func TestTenantsStayApartOnOneConnection(t *testing.T) {
	for name, url := range map[string]func(*pgxpool.Pool) string{"owner": pgtest.URL, "superuser": pgtest.SuperURL} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			f := node(t, reconnect(t, url(newFixture(t).pool), oneConnection), refdata.Config{})
			own := f.override(acme, f.create("A", "base"), "mine")
			for range 2 {
				same(t, []string{f.label("acme", "A"), f.label("globex", "A"), f.label("", "A")}, "mine", "base", "base")
				equal(t, must(f.GetTenantCode(ctx, "acme", own.ID))(t).Code, "A")
				refused(t, errOf(f.GetTenantCode(ctx, "globex", own.ID)), refdata.ErrNotFound)
				refused(t, errOf(f.UpdateTenantCode(ctx, globex, own.ID, relabel("theirs"))), refdata.ErrNotFound)
				equal(t, len(must(f.ListTenantCodes(ctx, "globex", set, refdata.CodeQuery{}))(t).Items), 0)

				tx := must(f.pool.Begin(ctx))(t)
				must(f.WithTx(tx).UpdateTenantCode(ctx, acme, own.ID, relabel("lost")))(t)
				var sameRole bool
				var seen int
				equal(t, tx.QueryRow(ctx, `SELECT current_user = session_user`).Scan(&sameRole), nil)
				must(tx.Exec(ctx, `SELECT acuan.enter_tenant('globex')`))(t)
				equal(t, tx.QueryRow(ctx, `SELECT (SELECT count(*) FROM acuan.tenant_codes) + (SELECT count(*) FROM acuan.tenant_journal)
					+ (SELECT count(*) FROM acuan.tenant_code_history)`).Scan(&seen), nil)
				equal(t, sameRole, true)
				equal(t, seen, 0)
				equal(t, errOf(tx.Exec(ctx, `INSERT INTO acuan.tenant_selections VALUES ('acme', 'things', 9, gen_random_uuid())`)) != nil, true)
				equal(t, tx.Rollback(ctx), nil)
			}
		})
	}
}

func TestRoleThatBypassesIsolationIsRefused(t *testing.T) {
	f := newFixture(t)
	must(pgtest.Super(t, f.pool).Exec(t.Context(), `DROP ROLE IF EXISTS bypasser;
		CREATE ROLE bypasser LOGIN BYPASSRLS PASSWORD 'bypasser' IN ROLE pg_read_all_data`))(t)
	pool := reconnect(t, pgtest.URLVia(f.pool, pgtest.Addr(f.pool)), func(c *pgxpool.Config) {
		c.ConnConfig.User, c.ConnConfig.Password = "bypasser", "bypasser"
	})
	_, err := refdata.New(t.Context(), pool, refdata.Config{})
	equal(t, fmt.Sprint(err), "refdata: ERROR: row-level security does not bind role bypasser: connect as a role without BYPASSRLS (SQLSTATE 42501)")
}

// Behind PgBouncer a host turns prepared statements off, in one of these ways.
func TestEveryQueryModeWorks(t *testing.T) {
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		t.Run(mode.String(), func(t *testing.T) {
			url := pgtest.URL(newFixture(t).pool)
			f := node(t, reconnect(t, url, func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode }), refdata.Config{})
			ctx, viewer := t.Context(), refdata.Viewer{TenantID: "acme"}
			f.load(entry("A", "a"), under("A", "B"))
			i := f.load(entry("A", "a2"), under("A", "B"), entry("C", "c"))
			must(f.UpdateTenantCode(ctx, acme, f.override(acme, f.get("B"), "x").ID, relabel("mine")))(t)
			f.extend(acme, "X", "x", "B")
			must(f.SelectCodes(ctx, acme, set, []string{"A", "B"}))(t)
			known := time.Now()
			must(f.rollback(i))(t)
			must(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "D", Parent: "B", Labels: en("d")}))(t)
			must(f.DeprecateCode(ctx, steward, ref("D"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("A").ID}))(t)
			must(f.ClearSelection(ctx, acme, set))(t)
			same(t, []string{f.label("acme", "A"), f.label("acme", "B"), f.label("acme", "A", refdata.Options{KnownAt: known})}, "a", "mine", "a2")
			equal(t, len(must(f.CodeHistory(ctx, viewer, set, "A", refdata.Paging{}))(t).Items), 3)
			equal(t, len(must(f.ListEvents(ctx, viewer, refdata.EventQuery{}))(t).Items), 11)
			equal(t, len(must(f.ListImports(ctx, set, refdata.Paging{}))(t).Items)+len(must(f.ListValueSets(ctx, refdata.ValueSetQuery{}))(t).Items), 3)
		})
	}
}

func TestAnswersOutliveTheDatabaseForAWhile(t *testing.T) {
	t.Parallel()
	cluster := pgtest.Private(t, pgtest.Options{})
	pool := cluster.New(t, migrations.Migrate)
	patient := node(t, pool, refdata.Config{MaxStaleness: time.Hour, Logger: quiet})
	strict := node(t, pool, refdata.Config{MaxStaleness: time.Second, Logger: quiet})
	must(patient.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: set, Name: "n"}))(t)
	patient.create("A", "a")
	same(t, []string{patient.label("", "A"), strict.label("", "A")}, "a", "a")

	equal(t, cluster.Stop(), nil)
	failure := func() error { return errOf(strict.Validate(t.Context(), "", refdata.Check{ValueSet: set, Code: "A"})) }
	eventually(t, "errors", func() bool { return errors.Is(failure(), refdata.ErrUnavailable) })
	equal(t, slog.AnyValue(failure()).Resolve().String() != failure().Error(), true) // the log has the driver's cause
	equal(t, patient.label("", "A"), "a")
	refused(t, errOf(patient.UpdateCode(t.Context(), steward, ref("A"), relabel("b"))), refdata.ErrUnavailable)
	equal(t, cluster.Start(), nil)
	eventually(t, "recovery", func() bool { return failure() == nil })
}

func TestSmallCacheStillAnswersRight(t *testing.T) {
	f := newFixture(t)
	f.load(numbered(3000)...)
	small := node(t, f.pool, refdata.Config{CacheBytes: 1})
	for i := range 20 {
		must(small.UpdateCode(t.Context(), steward, ref("0001"), relabel(fmt.Sprint(i))))(t)
	}
	for i := range 20 {
		equal(t, small.label("acme", "0001", refdata.Options{Revision: fmt.Sprint(i + 3)}), fmt.Sprint(i))
	}
	same(t, []string{small.label("acme", "0001", refdata.Options{Revision: "1"}), small.label("acme", "0001")}, "-", "19")
}
