package refdata_test

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
)

func TestAnErasedTenantStartsAfresh(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	loaded := f.load(entry("A", "Apple"))
	f.override(acme, f.get("A"), "Pomme")
	before := f.resolved("acme", "A", refdata.Options{})

	// A superuser, whom row-level security does not bind, erases on another node.
	erased := must(node(t, pgtest.Super(t, f.pool), refdata.Config{}).EraseTenant(ctx, steward, "acme"))(t)
	equal(t, erased.Codes, 1)
	eventually(t, "the override is gone from memory", func() bool { return f.label("acme", "A") == "Apple" })

	f.extend(acme, "X", "New", "")
	if again, err := f.ResolveCode(ctx, "acme", set, "A", refdata.Options{Revision: before.Revision}); err == nil {
		t.Errorf("an erased revision was answered, with %q", again.Label)
	}
	must(f.rollback(loaded))(t) // nothing refers to A any more

	erasures := func(viewer refdata.Viewer) (n int) {
		for _, event := range must(f.ListEvents(ctx, viewer, refdata.EventQuery{}))(t).Items {
			if event.Type == refdata.EventTenantErased && event.AggregateID == erased.ID {
				n++
			}
		}
		return n
	}
	equal(t, erasures(refdata.Viewer{Steward: true}), 1)
	equal(t, erasures(refdata.Viewer{TenantID: "globex"}), 0)
}

func TestAnErasureWaitsForTheTenantsOpenWrite(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	tx := must(f.pool.Begin(ctx))(t)
	defer func() { _ = tx.Rollback(context.Background()) }()
	must(f.WithTx(tx).CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: en("Ours")}))(t)

	erased := make(chan error, 1)
	go func() { erased <- errOf(f.EraseTenant(ctx, steward, "acme")) }()
	eventually(t, "the erasure waits", func() bool {
		return f.count(`pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`) == 1
	})
	f.extend(globex, "G", "Theirs", "") // other tenants go on
	equal(t, tx.Commit(ctx), nil)
	equal(t, <-erased, nil)
	equal(t, len(must(f.ListTenantCodes(ctx, "acme", set, refdata.CodeQuery{}))(t).Items), 0)
	equal(t, f.label("globex", "G"), "Theirs")
}

func TestAnErasureThatCannotBeWholeChangesNothing(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.extend(acme, "X", "Ours", "")
	mentions := func(err error, text string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want an error that mentions %q", err, text)
		}
	}
	mentions(errOf(f.frozen().EraseTenant(ctx, steward, "acme")), "READ COMMITTED")

	f.exec(`REVOKE UPDATE ON acuan.journal FROM CURRENT_USER`)
	equal(t, pgx.BeginFunc(ctx, f.pool, func(tx pgx.Tx) error {
		mentions(errOf(f.WithTx(tx).EraseTenant(ctx, steward, "acme")), "owner")
		return nil
	}), nil)
	equal(t, len(must(f.ListTenantCodes(ctx, "acme", set, refdata.CodeQuery{}))(t).Items), 1)
}

func TestADryRunFromBeforeAnErasureIsNotKept(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	i := f.importer(acme)
	i.loadOwn(entry("X", "Ours"))
	tx := must(f.pool.Begin(ctx))(t)
	defer func() { _ = tx.Rollback(context.Background()) }()
	must(f.WithTx(tx).EraseTenant(ctx, steward, "acme"))(t)

	checked := make(chan error, 1)
	go func() { checked <- errOf(i.check(refdata.ImportOptions{}, entry("X", "New"))) }()
	eventually(t, "the dry run waits", func() bool {
		return f.count(`pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`) == 1
	})
	equal(t, tx.Commit(ctx), nil)
	refused(t, <-checked, refdata.ErrImportStale, "erased")
	equal(t, node(t, pgtest.Super(t, f.pool), refdata.Config{}).count("acuan.tenant_imports"), 0)
}
