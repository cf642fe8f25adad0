package refdata_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestLabelFollowsTheLocaleChain(t *testing.T) {
	f := newFixture(t)
	var labels []refdata.Label
	for _, locale := range []string{"en", "ID", "deu", "zh", "zh-Hant", "pt-BR"} {
		labels = append(labels, refdata.Label{Locale: locale, Label: "in " + locale})
	}
	must(f.CreateCode(t.Context(), steward, set, refdata.CodeInput{Code: "A", Labels: labels}))(t)
	for asked, used := range map[string]string{
		"": "en", "id-ID": "id", "DE": "de", "de-CH-1996": "de", "zh-TW": "zh-Hant", "zh-CN": "zh",
		"zh-Hant-HK": "zh-Hant", "pt-br": "pt-BR", "pt": "pt-BR", "sw": "en",
	} {
		if got := must(f.ResolveCode(t.Context(), "", set, "A", refdata.Options{Locale: asked}))(t).Locale; got != used {
			t.Errorf("asked for %q, got %q, want %q", asked, got, used)
		}
	}
	refused(t, errOf(f.ResolveCode(t.Context(), "", set, "A", refdata.Options{Locale: "not a locale"})), refdata.ErrInvalid, "locale")
}

func TestBareDatesAreReadInTheSetsZone(t *testing.T) {
	f := newFixture(t)
	must(f.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: "local", Name: "L", TimeZone: "Asia/Jakarta"}))(t)
	code := must(f.CreateCode(t.Context(), steward, "local", refdata.CodeInput{Code: "A", Labels: en("a"), ValidFrom: date("2020-03-01"), ValidTo: date("2021")}))(t)
	equal(t, code.ValidFrom.Format(time.RFC3339)+" "+code.ValidTo.Format(time.RFC3339), "2020-02-29T17:00:00Z 2021-12-31T17:00:00Z")
	for day, reason := range map[string]refdata.Reason{
		"2020-02-29": refdata.ReasonNotYetValid, "2020-03-01": "", "2021-12-31T23:59:59": "", "2021-12-31T17:00:00Z": refdata.ReasonExpired,
	} {
		equal(t, must(f.Validate(t.Context(), "", refdata.Check{ValueSet: "local", Code: "A", AsOf: date(day)}))(t).Reason, reason)
	}
}

func TestOverrideIsLaidOverTheBaseline(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	base := must(f.CreateCode(ctx, steward, set, refdata.CodeInput{
		Code: "A", SortOrder: 5, Metadata: `{"x":1,"y":1}`, Labels: append(en("base"), refdata.Label{Locale: "fr", Label: "socle"}),
	}))(t)
	own := must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{
		ValueSet: set, BaseCodeID: base.ID, Code: "A", Metadata: `{"y":2}`, Labels: []refdata.Label{{Locale: "fr", Label: "mien"}},
		ValidFrom: date("2020"), ValidTo: date("2090"),
	}))(t)
	got := must(f.ResolveCode(ctx, "acme", set, "A", refdata.Options{}))(t)
	equal(t, fmt.Sprintf("%s %d %s %t", got.Label, got.SortOrder, got.Metadata, got.IsTenantOverride), `base 5 {"x":1,"y":2} true`)

	french := func(tenant, day string) string {
		return f.label(tenant, "A", refdata.Options{Locale: "fr-CA", AsOf: date(day)})
	}
	equal(t, french("acme", "")+french("globex", "")+french("acme", "2019")+french("acme", "2091"), "miensoclesocle-")

	must(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{Metadata: patch.Value[refdata.JSON](`{"x":3}`)}))(t)
	equal(t, must(f.ResolveCode(ctx, "acme", set, "A", refdata.Options{}))(t).Metadata, `{"x":3,"y":2}`)

	must(f.DeprecateTenantCode(ctx, acme, own.ID, "done"))(t)
	equal(t, french("acme", "")+french("acme", "2021"), "soclemien")
	must(f.RestoreTenantCode(ctx, acme, own.ID))(t)
	must(f.DeprecateCode(ctx, steward, ref("A"), refdata.Deprecation{Reason: "gone"}))(t)
	equal(t, french("acme", ""), "-")
	got = must(f.ResolveCode(ctx, "acme", set, "A", refdata.Options{IncludeDeprecated: true}))(t)
	equal(t, got.Deprecated && got.Reason == refdata.ReasonDeprecated, true)
}

func TestExtensionKeepsItsMeaningWhenTheBaselineGainsItsCode(t *testing.T) {
	f := newFixture(t)
	own := f.extend(acme, "X", "ours", "")
	f.create("X", "theirs")
	got := must(f.ResolveCode(t.Context(), "acme", set, "X", refdata.Options{}))(t)
	same(t, []string{got.Label, f.label("globex", "X")}, "ours", "theirs")
	equal(t, got.ShadowsBaseline, true)
	must(f.DeprecateTenantCode(t.Context(), acme, own.ID, "use theirs"))(t)
	equal(t, f.label("acme", "X"), "theirs")
}

func TestOverrideCarriesIntoARenameAndNotIntoAReuse(t *testing.T) {
	f := newFixture(t)
	first := f.period("A", "first", "1990", "1999")
	f.period("A", "renamed", "2000", "2009")
	reused := f.period("A", "reused", "2015", "")
	f.override(acme, first, "mine")
	same(t, []string{f.label("acme", "A", on("1995")), f.label("acme", "A", on("2005")), f.label("acme", "A", on("2012")), f.label("acme", "A")}, "mine", "mine", "-", "reused")
	f.override(acme, reused, "again")
	equal(t, f.label("acme", "A"), "again")

	ctx := t.Context()
	refused(t, errOf(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: en("x"), ValidFrom: date("2009-12-31"), ValidTo: date("2011")})), refdata.ErrDuplicateCode)
	then := refdata.CodeRef{ValueSet: set, Code: "A", AsOf: date("1995")}
	refused(t, errOf(f.UpdateCode(ctx, steward, then, refdata.CodePatch{ValidTo: patch.Value(date("2001"))})), refdata.ErrInvalid, "overlapping")
	equal(t, must(f.UpdateCode(ctx, steward, then, relabel("edited")))(t).ID, first.ID)
	equal(t, f.get("A").ID, reused.ID)
	then.AsOf = date("2012")
	refused(t, errOf(f.GetCode(ctx, then)), refdata.ErrNotFound, "no period")
	equal(t, f.listed("", refdata.ListQuery{Options: refdata.Options{IncludeDeprecated: true}}), "A")
}

func TestValidateSaysWhyAndWhatFollows(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(entry("A", "a"), entry("B", "b"), entry("C", "c"), entry("D", "d"), dated("old", "o", "", "2001"), dated("new", "n", "2990", ""))
	must(f.DeprecateCode(ctx, steward, ref("A"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("B").ID}))(t)
	must(f.DeprecateCode(ctx, steward, ref("B"), refdata.Deprecation{Reason: "r", SupersededByCodeID: f.get("C").ID}))(t)
	f.extend(acme, "X", "x", "")
	must(f.SelectCodes(ctx, acme, set, []string{"C", "A"}))(t)

	checks := []refdata.Check{{ValueSet: "nothing", Code: "A"}, {ValueSet: set, Code: "old", AsOf: date("2001-12-31")}}
	for _, code := range []string{"A", "C", "D", "X", "old", "new", "c"} {
		checks = append(checks, refdata.Check{ValueSet: set, Code: code})
	}
	var got []string
	for _, v := range must(f.ValidateAll(ctx, "acme", checks))(t) {
		equal(t, v.Valid, v.Reason == "")
		got = append(got, string(v.Reason)+">"+v.Successor)
	}
	equal(t, fmt.Sprint(got), "[unknown_set> not_selected> deprecated>C > not_selected> > expired> not_yet_valid> unknown_code>]")
	same(t, []string{f.listed("acme", refdata.ListQuery{}), f.label("acme", "D"), f.listed("globex", refdata.ListQuery{})}, "C X", "d", "C D")
	refused(t, errOf(f.ValidateAll(ctx, "", make([]refdata.Check, refdata.MaxBatch+1))), refdata.ErrInvalid, "items")
	refused(t, errOf(f.SelectCodes(ctx, acme, set, []string{"C", "nope"})), refdata.ErrInvalid, "nope")
}

func TestTree(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(under("mid", "leaf"), under("root", "mid"), under("root", "root"), under("root", "other"))
	twig := f.extend(acme, "twig", "t", "leaf")
	f.extend(acme, "bud", "b", "twig")
	equal(t, codesOf(must(f.Ancestors(ctx, "acme", set, "bud", refdata.Options{}))(t)), "twig leaf mid root")
	equal(t, codesOf(must(f.Children(ctx, "acme", set, "root", refdata.Options{}))(t))+"|"+f.listed("acme", refdata.ListQuery{Parent: "leaf"}), "mid other|twig")
	equal(t, f.listed("globex", refdata.ListQuery{Parent: "leaf"})+"|"+f.listed("acme", refdata.ListQuery{Roots: true, Sort: refdata.SortByLabel}), "|root")
	equal(t, must(f.IsUnder(ctx, "acme", set, "bud", "mid", refdata.Options{}))(t), true)
	equal(t, must(f.IsUnder(ctx, "acme", set, "bud", "other", refdata.Options{}))(t), false)

	moveTo := func(parent string) refdata.CodePatch { return refdata.CodePatch{Parent: patch.Value(parent)} }
	refused(t, errOf(f.UpdateCode(ctx, steward, ref("root"), moveTo("leaf"))), refdata.ErrInvalid, "cycle")
	refused(t, errOf(f.UpdateCode(ctx, steward, ref("root"), moveTo("twig"))), refdata.ErrInvalid, "not a code")
	refused(t, errOf(f.UpdateTenantCode(ctx, acme, twig.ID, moveTo("bud"))), refdata.ErrInvalid, "cycle")
	refused(t, errOf(f.UpdateTenantCode(ctx, acme, f.override(acme, f.get("mid"), "m").ID, moveTo("other"))), refdata.ErrInvalid, "parent")
	must(f.UpdateCode(ctx, steward, ref("leaf"), moveTo("other")))(t)
	found := must(f.Search(ctx, "acme", set, refdata.SearchQuery{Text: "BUD", Parent: "other"}))(t).Items
	equal(t, fmt.Sprint(found[0].Path), "[{root label of root} {other label of other} {leaf label of leaf} {twig t}]")
}

func TestSearchAndLabelOrder(t *testing.T) {
	f := newFixture(t)
	f.load(entry("AF", "Afghanistan"), entry("AL", "Albania"), entry("AX", "Åland Islands"), entry("CI", "Côte d’Ivoire"),
		entry("LAND", "x"), entry("LB", "Land bridge"), entry("TR", "Türkiye"), entry("Z", "Land"))
	search := func(tenant, text string) (codes string) {
		for _, found := range must(f.Search(t.Context(), tenant, set, refdata.SearchQuery{Text: text}))(t).Items {
			codes += found.Code + " "
		}
		return codes
	}
	equal(t, search("", "TURKIYE")+search("", " cote  d'ivoire")+search("", "nowhere"), "TR CI ")
	equal(t, search("", "land"), "LAND Z LB AX ")
	f.override(acme, f.get("TR"), "Anatolian land")
	equal(t, search("acme", "turk")+search("acme", "land"), "LAND Z LB AX TR ")
	equal(t, f.listed("acme", refdata.ListQuery{Sort: refdata.SortByLabel}), "AF AX AL TR CI Z LB LAND")
	equal(t, f.listed("", refdata.ListQuery{Sort: refdata.SortByLabel, Options: refdata.Options{Locale: "sv"}}), "AF AL CI Z LB TR LAND AX")
	refused(t, errOf(f.List(t.Context(), "", set, refdata.ListQuery{Paging: refdata.Paging{Cursor: "junk"}})), refdata.ErrInvalid, "cursor")
}

func TestSearchPagesThroughCommonWords(t *testing.T) {
	f := newFixture(t)
	f.load(numbered(1500)...)
	must(f.UpdateCode(t.Context(), steward, ref("0700"), relabel("label")))(t)
	seen := map[string]bool{}
	for q := (refdata.SearchQuery{Text: "label", Paging: refdata.Paging{Limit: 97}}); ; {
		page := must(f.Search(t.Context(), "", set, q))(t)
		if q.Cursor == "" {
			equal(t, page.Items[0].Code+page.Items[1].Code, "07000000")
		}
		for _, found := range page.Items {
			equal(t, seen[found.Code], false)
			seen[found.Code] = true
		}
		if q.Cursor = page.NextCursor; q.Cursor == "" {
			break
		}
	}
	equal(t, len(seen), 1500)
}

func TestRevisionPinsADateThatWasSetInAdvance(t *testing.T) {
	f := newFixture(t)
	switchover := refdata.At(time.Now().Add(1500 * time.Millisecond)).String()
	f.load(dated("A", "old name", "", switchover), dated("A", "new name", switchover, ""))
	before := must(f.ResolveCode(t.Context(), "", set, "A", refdata.Options{}))(t)
	eventually(t, "the new name", func() bool { return f.label("", "A") == "new name" })
	after := must(f.ResolveCode(t.Context(), "", set, "A", refdata.Options{}))(t)
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("edited")))(t)
	equal(t, f.label("", "A", refdata.Options{Revision: before.Revision}), before.Label)
	equal(t, f.label("", "A", refdata.Options{Revision: after.Revision}), "new name")
	for _, unknown := range []string{"99.0", "2.1", "0", "x", "2.", "-1.0"} {
		refused(t, errOf(f.ResolveCode(t.Context(), "acme", set, "A", refdata.Options{Revision: unknown})), refdata.ErrInvalid, "revision")
	}
}

func TestReadingAllocatesNothingAndCannotChangeOthers(t *testing.T) {
	port := must(refdata.NewStatic(refdata.Declaration{
		Module: "m", ValueSetInput: refdata.ValueSetInput{Key: set, Name: "n"}, Codes: []refdata.CodeInput{{Code: "A", Labels: en("a")}},
	}))(t)
	ctx := t.Context()
	must(port.Snapshot(ctx, "", set, refdata.Options{}))(t).Codes[0].Label = "changed"
	equal(t, testing.AllocsPerRun(100, func() {
		if resolved, err := port.ResolveCode(ctx, "acme", set, "A", refdata.Options{}); err != nil || resolved.Label != "a" {
			t.Error(resolved, err)
		}
	}), 0)
}
