package refdata_test

import (
	"testing"
	"time"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

var retired = refdata.Deprecation{Reason: "retired"}

func (f fixture) periodOn(code, day string) refdata.Code {
	return must(f.GetCode(f.t.Context(), refdata.CodeRef{ValueSet: set, Code: code, AsOf: date(day)}))(f.t)
}

func TestDeprecationCoversLaterPeriodsAndRestoringLiftsIt(t *testing.T) {
	f := newFixture(t)
	successor := f.create("B", "b")
	f.period("A", "past", "", "2019")
	f.period("A", "present", "2020", "2089")
	f.period("A", "next", "2090", "2094")
	f.period("A", "called off", "2095", "")
	must(f.DeprecateCode(t.Context(), steward, refdata.CodeRef{ValueSet: set, Code: "A", AsOf: date("2095")}, retired))(t)
	time.Sleep(2 * time.Millisecond) // deprecations are told apart by their instant

	version := f.version()
	must(f.DeprecateCode(t.Context(), steward, ref("A"), refdata.Deprecation{Reason: "retired", SupersededByCodeID: successor.ID}))(t)
	equal(t, f.version(), version+1)
	equal(t, f.label("", "A", on("2091")), "-")
	equal(t, f.periodOn("A", "2091").SupersededBy, "B")
	equal(t, f.label("", "A", on("2010")), "past")

	must(f.RestoreCode(t.Context(), steward, ref("A")))(t)
	equal(t, f.label("", "A", on("2091")), "next")
	equal(t, f.periodOn("A", "2091").SupersededBy, "")
	equal(t, f.label("", "A", on("2096")), "-")
}

func TestDeprecatingAnOldPeriodLeavesTheReusedCodeAlone(t *testing.T) {
	f := newFixture(t)
	f.period("CS", "Czechoslovakia", "", "1993")
	f.period("CS", "Serbia and Montenegro", "2003", "")
	must(f.DeprecateCode(t.Context(), steward, refdata.CodeRef{ValueSet: set, Code: "CS", AsOf: date("1990")}, retired))(t)
	equal(t, f.label("", "CS"), "Serbia and Montenegro")
}

func TestDeprecationStopsAtItsOwnSuccessor(t *testing.T) {
	f := newFixture(t)
	f.period("A", "present", "", "2089")
	next := f.period("A", "next", "2090", "")
	must(f.DeprecateCode(t.Context(), steward, ref("A"), refdata.Deprecation{Reason: "renamed", SupersededByCodeID: next.ID}))(t)
	equal(t, f.label("", "A", on("2091")), "next")
}

func TestPeriodAddedByHandSurvivesTheSameFile(t *testing.T) {
	f := newFixture(t)
	ended := entry("C", "c")
	ended.ValidTo = patch.Value(date("2020"))
	f.load(ended)
	f.period("C", "again", "2022", "")
	version := f.version()
	f.load(ended)
	equal(t, f.version(), version)
}

func renameFrom(day, label string) refdata.DatedChange {
	return refdata.DatedChange{From: date(day), CodePatch: relabel(label)}
}

func (f fixture) schedule(code string, change refdata.DatedChange) (refdata.Code, error) {
	return f.ScheduleChange(f.t.Context(), steward, set, code, change)
}

func (f fixture) cancel(code, day string) (refdata.Code, error) {
	return f.CancelChange(f.t.Context(), steward, set, code, date(day))
}

func TestDatedChangeOpensACopyAndCanBeCancelled(t *testing.T) {
	f := newFixture(t)
	full := under("P", "A")
	full.Labels = append(full.Labels, refdata.EntryLabel{Locale: "fr", Label: patch.Value("à")})
	f.load(entry("P", "p"), full)
	f.override(acme, f.get("A"), "mine")
	before := f.get("A")

	opened := must(f.schedule("A", refdata.DatedChange{From: date("2090-07-01"), CodePatch: refdata.CodePatch{SortOrder: patch.Value[int32](5)}}))(t)
	equal(t, opened.Version, before.Version+1)
	equal(t, opened.Provenance, refdata.ProvenanceImport)
	equal(t, opened.Parent, "P")
	equal(t, len(opened.Labels), 2)
	equal(t, f.periodOn("A", "2090-06-30").SortOrder, 0)
	equal(t, f.periodOn("A", "2090-07-01").SortOrder, 5)
	equal(t, f.label("acme", "A", on("2091")), "mine")
	planned := must(f.ResolveCode(t.Context(), "", set, "A", on("2091")))(t)

	carriesOn := must(f.cancel("A", "2090-07-01"))(t)
	equal(t, carriesOn.ID, before.ID)
	equal(t, carriesOn.ValidTo, before.ValidTo)
	equal(t, must(f.ResolveCode(t.Context(), "", set, "A", on("2091")))(t).SortOrder, 0)
	equal(t, must(f.GetValueSet(t.Context(), set))(t).Size, 2)
	then := refdata.Options{Revision: planned.Revision, AsOf: date("2091")}
	equal(t, must(node(t, f.pool, refdata.Config{}).ResolveCode(t.Context(), "", set, "A", then))(t).SortOrder, 5)
}

func TestBadDatedChangesNameTheirCause(t *testing.T) {
	f := newFixture(t)
	f.period("A", "a", "2000", "2094")
	must(f.schedule("A", renameFrom("2010", "backdated")))(t)
	must(f.schedule("A", renameFrom("2080", "b")))(t)
	last := must(f.schedule("A", renameFrom("2090", "c")))(t)
	f.override(acme, last, "mine")
	f.create("gone", "g")
	must(f.DeprecateCode(t.Context(), steward, ref("gone"), retired))(t)
	version := f.version()

	ending := renameFrom("2092", "d")
	ending.ValidTo = patch.Value(date("2093"))
	refused(t, errOf(f.schedule("A", ending)), refdata.ErrInvalid, "validTo", "gap")
	refused(t, errOf(f.schedule("A", renameFrom("2096", "d"))), refdata.ErrInvalid, "not in force on 2096")
	refused(t, errOf(f.schedule("A", renameFrom("2085", "d"))), refdata.ErrInvalid, "before a stored change", "2090-01-01")
	refused(t, errOf(f.schedule("A", renameFrom("2090", "d"))), refdata.ErrInvalid, "already starts")
	refused(t, errOf(f.schedule("A", renameFrom("2092", "c"))), refdata.ErrInvalid, "nothing would change")
	refused(t, errOf(f.schedule("A", renameFrom("", "d"))), refdata.ErrInvalid, "from")
	refused(t, errOf(f.schedule("A", renameFrom("2092", " "))), refdata.ErrInvalid, "labels.en")
	refused(t, errOf(f.schedule("gone", renameFrom("2092", "d"))), refdata.ErrAlreadyDeprecated)
	refused(t, errOf(f.schedule("none", renameFrom("2092", "d"))), refdata.ErrNotFound)

	refused(t, errOf(f.cancel("A", "2010")), refdata.ErrInvalid, "in force since")
	refused(t, errOf(f.cancel("A", "2080")), refdata.ErrInvalid, "cancel that one first")
	refused(t, errOf(f.cancel("A", "2091")), refdata.ErrNotFound)
	refused(t, errOf(f.cancel("A", "2090")), refdata.ErrReferenced, ": A")
	equal(t, f.version(), version)
}
