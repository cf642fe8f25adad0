package refdata_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func numbered(n int) (entries []refdata.Entry) {
	for i := range n {
		entries = append(entries, entry(fmt.Sprintf("%04d", i), fmt.Sprint("label ", i)))
	}
	return entries
}

func TestImportShowsOnlyRealChangesAndLeavesOtherCodesAlone(t *testing.T) {
	f := newFixture(t)
	f.create("M", "manual")
	f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"))
	equal(t, f.count("acuan.code_history"), 0)

	run := f.dryRun(entry("A", "a"), entry("B", "b2"), entry("D", "d"), entry("M", "imported"))
	d := run.Diff
	same(t, d.ToCreate, "D")
	same(t, d.ToUpdate, "B")
	same(t, d.ToDeprecate, "C")
	same(t, d.Conflicts, "M")
	equal(t, d.Unchanged, 1)
	equal(t, d.Changes[0].Before.Labels[0].Label+">"+d.Changes[0].After.Labels[0].Label, "b>b2")
	equal(t, f.label("", "B"), "b")

	committed := must(f.commit(run))(t)
	same(t, []string{f.label("", "B"), f.label("", "C"), f.label("", "D"), f.label("", "M")}, "b2", "-", "d", "manual")
	equal(t, f.get("D").ImportBatchID, committed.ID)
	refused(t, errOf(f.commit(run)), refdata.ErrInvalidStatus)

	version := f.version()
	again := f.load(entry("A", "a"), entry("B", "b2"), entry("D", "d"))
	equal(t, again.DiffSummary.Unchanged, 3)
	must(f.rollback(again))(t)
	equal(t, f.version(), version)
}

func TestImportKeepsWhatAnEntryLeavesOut(t *testing.T) {
	f := newFixture(t)
	full := dated("A", "a", "2020", "2090")
	full.Labels = append(full.Labels, refdata.EntryLabel{Locale: "FRA", Label: patch.Value("à"), Description: patch.Value("d")})
	full.Metadata, full.SortOrder = patch.Value[refdata.JSON](`{"x":1.50,"y":2}`), patch.Value[int32](7)
	f.load(full)

	next := entry("A", "a2")
	next.Metadata, next.ValidTo = patch.Value[refdata.JSON](`{"y":null,"z":9007199254740993}`), patch.Null[refdata.Date]()
	f.load(next)
	got := f.get("A")
	same(t, got.Labels, refdata.Label{Locale: "en", Label: "a2"}, refdata.Label{Locale: "fr", Label: "à", Description: "d"})
	equal(t, got.SortOrder, 7)
	equal(t, got.ValidFrom.Year(), 2020)
	equal(t, got.ValidTo, time.Time{})
	equal(t, got.Metadata, `{"x":1.50,"z":9007199254740993}`)

	f.load(refdata.Entry{Code: "A", Labels: []refdata.EntryLabel{{Locale: "fr", Label: patch.Null[string]()}}})
	equal(t, len(f.get("A").Labels), 1)

	replacing := entry("A", "a3")
	replacing.Replace = true
	f.load(replacing)
	got = f.get("A")
	equal(t, got.Metadata, "{}")
	equal(t, got.SortOrder, 0)
	equal(t, got.ValidFrom, time.Time{})
}

func TestDryRunReportsEveryFaultByRow(t *testing.T) {
	f := newFixture(t)
	_, err := f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: []refdata.Entry{
		entry("ok", "fine"), entry(" x", "x"), {Code: "bare"}, dated("W", "w", "2021", "2019"),
		entry("ok", "other"), under("nobody", "orphan"), under("Q", "P"), under("P", "Q"), entry("nul", "a\x00"),
	}})
	refused(t, err, refdata.ErrInvalid, "row 2: code", "row 3: labels.en", "row 4: validTo", `row 5: code: "ok" is also in row 1`,
		"row 6: parent", "row 7: parent", "cycle", "row 9: labels.en")
	equal(t, f.count("acuan.imports"), 0)
}

func TestRepeatedCodes(t *testing.T) {
	f := newFixture(t)
	entries := []refdata.Entry{
		entry("same", "s"), entry("same", "s"),
		dated("EUR", "old", "", "2006-10"), dated("EUR", "Euro", "1999", ""),
		dated("CS", "Czechoslovakia", "", "1993-06-15"), dated("CS", "Serbia and Montenegro", "2003-07-23", "2006-09-26"),
	}
	refused(t, errOf(f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: entries})), refdata.ErrInvalid, "row 4", "row 3")
	run := must(f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: entries, Duplicates: refdata.DuplicatesMerge}))(t)
	equal(t, strings.Join(run.Diff.ToCreate, " "), "CS CS EUR same")
	// Another node has to read the stored list back.
	must(node(t, f.pool, refdata.Config{}).commit(run))(t)
	eventually(t, "the import shows", func() bool { return f.label("", "EUR", on("1980")) == "Euro" })
	same(t, []string{f.label("", "CS", on("1990")), f.label("", "CS", on("1998")), f.label("", "CS", on("2005"))}, "Czechoslovakia", "-", "Serbia and Montenegro")
}

func TestImportMatchesPeriodsByOverlap(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "old"))
	first := f.get("A")
	d := f.load(dated("A", "old", "", "2030-06"), dated("A", "new", "2030-07", "")).DiffSummary
	equal(t, d.Counts, refdata.DiffCounts{Created: 1, Updated: 1})
	equal(t, f.get("A").ID, first.ID)
	equal(t, f.load(entry("A", "old")).DiffSummary.Counts, refdata.DiffCounts{})
	f.load(dated("A", "one", "", ""))
	equal(t, f.label("", "A", on("2030-06-30")), "one")
	equal(t, f.label("", "A", on("2030-07-01")), "one")
}

func TestCommitRefusesWhatTheDryRunDidNotShow(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(entry("A", "a"), entry("B", "b"))
	list := []refdata.Entry{entry("A", "a"), entry("B", "b2")}

	run := f.dryRun(list...)
	must(f.UpdateCode(ctx, steward, ref("B"), relabel("edited")))(t)
	refused(t, errOf(f.commit(run)), refdata.ErrImportStale, ": B;")
	equal(t, must(f.GetImport(ctx, refdata.ImportRef{ValueSet: set, ID: run.Import.ID}))(t).Status, refdata.ImportValidated)

	run = f.dryRun(list...)
	f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"))
	refused(t, errOf(f.commit(run)), refdata.ErrImportStale, ": C;")

	run = f.dryRun(list...)
	f.create("unrelated", "u")
	must(f.UpdateCode(ctx, steward, ref("B"), refdata.CodePatch{SortOrder: patch.Value[int32](3)}))(t)
	wrong := run
	wrong.Import.Checksum = "0"
	refused(t, errOf(f.commit(wrong)), refdata.ErrChecksumMismatch)
	must(node(t, f.pool, refdata.Config{}).commit(run))(t)
	equal(t, f.get("B").SortOrder, 3)
}

func TestCutOffListNeedsConsent(t *testing.T) {
	f := newFixture(t)
	f.load(numbered(400)...)
	must(f.commit(f.dryRun(numbered(392)...)))(t) // exactly 2%
	run := f.dryRun(numbered(200)...)
	equal(t, run.Diff.MassDeprecation, true)
	refused(t, errOf(f.commit(run)), refdata.ErrMassDeprecation, "192 of 392")
	must(f.CommitImport(t.Context(), steward, refdata.ImportRef{ValueSet: set, ID: run.Import.ID},
		refdata.CommitInput{Checksum: run.Import.Checksum, AllowMassDeprecation: true}))(t)
	equal(t, len(must(f.Snapshot(t.Context(), "", set, refdata.Options{}))(t).Codes), 200)
}

func TestCutOffShortListNeedsConsent(t *testing.T) {
	f := newFixture(t)
	f.load(numbered(8)...)
	refused(t, errOf(f.commit(f.dryRun(numbered(3)...))), refdata.ErrMassDeprecation, "5 of 8")
	must(f.commit(f.dryRun(numbered(4)...)))(t) // exactly half
	f.load(numbered(2)...)
	f.load(entry("0000", "kept"), dated("0001", "old", "", "2019"), dated("0001", "new", "2020", ""))
	must(f.commit(f.dryRun(numbered(1)...)))(t) // one code, though two periods
}

func TestReplaceIsBlockedByAnyTenant(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"))
	replacing := entry("A", "a2")
	replacing.Replace = true
	early := f.dryRun(replacing)
	f.override(globex, f.get("A"), "mine")
	refused(t, errOf(f.commit(early)), refdata.ErrReplaceBlocked, "A")
	late := f.dryRun(replacing)
	equal(t, late.Import.Status, refdata.ImportRejected)
	same(t, late.Diff.BlockedReplacements, "A")
	refused(t, errOf(f.commit(late)), refdata.ErrInvalidStatus)
}

func TestRollbackPutsBackExactlyNewestFirst(t *testing.T) {
	f := newFixture(t)
	stored := func() []refdata.Code {
		codes := must(f.ListCodes(t.Context(), set, refdata.CodeQuery{IncludeDeprecated: true, Paging: refdata.Paging{Limit: 5000}}))(t).Items
		for i := range codes {
			codes[i].Version = 0
		}
		return codes
	}
	first := f.load(numbered(2500)...)
	must(f.DeprecateCode(t.Context(), steward, ref("0001"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("0002").ID}))(t)
	before := stored()
	entries := append(numbered(2497), entry("new", "n"))
	for i := 100; i < 2400; i++ {
		entries[i] = entry(entries[i].Code, "renamed")
	}
	run := f.dryRun(entries...)
	equal(t, fmt.Sprint(len(run.Diff.ToUpdate), len(run.Diff.Changes), len(run.Import.DiffSummary.ToUpdate), run.Diff.Truncated), "2300 1000 2000 true")
	second := must(f.commit(run))(t)
	changes := must(node(t, f.pool, refdata.Config{}).ImportChanges(t.Context(), refdata.ImportRef{ValueSet: set, ID: second.ID},
		refdata.ChangeQuery{Kind: refdata.ChangeUpdated, Paging: refdata.Paging{Limit: 5000}}))(t)
	equal(t, len(changes.Items), 2300)

	refused(t, errOf(f.rollback(first)), refdata.ErrChangedSinceImport, "0100")
	equal(t, must(f.rollback(second))(t).Status, refdata.ImportRolledBack)
	if !reflect.DeepEqual(stored(), before) {
		t.Error("the rollback did not put back what was there")
	}
	refused(t, errOf(f.rollback(first)), refdata.ErrChangedSinceImport, ": 0001;")
	must(f.RestoreCode(t.Context(), steward, ref("0001")))(t)
	must(f.rollback(first))(t)
	equal(t, len(stored())+must(f.GetValueSet(t.Context(), set))(t).Size, 0)
}

func TestRollbackRefusesToDeleteWhatIsReferenced(t *testing.T) {
	hostTable := func(onDelete string) func(fixture) {
		return func(f fixture) {
			f.exec(`CREATE TABLE invoice (code uuid REFERENCES acuan.codes ON DELETE ` + onDelete + `)`)
			f.exec(`INSERT INTO invoice VALUES ($1)`, f.get("A").ID)
		}
	}
	for name, refer := range map[string]func(fixture){
		"override":     func(f fixture) { f.override(globex, f.get("A"), "mine") },
		"tenant child": func(f fixture) { f.extend(globex, "X", "x", "A") },
		"selection":    func(f fixture) { must(f.SelectCodes(f.t.Context(), globex, set, []string{"A"}))(f.t) },
		"child": func(f fixture) {
			must(f.CreateCode(f.t.Context(), steward, set, refdata.CodeInput{Code: "kid", Parent: "A", Labels: en("k")}))(f.t)
		},
		"predecessor": func(f fixture) {
			f.create("old", "o")
			must(f.DeprecateCode(f.t.Context(), steward, ref("old"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("A").ID}))(f.t)
		},
		"host key":           hostTable("NO ACTION"),
		"cascading host key": hostTable("CASCADE"),
		"hidden host row": func(f fixture) {
			hostTable("NO ACTION")(f)
			f.exec(`ALTER TABLE invoice ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			i := f.load(entry("A", "a"), entry("B", "b"))
			refer(f)
			_, err := f.rollback(i)
			refused(t, err, refdata.ErrReferenced)
			equal(t, strings.Contains(err.Error(), ": A") || strings.Contains(err.Error(), f.get("A").ID.String()), true)
			equal(t, strings.Contains(err.Error(), "B"), false)
			equal(t, f.label("", "B"), "b")
		})
	}
}

func TestDroppedReferenceFreesTheCode(t *testing.T) {
	f := newFixture(t)
	i := f.load(entry("A", "a"), under("A", "B"))
	child := f.extend(acme, "X", "x", "A")
	must(f.SelectCodes(t.Context(), acme, set, []string{"B"}))(t)
	must(f.UpdateTenantCode(t.Context(), acme, child.ID, refdata.CodePatch{Parent: patch.Null[string]()}))(t)
	must(f.ClearSelection(t.Context(), acme, set))(t)
	must(f.rollback(i))(t)
	equal(t, f.listed("acme", refdata.ListQuery{}), "X")
}

func TestFileFaultsNameColumnsAndTheMappingIsKept(t *testing.T) {
	f := newFixture(t)
	file := refdata.SourceFile{Name: "a.csv", Mapping: `{"code":"Kode"}`, Columns: map[string]string{"labels.en": "Nama"}}
	bad := file
	bad.Faults = []refdata.Fault{{Row: 9, Field: "Since", Problem: "is not a date"}}
	_, err := f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: []refdata.Entry{{Code: "A", Row: 4}}, File: &bad})
	refused(t, err, refdata.ErrInvalid, "row 4: Nama", "; row 9: Since")
	detail, _ := errors.AsType[*refdata.Error](err)
	equal(t, detail.FaultCount, 2)

	equal(t, must(f.LastMapping(t.Context(), set))(t), "")
	must(f.commit(must(f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: numbered(1), File: &file}))(t)))(t)
	trial := refdata.SourceFile{Mapping: `{"code":"wrong"}`}
	must(f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: numbered(1), File: &trial}))(t)
	equal(t, must(f.LastMapping(t.Context(), set))(t), file.Mapping)

	page := must(f.ListImports(t.Context(), set, refdata.Paging{Limit: 1}))(t)
	equal(t, page.Items[0].File.Mapping, trial.Mapping)
	page = must(f.ListImports(t.Context(), set, refdata.Paging{Limit: 1, Cursor: page.NextCursor}))(t)
	equal(t, page.Items[0].File.Name+page.NextCursor, "a.csv")
}

func TestFileDescriptionWithNULIsRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.DryRunImport(t.Context(), steward, set, refdata.ImportInput{
		Codes: []refdata.Entry{entry("A", "Apple")}, File: &refdata.SourceFile{Mapping: `{"sheet":"a\u0000"}`},
	})
	equal(t, must(f.LastMapping(t.Context(), set))(t), "")
	refused(t, err, refdata.ErrInvalid, "file", "NUL")
}
