package refdata_test

import (
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestAHeadingResolvesButDoesNotValidate(t *testing.T) {
	f := newFixture(t)
	heading := entry("H", "Animals")
	heading.Heading = patch.Value(true)
	f.load(heading, under("H", "A"))
	before := must(f.Revision(t.Context(), "", set, refdata.Options{}))(t)
	reason := func(code string) refdata.Reason {
		return must(f.Validate(t.Context(), "acme", refdata.Check{ValueSet: set, Code: code}))(t).Reason
	}
	f.override(acme, f.get("H"), "Beasts")
	equal(t, reason("H"), refdata.ReasonNotSelectable)
	equal(t, reason("A"), "")
	equal(t, codesOf(must(f.Ancestors(t.Context(), "acme", set, "A", refdata.Options{}))(t)), "H")

	equal(t, f.dryRun(entry("H", "Animals"), under("H", "A")).Diff.Unchanged, 2) // a list that is silent keeps it
	must(f.UpdateCode(t.Context(), steward, ref("H"), refdata.CodePatch{Heading: patch.Value(false)}))(t)
	equal(t, reason("H"), "")
	equal(t, must(f.ResolveCode(t.Context(), "", set, "H", refdata.Options{Revision: before}))(t).Heading, true)
}
