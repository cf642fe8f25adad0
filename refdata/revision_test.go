package refdata_test

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/migrations"
)

func TestARevisionKeepsTheDateThatWasAsked(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.period("S", "VAT 10%", "1960", "1965")
	f.period("S", "VAT 11%", "1966", "2024")
	f.period("S", "VAT 12%", "2025", "")
	cold := node(t, f.pool, refdata.Config{})
	for day, want := range map[string]string{"1961-05-01": "VAT 10%", "2024-12-30": "VAT 11%", "2025-01-01": "VAT 12%"} {
		answer := must(f.ResolveCode(ctx, "acme", set, "S", on(day)))(t)
		equal(t, answer.Label, want)
		equal(t, must(cold.ResolveCode(ctx, "acme", set, "S", refdata.Options{Revision: answer.Revision}))(t), answer)
		equal(t, must(f.Validate(ctx, "acme", refdata.Check{ValueSet: set, Code: "S", AsOf: date(day)}))(t).Revision, answer.Revision)
		equal(t, must(f.Snapshot(ctx, "acme", set, on(day)))(t).Revision, answer.Revision)
	}

	// A date given with a revision or with knownAt is kept as well.
	today := must(f.Revision(ctx, "", set, refdata.Options{}))(t)
	for _, then := range []refdata.Options{{Revision: today}, {KnownAt: time.Now()}} {
		then.AsOf = date("2024-12-30")
		equal(t, f.label("", "S", refdata.Options{Revision: must(f.Revision(ctx, "", set, then))(t)}), "VAT 11%")
	}

	// Dates with the same answers share a revision, and so a cached list.
	equal(t, must(f.Revision(ctx, "", set, on("2026-03-01")))(t), today)
	equal(t, must(f.Revision(ctx, "", set, on("1999")))(t), must(f.Revision(ctx, "", set, on("2001")))(t))
}

func TestARevisionKeepsWhichSideOfAGapWasNearer(t *testing.T) {
	f := newFixture(t)
	f.period("S", "old", "2000", "2001")
	f.period("S", "new", "2010", "")
	for day, want := range map[string]string{"2003": "old", "2009": "new"} {
		answer := must(f.ResolveCode(t.Context(), "", set, "S", refdata.Options{AsOf: date(day), IncludeDeprecated: true}))(t)
		equal(t, answer.Label, want)
		equal(t, f.label("", "S", refdata.Options{Revision: answer.Revision, IncludeDeprecated: true}), want)
	}
}

func TestTheStaticPortWasAlwaysKnown(t *testing.T) {
	port := must(refdata.NewStatic(refdata.Declaration{
		Module: "m", ValueSetInput: refdata.ValueSetInput{Key: set, Name: "n"},
		Codes: []refdata.CodeInput{{Code: "A", Labels: en("a"), ValidFrom: date("2019"), ValidTo: date("2021")}},
	}))(t)
	in2020 := refdata.Options{KnownAt: time.Date(2020, time.June, 1, 0, 0, 0, 0, time.UTC)}
	answer, err := port.ResolveCode(t.Context(), "acme", set, "A", in2020)
	if err != nil {
		t.Fatalf("as known in 2020: %v", err)
	}
	equal(t, must(port.ResolveCode(t.Context(), "acme", set, "A", refdata.Options{Revision: answer.Revision}))(t), answer)
	refused(t, errOf(port.ResolveCode(t.Context(), "acme", set, "A", refdata.Options{})), refdata.ErrNotFound, "expired")
}

func TestTheJournalTakesAVersionOnce(t *testing.T) {
	f := newFixture(t)
	tx := must(f.pool.Begin(t.Context()))(t)
	defer tx.Rollback(t.Context())
	first := refdata.CodeInput{Code: "A", Labels: en("a")}
	must(f.WithTx(tx).CreateCode(t.Context(), steward, set, first))(t)
	refused(t, errOf(f.WithTx(tx).CreateCode(t.Context(), steward, set, first)), refdata.ErrDuplicateCode)
	_, err := tx.Exec(t.Context(), `INSERT INTO acuan.journal (id, tenant_id, set_key, version, kind, resource_id, actor, correlation_id, payload, at)
		SELECT gen_random_uuid(), tenant_id, set_key, version, kind, resource_id, actor, correlation_id, payload, at FROM acuan.journal`)
	if reply, ok := errors.AsType[*pgconn.PgError](err); !ok || reply.Code != "23505" {
		t.Errorf("a second entry for one version gave %v, want a unique violation", err)
	}
}

func TestKnownAtHasOneAnswerWhileAWriteIsOpen(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.create("A", "old")
	tx := must(f.pool.Begin(ctx))(t)
	defer tx.Rollback(ctx)
	before := refdata.Options{KnownAt: must(f.GetValueSet(ctx, set))(t).UpdatedAt}
	must(f.WithTx(tx).UpdateCode(ctx, steward, ref("A"), relabel("new")))(t)
	during := refdata.Options{KnownAt: time.Now()}

	equal(t, f.label("", "A", before), "old")
	refused(t, errOf(f.ResolveCode(ctx, "", set, "A", during)), refdata.ErrUnavailable)
	equal(t, tx.Commit(ctx), nil)
	equal(t, f.label("", "A", during), "new")
	equal(t, node(t, f.pool, refdata.Config{}).label("", "A", during), "new")
}

func TestARevisionThatIsTooHighFailsOnlyItsOwnRead(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, migrations.Migrate)
	link := relay.New(t, pgtest.Addr(pool))
	f := node(t, pgtest.Connect(t, pgtest.URLVia(pool, link.Addr())), refdata.Config{MaxStaleness: time.Hour, Logger: quiet})
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: set, Name: "n", OverridePolicy: refdata.PolicyOverride}))(t)
	f.create("A", "a")
	equal(t, f.label("acme", "A"), "a")
	equal(t, f.label("globex", "A"), "a")

	link.Refuse()
	for _, revision := range []string{"99.0", "2.99"} {
		refused(t, errOf(f.ResolveCode(t.Context(), "acme", set, "A", refdata.Options{Revision: revision})), refdata.ErrUnavailable)
	}
	for _, tenant := range []string{"acme", "globex"} {
		if _, err := f.ResolveCode(t.Context(), tenant, set, "A", refdata.Options{}); err != nil {
			t.Errorf("%s: %v", tenant, err)
		}
	}
}
