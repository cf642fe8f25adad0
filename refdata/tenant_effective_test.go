package refdata_test

import (
	"testing"

	"github.com/acuan/acuan/refdata"
)

// labelsOn is what acme is answered for some codes on a day.
func (f fixture) labelsOn(day string, codes ...string) (labels []string) {
	for _, code := range codes {
		labels = append(labels, f.label("acme", code, on(day)))
	}
	return labels
}

func TestATenantsReleaseFromADateLeavesEarlierDatesAlone(t *testing.T) {
	// One date is past, and one is to come.
	for day, dayBefore := range map[string]string{"2020-07-01": "2020-06-30", "2090-07-01": "2090-06-30"} {
		t.Run(day, func(t *testing.T) {
			f := newFixture(t)
			f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"))
			i := f.importer(acme)
			i.loadOwn(entry("A", "our a"), entry("B", "our b"), entry("X", "x"), entry("Y", "y"))
			codes := []string{"A", "B", "C", "X", "Y", "Z"}
			before := []string{"our a", "our b", "c", "x", "y", "-"}

			list := []refdata.Entry{entry("A", "our a"), entry("C", "our c"), entry("X", "x2"), entry("Z", "z")}
			second := i.loadAs(effective(day), list...)
			equal(t, second.DiffSummary.Counts, refdata.DiffCounts{Created: 2, Updated: 1, Deprecated: 2})
			same(t, f.labelsOn(dayBefore, codes...), before...)
			same(t, f.labelsOn(day, codes...), "our a", "b", "our c", "x2", "-", "z")
			equal(t, must(i.check(effective(day), list...))(t).Diff.Changed(), false)

			correction := i.loadAs(effective(day), entry("A", "our a"), entry("C", "mended"), entry("X", "x3"))
			same(t, f.labelsOn(dayBefore, codes...), before...)
			same(t, f.labelsOn(day, codes...), "our a", "b", "mended", "x3", "-", "-")

			equal(t, i.undo(correction), nil)
			equal(t, i.undo(second), nil)
			same(t, f.labelsOn(day, codes...), before...)
		})
	}
}

func TestAnOverrideCannotChangeFromADate(t *testing.T) {
	f := newFixture(t)
	f.load(entry("A", "a"), entry("B", "b"))
	i := f.importer(acme)
	i.loadOwn(entry("A", "our a"), entry("B", "our b"))
	refused(t, errOf(i.check(effective("2020"), entry("A", "other"), entry("B", "our b"))), refdata.ErrInvalid, "effective", "one period", ": A")

	// A mended list for the same date takes a withdrawal back. One for a later date cannot.
	i.loadAs(effective("2020"), entry("A", "our a"))
	refused(t, errOf(i.check(effective("2021"), entry("A", "our a"), entry("B", "our b"))), refdata.ErrInvalid, "one period", ": B")
	i.loadAs(effective("2020"), entry("A", "our a"), entry("B", "our b"))
	same(t, f.labelsOn("2022", "A", "B"), "our a", "our b")
}

func TestAnOverrideFromADateIsOfTheMeaningThatTheCodeHasThen(t *testing.T) {
	f := newFixture(t)
	f.load(dated("A", "old", "", "2080"), dated("A", "reused", "2085", ""))
	f.importer(acme).loadAs(effective("2090"), entry("A", "ours"))
	equal(t, f.label("acme", "A", on("2086")), "reused")
	equal(t, f.label("acme", "A", on("2090")), "ours")
}
