package refdata_test

import (
	"slices"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

var (
	partial   = refdata.ImportOptions{Partial: true}
	overwrite = refdata.ImportOptions{Overwrite: true}
	asExport  = refdata.ImportOptions{Export: true}
)

func effective(day string) refdata.ImportOptions { return refdata.ImportOptions{Effective: date(day)} }

func (f fixture) check(options refdata.ImportOptions, entries ...refdata.Entry) (refdata.DryRun, error) {
	return f.DryRunImport(f.t.Context(), steward, set, refdata.ImportInput{Codes: entries, ImportOptions: options})
}

func (f fixture) release(options refdata.ImportOptions, entries ...refdata.Entry) refdata.Import {
	return f.commitAnyway(must(f.check(options, entries...))(f.t))
}

// changesNothing commits a list, and wants the set's version to stay.
func (f fixture) changesNothing(options refdata.ImportOptions, entries ...refdata.Entry) refdata.Diff {
	f.t.Helper()
	version := f.version()
	diff := f.release(options, entries...).DiffSummary
	if f.version() != version {
		f.t.Errorf("the list changed the set: %+v", diff)
	}
	return diff
}

func describedEntry(code, label, description string) refdata.Entry {
	e := entry(code, label)
	e.Labels[0].Description = patch.Value(description)
	return e
}

func translated(code, label string) refdata.Entry {
	return refdata.Entry{Code: code, Labels: []refdata.EntryLabel{{Locale: "fr", Label: patch.Value(label)}}}
}

// wantEdits compares edits, written as "CODE field: stored > file".
func wantEdits(t *testing.T, edits []refdata.FieldEdit, want ...string) {
	t.Helper()
	var got []string
	for _, e := range edits {
		got = append(got, e.Code+" "+e.Field+": "+e.Stored+" > "+e.File)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the edits %q, want %q", got, want)
	}
}

func TestTheSameFileKeepsAStewardsDeprecation(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"), entry("B", "b"))
	must(f.DeprecateCode(t.Context(), steward, ref("A"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("B").ID}))(t)
	f.load(entry("A", "a"), entry("B", "b"))
	equal(t, f.label("", "A"), "-")
	equal(t, f.get("A").SupersededBy, "B")
}

func TestAReleaseKeepsADatedRename(t *testing.T) {
	// A rename is a dated change, or a period ended and another added by hand.
	for name, rename := range map[string]func(f fixture, code string){
		"scheduled": func(f fixture, code string) {
			labels := []refdata.Label{{Locale: "en", Label: "renamed", Description: "typo"}}
			must(f.schedule(code, refdata.DatedChange{From: date("2090-07-01"), CodePatch: refdata.CodePatch{Labels: patch.Value(labels)}}))(f.t)
		},
		"by hand": func(f fixture, code string) {
			must(f.UpdateCode(f.t.Context(), steward, ref(code), refdata.CodePatch{ValidTo: patch.Value(date("2090-06-30"))}))(f.t)
			f.period(code, "renamed", "2090-07-01", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.load(describedEntry("A", "a", "typo"), describedEntry("B", "b", "typo"))
			rename(f, "A")
			rename(f, "B")
			f.load(describedEntry("A", "a", "mended"))
			equal(t, f.get("A").Labels[0], refdata.Label{Locale: "en", Label: "a", Description: "mended"})
			equal(t, f.periodOn("A", "2091").Labels[0], refdata.Label{Locale: "en", Label: "renamed", Description: "mended"})
			equal(t, f.label("", "B"), "-")
			equal(t, f.label("", "B", on("2091")), "-")
		})
	}
}

func TestAReleaseIsMergedFieldByField(t *testing.T) {
	f := newFixture(t)
	release := func(label string, metadata refdata.JSON) []refdata.Entry {
		e := entry("A", label)
		e.Metadata = patch.Value(metadata)
		return []refdata.Entry{e, entry("B", "b")}
	}
	f.load(append(release("a", `{"x":1,"y":1}`), entry("dropped", "d"))...)
	f.load(release("a", `{"x":1,"y":1}`)...)
	must(f.RestoreCode(t.Context(), steward, ref("dropped")))(t)
	must(f.UpdateCode(t.Context(), steward, ref("A"), refdata.CodePatch{Labels: patch.Value(en("mine")), Metadata: patch.Value[refdata.JSON](`{"x":2,"y":1}`)}))(t)

	run := f.dryRun(release("a2", `{"x":1,"y":3}`)...)
	wantEdits(t, run.Diff.Kept, "A metadata.x: 2 > 1", "dropped deprecated: false > true")
	wantEdits(t, run.Diff.Overwritten, "A labels.en: mine > a2")
	must(node(t, f.pool, refdata.Config{}).commit(run))(t) // which has to plan it again
	equal(t, f.get("A").Labels[0].Label, "a2")
	equal(t, f.get("A").Metadata, `{"x":2,"y":3}`)

	f.create("M", "hand-made")
	f.create("N", "unlisted")
	forced := f.release(overwrite, append(release("a2", `{"x":1,"y":3}`), entry("M", "m"))...)
	wantEdits(t, forced.DiffSummary.Overwritten, "A metadata.x: 2 > 1")
	equal(t, f.listed("", refdata.ListQuery{}), "A B M N")
	equal(t, f.label("", "M"), "m")
}

func TestAPublisherCanFollowAnEditAndGoBack(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("b")))(t)
	early := f.dryRun(entry("A", "a"))
	f.changesNothing(refdata.ImportOptions{}, entry("A", "b"))
	refused(t, errOf(f.commit(early)), refdata.ErrImportStale, ": A;")
	f.load(entry("A", "a"))
	equal(t, f.label("", "A"), "a")
}

func TestARolledBackReleaseCanBeLoadedAgain(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	second := f.load(entry("A", "b"))
	f.load(entry("A", "b"))
	must(f.rollback(second))(t)
	f.load(entry("A", "b"))
	equal(t, f.label("", "A"), "b")
}

func TestImportsWithoutTermsServeAsTheBaseAndStillCommit(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("mine")))(t)
	pending := f.dryRun(entry("A", "a"), entry("B", "b"))
	f.exec(`UPDATE acuan.imports SET terms = NULL`)
	equal(t, f.dryRun(entry("A", "a")).Diff.KeptCount, 1)
	must(node(t, f.pool, refdata.Config{}).commit(pending))(t)
	equal(t, f.get("A").Labels[0].Label, "a") // as such a dry run would have shown
}

func TestPartialImportTouchesOnlyWhatItGives(t *testing.T) {
	f := newFixture(t)
	whole := []refdata.Entry{entry("A", "a"), entry("B", "b"), entry("C", "c")}
	f.load(whole...)
	f.create("M", "hand-made")
	must(f.DeprecateCode(t.Context(), steward, ref("C"), retired))(t)
	french := []refdata.Entry{translated("A", "à"), translated("C", "ç"), translated("M", "à la main")}
	equal(t, f.release(partial, french...).DiffSummary.Counts, refdata.DiffCounts{Updated: 3})
	equal(t, f.label("", "M", refdata.Options{Locale: "fr"}), "à la main")
	equal(t, f.listed("", refdata.ListQuery{}), "A B M")
	refused(t, errOf(f.check(partial, translated("A", "à"), refdata.Entry{Code: "typo"})), refdata.ErrInvalid, "row 2", "not a code of this set")

	f.release(partial, entry("B", "corrected"), entry("D", "d"))
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("a")))(t)
	wantEdits(t, f.changesNothing(partial, french...).Kept, "A labels.fr:  > à")
	wantEdits(t, f.changesNothing(refdata.ImportOptions{}, whole...).Kept,
		"B labels.en: corrected > b", "C deprecated: true > false", "D deprecated: false > true")
}

func TestAnExportThatComesBackIsTheStewardsEdit(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	f.create("M", "hand-made")
	f.create("gone", "g")
	must(f.UpdateCode(t.Context(), steward, ref("M"), withMetadata(`{"x":1,"y":2}`)))(t)
	edited := entry("M", "edited")
	edited.Metadata = patch.Value[refdata.JSON](`{"x":1}`)
	f.release(asExport, entry("A", "mine"), edited, entry("N", "new"))
	equal(t, f.listed("", refdata.ListQuery{}), "A M N")
	equal(t, f.label("", "M"), "edited")
	equal(t, f.get("M").Metadata, `{"x":1}`)
	equal(t, f.get("N").Provenance, refdata.ProvenanceManual)
	wantEdits(t, f.changesNothing(refdata.ImportOptions{}, entry("A", "a")).Kept, "A labels.en: mine > a")
}

func TestEffectiveReleaseLeavesEarlierDatesAlone(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"))
	f.override(acme, f.get("A"), "mine")
	second := []refdata.Entry{entry("A", "a2"), entry("C", "c"), entry("D", "d"), dated("E", "long gone", "", "2001")}
	run := must(f.check(effective("2020-04-25"), second...))(t)
	equal(t, run.Diff.Counts, refdata.DiffCounts{Created: 1, Updated: 1, Deprecated: 1})
	equal(t, run.Diff.Changes[0].After.Labels[0].Label, "a2")
	committed := must(node(t, f.pool, refdata.Config{}).commit(run))(t)
	eventually(t, "the release shows", func() bool { return f.label("", "A") == "a2" })
	equal(t, f.listed("", refdata.ListQuery{Options: on("2020-04-24")}), "A B C")
	equal(t, f.listed("", refdata.ListQuery{Options: on("2020-04-25")}), "A C D")
	equal(t, f.label("", "A", on("2020-04-24")), "a")
	equal(t, f.label("acme", "A"), "mine")
	wantEdits(t, f.changesNothing(effective("2020-04-25"), second...).Kept)

	refused(t, errOf(f.check(effective("2019"), entry("A", "a3"), entry("C", "c"), entry("D", "d"))), refdata.ErrInvalid, "effective", "stored change to A")
	refused(t, errOf(f.check(effective("2019"), entry("A", "a2"), entry("C", "c2"), entry("D", "d"))), refdata.ErrInvalid, "effective", "2020-04-25")

	// A correction for the same date, and then a release that brings B back.
	correction := f.release(effective("2020-04-25"), entry("A", "a3"), entry("C", "c"))
	equal(t, f.listed("", refdata.ListQuery{Options: on("2020-04-25")}), "A C")
	third := f.release(effective("2022"), entry("A", "a3"), entry("B", "b"), entry("C", "c"))
	equal(t, f.label("", "B", on("2021")), "-")
	equal(t, f.label("", "B", on("2022")), "b")

	for _, i := range []refdata.Import{third, correction, committed} {
		must(f.rollback(i))(t)
	}
	equal(t, f.label("", "A"), "a")
	equal(t, must(f.GetValueSet(t.Context(), set))(t).Size, 3)
}

func TestAPlainReleaseLeavesEndedPeriodsAlone(t *testing.T) {
	f := newFixture(t)
	f.load(dated("A", "first", "1990", ""))
	f.release(effective("2010"), dated("A", "second", "1990", ""))
	f.load(dated("A", "third", "1990", ""))
	equal(t, f.label("", "A", on("2000")), "first")
	equal(t, f.label("", "A"), "third")
}

func TestEffectiveReleaseThatEndsMuchNeedsConsent(t *testing.T) {
	f := newFixture(t)
	f.load(numbered(8)...)
	refused(t, errOf(f.commit(must(f.check(effective("2090"), numbered(3)...))(t))), refdata.ErrMassDeprecation, "5 of 8")
}

func TestAnImportSaysWhoTookEachStep(t *testing.T) {
	f := newFixture(t)
	run := f.dryRun(entry("A", "a"))
	which := refdata.ImportRef{ValueSet: set, ID: run.Import.ID}
	must(f.CommitImport(t.Context(), refdata.Actor{Subject: "ana"}, which, refdata.CommitInput{Checksum: run.Import.Checksum}))(t)
	refused(t, errOf(f.DiscardImport(t.Context(), steward, which)), refdata.ErrInvalidStatus)
	undone := must(f.RollbackImport(t.Context(), refdata.Actor{Subject: "budi"}, which))(t)
	for _, i := range []refdata.Import{undone, must(f.ListImports(t.Context(), set, refdata.Paging{}))(t).Items[0]} {
		equal(t, [3]string{i.CheckedBy, i.CommittedBy, i.RolledBackBy}, [3]string{"steward", "ana", "budi"})
		equal(t, i.CreatedAt.Before(i.CommittedAt) && i.CommittedAt.Before(i.RolledBackAt), true)
	}
}

func TestADiscardedImportCannotBeCommitted(t *testing.T) {
	f := newFixture(t)
	run := f.dryRun(entry("A", "a"))
	which := refdata.ImportRef{ValueSet: set, ID: run.Import.ID}
	version := f.version()
	equal(t, must(f.DiscardImport(t.Context(), steward, which))(t).Status, refdata.ImportDiscarded)
	equal(t, must(f.GetImport(t.Context(), which))(t).DiscardedBy, "steward")
	refused(t, errOf(f.commit(run)), refdata.ErrInvalidStatus, "discarded")
	refused(t, errOf(f.ImportChanges(t.Context(), which, refdata.ChangeQuery{})), refdata.ErrInvalidStatus, "discarded")
	equal(t, f.version(), version)
	equal(t, f.count("acuan.imports WHERE length(payload) > 0"), 0)
	equal(t, len(must(f.ListEvents(t.Context(), refdata.Viewer{}, refdata.EventQuery{}))(t).Items), 1)
}

func TestAReleaseKeepsEditsOfCodesThatAPartialFileAdded(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	f.release(partial, entry("D", "d"), entry("E", "e"), entry("F", "f"))
	must(f.UpdateCode(t.Context(), steward, ref("D"), relabel("ours")))(t)

	diff := f.release(refdata.ImportOptions{}, entry("A", "a"), entry("D", "d"), entry("E", "new")).DiffSummary
	wantEdits(t, diff.Kept, "D labels.en: ours > d", "F deprecated: false > true")
	equal(t, f.label("", "E"), "new")
}

func TestRollingBackAPartialFileLeavesALaterReleaseAsTheBase(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"), entry("B", "b"))
	french := f.release(partial, translated("A", "à"))
	f.load(entry("A", "a"), entry("B", "second"))
	must(f.rollback(french))(t)
	must(f.UpdateCode(t.Context(), steward, ref("B"), relabel("ours")))(t)

	wantEdits(t, f.changesNothing(refdata.ImportOptions{}, entry("A", "a"), entry("B", "second")).Kept, "B labels.en: ours > second")
}

func TestEditsOfCodesThatAPartialFileAddedOutlastReleasesWithoutThem(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(entry("A", "a"))
	added := []refdata.Entry{entry("D", "d"), entry("E", "e"), entry("F", "f"), entry("G", "g"), entry("H", "h")}
	f.release(partial, added...)
	f.changesNothing(partial, added...)
	must(f.UpdateCode(ctx, steward, ref("D"), relabel("ours")))(t)
	must(f.UpdateCode(ctx, steward, ref("E"), relabel("ours")))(t)
	must(f.DeprecateCode(ctx, steward, ref("F"), retired))(t)
	f.load(entry("A", "second"), entry("G", "g"))
	f.load(entry("A", "third")) // the publisher drops G

	run := f.dryRun(entry("A", "third"), entry("D", "d"), entry("E", "new"), entry("F", "f"), entry("G", "g"), entry("H", "new"))
	wantEdits(t, run.Diff.Kept, "D labels.en: ours > d", "F deprecated: true > false")
	wantEdits(t, run.Diff.Overwritten, "E labels.en: ours > new")
	committed := must(node(t, f.pool, refdata.Config{}).commit(run))(t) // which has to plan it again
	same(t, committed.DiffSummary.ToUpdate, "E", "G", "H")
}

func TestATenantsReleaseKeepsEditsOfCodesThatAPartialFileAdded(t *testing.T) {
	f := newFixture(t)
	i := f.importer(acme)
	i.loadOwn(entry("A", "a"))
	i.loadAs(partial, entry("D", "d"))
	must(f.UpdateTenantCode(t.Context(), acme, i.own("D").ID, relabel("ours")))(t)
	wantEdits(t, i.loadOwn(entry("A", "a"), entry("D", "d")).DiffSummary.Kept, "D labels.en: ours > d")
	equal(t, f.label("acme", "D"), "ours")
}

func TestAnEditOutlastsManyReleasesThatChangeOtherFields(t *testing.T) {
	f := newFixture(t)
	f.load(describedEntry("A", "a", "first"), describedEntry("B", "b", "first"))
	must(f.UpdateCode(t.Context(), steward, ref("A"), refdata.CodePatch{Labels: patch.Value(described("en", "ours", "first"))}))(t)
	for _, description := range []string{"second", "third", "third", "fourth"} {
		diff := f.load(describedEntry("A", "a", description), describedEntry("B", "b", description)).DiffSummary
		wantEdits(t, diff.Kept, "A labels.en: ours > a")
		same(t, f.get("A").Labels, described("en", "ours", description)...)
		same(t, f.get("B").Labels, described("en", "b", description)...)
	}

	// A release that changes nothing makes no version, so the next version is this edit's.
	list := []refdata.Entry{describedEntry("A", "a", "fourth"), describedEntry("B", "b", "fourth")}
	f.changesNothing(refdata.ImportOptions{}, list...)
	must(f.UpdateCode(t.Context(), steward, ref("B"), refdata.CodePatch{Labels: patch.Value(described("en", "ours", "fourth"))}))(t)
	wantEdits(t, f.changesNothing(refdata.ImportOptions{}, list...).Kept, "A labels.en: ours > a", "B labels.en: ours > b")
}
