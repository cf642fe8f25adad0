package refdata_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// importer runs one tenant's imports.
type importer struct {
	fixture
	by refdata.Actor
}

func (f fixture) importer(by refdata.Actor) importer {
	f.Service = f.ImportingFor(by.TenantID)
	return importer{f, by}
}

func (i importer) check(options refdata.ImportOptions, entries ...refdata.Entry) (refdata.DryRun, error) {
	return i.DryRunImport(i.t.Context(), i.by, set, refdata.ImportInput{Codes: entries, ImportOptions: options})
}

func (i importer) apply(run refdata.DryRun) (refdata.Import, error) {
	in := refdata.CommitInput{Checksum: run.Import.Checksum, AllowMassDeprecation: true}
	return i.CommitImport(i.t.Context(), i.by, refdata.ImportRef{ValueSet: set, ID: run.Import.ID}, in)
}

func (i importer) loadAs(options refdata.ImportOptions, entries ...refdata.Entry) refdata.Import {
	i.t.Helper()
	run, err := i.check(options, entries...)
	if err == nil {
		run.Import, err = i.apply(run)
	}
	if err != nil {
		i.t.Fatal(err)
	}
	return run.Import
}

func (i importer) loadOwn(entries ...refdata.Entry) refdata.Import {
	i.t.Helper()
	return i.loadAs(refdata.ImportOptions{}, entries...)
}

func (i importer) undo(of refdata.Import) error {
	return errOf(i.RollbackImport(i.t.Context(), i.by, refdata.ImportRef{ValueSet: set, ID: of.ID}))
}

func (i importer) own(code string) refdata.TenantCode {
	i.t.Helper()
	found := must(i.ListTenantCodes(i.t.Context(), i.by.TenantID, set, refdata.CodeQuery{Search: code, IncludeDeprecated: true}))(i.t).Items
	if len(found) != 1 {
		i.t.Fatalf("the tenant has %d rows of %q, want one", len(found), code)
	}
	return found[0]
}

func TestATenantsImportIsOneRevisionThatRollsBack(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	baseline := f.load(entry("A", "Apple"), entry("B", "Banana"))
	version := f.version()
	// A superuser steps down for each of the tenant's statements.
	i := node(t, pgtest.Super(t, f.pool), refdata.Config{}).importer(acme)

	first := i.loadOwn(entry("A", "Pomme"), under("B", "X"), under("X", "Y"))
	equal(t, i.own("A").BaseCodeID, f.get("A").ID)
	equal(t, i.own("A").InheritsSortOrder, true)
	equal(t, i.own("Y").Version, 1)
	equal(t, i.listed("globex", refdata.ListQuery{}), "A B")
	equal(t, f.version(), version)
	equal(t, first.CommittedBy, acme.Subject)
	refused(t, errOf(f.rollback(baseline)), refdata.ErrReferenced, "A", "B")
	revision := i.resolved("acme", "A", refdata.Options{}).Revision

	equal(t, i.loadOwn(entry("A", "Pomme"), under("B", "X"), under("X", "Y")).DiffSummary.Changed(), false)
	equal(t, i.resolved("acme", "A", refdata.Options{}).Revision, revision)

	second := i.loadOwn(under("A", "X"), under("X", "Y"), entry("Z", "New"))
	equal(t, second.DiffSummary.Counts, refdata.DiffCounts{Created: 1, Updated: 1, Deprecated: 1})
	equal(t, i.label("acme", "A"), "Apple")
	refused(t, i.undo(first), refdata.ErrChangedSinceImport)

	cold := node(t, f.pool, refdata.Config{}).importer(acme)
	changes := must(cold.ImportChanges(ctx, refdata.ImportRef{ValueSet: set, ID: second.ID}, refdata.ChangeQuery{}))(t)
	equal(t, len(changes.Items), 3)
	equal(t, cold.undo(second), nil)
	equal(t, cold.label("acme", "A"), "Pomme")
	equal(t, cold.resolved("acme", "X", refdata.Options{}).Parent, "B")
	equal(t, cold.undo(first), nil)
	equal(t, cold.listed("acme", refdata.ListQuery{}), "A B")
	equal(t, cold.label("acme", "A", refdata.Options{Revision: revision}), "Pomme")
	equal(t, f.count("acuan.code_references"), 0)

	var kinds []string
	for _, item := range must(f.CodeHistory(ctx, refdata.Viewer{TenantID: "acme"}, set, "X", refdata.Paging{}))(t).Items {
		kinds = append(kinds, string(item.Kind))
	}
	equal(t, strings.Join(kinds, " "), "deleted updated updated created")
	var own int
	for _, event := range must(f.ListEvents(ctx, refdata.Viewer{TenantID: "acme"}, refdata.EventQuery{}))(t).Items {
		if event.Tenant {
			own++
		}
	}
	equal(t, own, 5) // three commits and two rollbacks; a dry run is no event
}

func TestATenantsImportKeepsItsEditsAndHandMadeCodes(t *testing.T) {
	f := newFixture(t)
	f.fruit()
	i := f.importer(acme)
	f.extend(acme, "H", "By hand", "")
	list := []refdata.Entry{entry("A", "Pomme"), entry("H", "From the file"), entry("X", "Ours")}
	equal(t, i.loadOwn(list...).DiffSummary.Counts, refdata.DiffCounts{Created: 2, Conflicts: 1})

	must(f.UpdateTenantCode(t.Context(), acme, i.own("A").ID, relabel("Reinette")))(t)
	must(f.DeprecateTenantCode(t.Context(), acme, i.own("X").ID, "the baseline will have it"))(t)
	f.create("X", "Theirs")
	again := i.loadOwn(list...).DiffSummary
	equal(t, again.Changed(), false)
	equal(t, again.KeptCount, 2)

	ranked := refdata.Entry{Code: "B", SortOrder: patch.Value[int32](1)}
	i.loadAs(refdata.ImportOptions{Partial: true}, ranked)
	equal(t, f.listed("acme", refdata.ListQuery{}), "H X B A")
	equal(t, f.label("acme", "B"), "Banana")
	ranked.SortOrder = patch.Null[int32]()
	i.loadAs(refdata.ImportOptions{Partial: true}, ranked)
	equal(t, f.listed("acme", refdata.ListQuery{}), "H X A B")
}

func TestATenantsExportComesBackAsOnlyItsEdits(t *testing.T) {
	f := newFixture(t)
	f.fruit()
	must(f.UpdateCode(t.Context(), steward, ref("A"), refdata.CodePatch{Metadata: patch.Value(refdata.JSON(`{"red":true}`))}))(t)
	f.extend(acme, "H", "Not in the export", "")
	apple := entry("A", "Pomme")
	apple.Labels[0].Description = patch.Value("Crisp")
	apple.SortOrder = patch.Value[int32](10)
	apple.Metadata = patch.Value(refdata.JSON(`{"red":true}`))
	banana := entry("B", "Banana")
	banana.SortOrder = patch.Value[int32](20)

	i := f.importer(acme)
	export := refdata.ImportOptions{Export: true}
	equal(t, i.loadAs(export, apple, banana).DiffSummary.Counts, refdata.DiffCounts{Created: 1})
	own := i.own("A")
	equal(t, own.Labels[0], refdata.Label{Locale: "en", Label: "Pomme"})
	equal(t, own.Metadata, "{}")
	equal(t, own.InheritsSortOrder, true)
	equal(t, i.loadAs(export, apple, banana).DiffSummary.Changed(), false)
}

func TestATenantsBadImportNamesItsCause(t *testing.T) {
	f := node(t, newFixture(t).pool, refdata.Config{MaxTenantCodes: 3})
	ctx := t.Context()
	f.fruit()
	i := f.importer(acme)
	retired := entry("A", "Apple")
	retired.Deprecated = true
	for cause, entries := range map[string][]refdata.Entry{
		"keeps the parent": {under("B", "A")},
		"is not a code":    {under("NONE", "X")},
		"cycle":            {under("Y", "X"), under("X", "Y")},
		"only one period":  {dated("A", "Old", "", "2019"), dated("A", "New", "2020", "")},
		"cannot deprecate": {retired},
		"is required":      {{Code: "X"}},
	} {
		refused(t, errOf(i.check(refdata.ImportOptions{}, entries...)), refdata.ErrInvalid, cause)
	}
	var none refdata.ImportOptions
	refused(t, errOf(i.check(none, entry("A", "1"), entry("X", "2"), entry("Y", "3"), entry("Z", "4"))), refdata.ErrTenantCodeLimit)
	refused(t, errOf(importer{i.fixture, globex}.check(none, entry("X", "X"))), refdata.ErrInvalid, "tenant")
	refused(t, errOf(f.importer(refdata.Actor{Subject: "nobody"}).check(none, entry("X", "X"))), refdata.ErrInvalid, "tenantId")

	// The policy is checked again by the commit.
	checked := must(i.check(none, entry("A", "Pomme")))(t)
	must(f.UpdateValueSet(ctx, steward, set, refdata.ValueSetPatch{OverridePolicy: patch.Value(refdata.PolicyExtend)}))(t)
	refused(t, errOf(i.apply(checked)), refdata.ErrImportStale, "policy")

	loaded := i.loadOwn(entry("X", "Ours"))
	f.extend(acme, "Y", "Below", "X")
	refused(t, i.undo(loaded), refdata.ErrReferenced, "X")
}

func TestATenantsImportsAreExportedAndErased(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	i := f.importer(acme)
	entries := make([]refdata.Entry, 600)
	for n := range entries {
		entries[n] = entry(fmt.Sprint("X", n), "Ours")
	}
	i.loadOwn(entries...)
	must(i.check(refdata.ImportOptions{}, entry("PENDING", "Never committed")))(t)
	dropped := must(i.check(refdata.ImportOptions{}, entry("D", "Dropped")))(t)
	must(i.DiscardImport(ctx, acme, refdata.ImportRef{ValueSet: set, ID: dropped.Import.ID}))(t)
	equal(t, f.count("acuan.tenant_imports"), 0) // row-level security hides them

	var export bytes.Buffer
	equal(t, f.ExportTenant(ctx, "acme", &export), nil)
	for text, want := range map[string]bool{"Never committed": true, "X599": true, "discarded": true, "Dropped": false} {
		if strings.Contains(export.String(), text) != want {
			t.Errorf("whether the export has %q is not %t", text, want)
		}
	}
	equal(t, must(f.EraseTenant(ctx, steward, "acme"))(t).Codes, 600)
	equal(t, node(t, pgtest.Super(t, f.pool), refdata.Config{}).count("acuan.tenant_imports"), 0)
}

func TestATenantsImportMindsLinks(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	must(f.UpdateValueSet(ctx, steward, set, refdata.ValueSetPatch{Links: patch.Value(refdata.NewLinks(map[string]string{"like": set}))}))(t)
	i := f.importer(acme)
	linking := entry("X", "Ours")
	linking.Metadata = patch.Value(refdata.JSON(`{"like":"NONE"}`))
	run, err := i.check(refdata.ImportOptions{}, linking)
	if err == nil {
		_, err = i.apply(run)
	}
	if err == nil || !strings.Contains(err.Error(), "NONE") {
		t.Errorf("a link to no code gave %v", err)
	}

	loaded := i.loadOwn(entry("X", "Ours"))
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "Y", Labels: en("Like it"), Metadata: `{"like":"X"}`}))(t)
	refused(t, i.undo(loaded), refdata.ErrReferenced, "X")
}

func TestAnUneditedExportLeavesOverridesThatItDoesNotShow(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(entry("A", "Apple"), entry("B", "Banana"))
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{
		ValueSet: set, BaseCodeID: f.get("A").ID, Code: "A", Labels: en("Later"), ValidFrom: date("2990"),
	}))(t)
	must(f.DeprecateTenantCode(ctx, acme, f.override(acme, f.get("B"), "Withdrawn").ID, "r"))(t)

	i := f.importer(acme)
	equal(t, i.loadAs(asExport, entry("A", "Apple"), entry("B", "Banana")).DiffSummary.Changed(), false)
	i.loadAs(asExport, entry("A", "Apple"), entry("B", "Plantain"))
	equal(t, i.label("acme", "B"), "Plantain")
}

func TestAnUneditedExportPinsNothingOfALaterPeriod(t *testing.T) {
	f := newFixture(t)
	first := f.period("A", "Old", "", "2019")
	must(f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{
		ValueSet: set, BaseCodeID: first.ID, Code: "A", SortOrder: patch.Value[int32](5),
	}))(t)
	f.period("A", "New", "2020", "")
	shown := entry("A", "New")
	shown.SortOrder = patch.Value(f.resolved("acme", "A", refdata.Options{}).SortOrder)

	equal(t, f.importer(acme).loadAs(asExport, shown).DiffSummary.Changed(), false)
}
