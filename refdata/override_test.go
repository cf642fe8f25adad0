package refdata_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func described(locale, label, description string) []refdata.Label {
	return []refdata.Label{{Locale: locale, Label: label, Description: description}}
}

func (f fixture) resolved(tenant, code string, opts refdata.Options) refdata.ResolvedCode {
	f.t.Helper()
	resolved, err := f.ResolveCode(f.t.Context(), tenant, set, code, opts)
	if err != nil {
		f.t.Fatal(err)
	}
	return resolved
}

// fruit makes the codes A and B, in that order. A has a description.
func (f fixture) fruit() (apple refdata.Code) {
	ctx := f.t.Context()
	must(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "B", Labels: en("Banana"), SortOrder: 20}))(f.t)
	return must(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: described("en", "Apple", "Crisp"), SortOrder: 10}))(f.t)
}

func TestWhatAnOverrideLeavesOutFollowsTheBaseline(t *testing.T) {
	f := newFixture(t)
	f.override(acme, f.fruit(), "Pomme")
	equal(t, f.resolved("acme", "A", refdata.Options{}).Description, "Crisp")

	moved := refdata.CodePatch{SortOrder: patch.Value[int32](30), Labels: patch.Value(described("en", "Apple", "Sweet"))}
	must(f.UpdateCode(t.Context(), steward, ref("A"), moved))(t)
	for _, reader := range []fixture{f, node(t, f.pool, refdata.Config{})} {
		apple := reader.resolved("acme", "A", refdata.Options{})
		equal(t, apple.Label, "Pomme")
		equal(t, apple.Description, "Sweet")
		equal(t, apple.SortOrder, 30)
		equal(t, reader.listed("acme", refdata.ListQuery{}), "B A")
	}
	_, exported, err := f.ExportCodes(t.Context(), "acme", set)
	equal(t, err, nil)
	equal(t, slices.Collect(exported)[1].Labels[0], refdata.Label{Locale: "en", Label: "Pomme", Description: "Sweet"})
}

func TestAnOverrideCanSetADescriptionAlone(t *testing.T) {
	f := newFixture(t)
	in := refdata.TenantCodeInput{ValueSet: set, BaseCodeID: f.fruit().ID, Code: "A", Labels: described("en", "", "From our orchard")}
	own := must(f.CreateTenantCode(t.Context(), acme, in))(t)
	must(f.UpdateCode(t.Context(), steward, ref("A"), relabel("Eating apple")))(t)
	apple := f.resolved("acme", "A", refdata.Options{})
	equal(t, apple.Label, "Eating apple")
	equal(t, apple.Description, "From our orchard")

	for _, labels := range [][]refdata.Label{described("en", "", ""), described("fr", "", "Du verger")} {
		_, err := f.UpdateTenantCode(t.Context(), acme, own.ID, refdata.CodePatch{Labels: patch.Value(labels)})
		refused(t, err, refdata.ErrInvalid, "labels."+labels[0].Locale)
	}
	_, err := f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: in.Labels})
	refused(t, err, refdata.ErrInvalid, "labels.en")
}

func TestAnOverridesLabelTakesTheDescriptionOfItsOwnLanguage(t *testing.T) {
	f := newFixture(t)
	labels := []refdata.Label{{Locale: "en-GB", Label: "Pippin"}, {Locale: "fr", Label: "Pomme"}}
	must(f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: f.fruit().ID, Code: "A", Labels: labels}))(t)
	equal(t, f.resolved("acme", "A", refdata.Options{Locale: "en-GB"}).Description, "Crisp")
	equal(t, f.resolved("acme", "A", refdata.Options{Locale: "fr"}).Description, "")
}

func TestAnOverridesOwnSortOrderHoldsUntilItIsCleared(t *testing.T) {
	f := newFixture(t)
	own := f.override(acme, f.fruit(), "Pomme")
	order := func(to patch.Field[int32]) refdata.CodePatch { return refdata.CodePatch{SortOrder: to} }

	must(f.UpdateTenantCode(t.Context(), acme, own.ID, order(patch.Value[int32](10))))(t) // the baseline's, as it happens
	must(f.UpdateCode(t.Context(), steward, ref("A"), order(patch.Value[int32](30))))(t)
	equal(t, f.resolved("acme", "A", refdata.Options{}).SortOrder, 10)

	must(f.UpdateTenantCode(t.Context(), acme, own.ID, order(patch.Null[int32]())))(t)
	equal(t, f.resolved("acme", "A", refdata.Options{}).SortOrder, 30)
	must(f.UpdateCode(t.Context(), steward, ref("A"), order(patch.Value[int32](40))))(t)
	equal(t, f.resolved("acme", "A", refdata.Options{}).SortOrder, 40)

	revision := f.resolved("acme", "A", refdata.Options{}).Revision
	must(f.UpdateTenantCode(t.Context(), acme, own.ID, order(patch.Null[int32]())))(t)
	equal(t, f.resolved("acme", "A", refdata.Options{}).Revision, revision)
}

func TestAWithdrawnExtensionDoesNotBarAnOverride(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	extension := f.extend(acme, "X", "Ours", "")
	base := f.create("X", "Theirs")
	in := refdata.TenantCodeInput{ValueSet: set, BaseCodeID: base.ID, Code: "X", Labels: en("Theirs, renamed")}
	refused(t, errOf(f.CreateTenantCode(ctx, acme, in)), refdata.ErrDuplicateCode, "withdraw")

	must(f.DeprecateTenantCode(ctx, acme, extension.ID, "the baseline has it"))(t)
	override := must(f.CreateTenantCode(ctx, acme, in))(t)
	equal(t, f.label("acme", "X"), "Theirs, renamed")
	equal(t, f.label("acme", "X", on("2020-01-01")), "Ours")

	// Only one of the two can be in use at a time.
	refused(t, errOf(f.RestoreTenantCode(ctx, acme, extension.ID)), refdata.ErrDuplicateCode, "withdraw")
	must(f.DeprecateTenantCode(ctx, acme, override.ID, "back to ours"))(t)
	must(f.RestoreTenantCode(ctx, acme, extension.ID))(t)
	must(f.UpdateTenantCode(ctx, acme, extension.ID, relabel("Ours again")))(t)
	equal(t, f.label("acme", "X"), "Ours again")
	refused(t, errOf(f.RestoreTenantCode(ctx, acme, override.ID)), refdata.ErrDuplicateCode, "withdraw")
}

func TestWithdrawingAnExtensionCoversItsLaterPeriods(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	first := must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: en("Now"), ValidTo: date("2989")}))(t)
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: en("Later"), ValidFrom: date("2990")}))(t)
	must(f.DeprecateTenantCode(ctx, acme, first.ID, "unused"))(t)
	equal(t, f.label("acme", "X", on("2995-01-01")), "-")
	must(f.RestoreTenantCode(ctx, acme, first.ID))(t)
	equal(t, f.label("acme", "X", on("2995-01-01")), "Later")
}

func TestOnlyAnExtensionCanBeMadeAHeading(t *testing.T) {
	f := newFixture(t)
	must(f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, Code: "H", Labels: en("Ours"), Heading: true}))(t)
	verdict := must(node(t, f.pool, refdata.Config{}).Validate(t.Context(), "acme", refdata.Check{ValueSet: set, Code: "H"}))(t)
	equal(t, verdict.Reason, refdata.ReasonNotSelectable)

	own := f.override(acme, f.fruit(), "Pomme")
	_, err := f.UpdateTenantCode(t.Context(), acme, own.ID, refdata.CodePatch{Heading: patch.Value(true)})
	refused(t, err, refdata.ErrInvalid, "heading")
}

func TestAnOverrideOfTheFirstReleaseKeepsItsAnswers(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	own := f.override(acme, f.fruit(), "Pomme")
	// The first release knows neither column.
	f.exec(`SELECT set_config('acuan.tenant_id', 'acme', true);
		UPDATE acuan.tenant_codes SET followed_order = DEFAULT, whole_labels = DEFAULT`)
	f = node(t, f.pool, refdata.Config{})
	must(f.UpdateCode(ctx, steward, ref("A"), refdata.CodePatch{SortOrder: patch.Value[int32](30)}))(t)
	must(f.UpdateTenantCode(ctx, acme, own.ID, refdata.CodePatch{Metadata: patch.Value(refdata.JSON(`{"a":1}`))}))(t)
	old := f.resolved("acme", "A", refdata.Options{})
	equal(t, old.Description, "")
	equal(t, old.SortOrder, 10)

	must(f.UpdateTenantCode(ctx, acme, own.ID, refdata.CodePatch{Labels: patch.Value(en("Pomme")), SortOrder: patch.Null[int32]()}))(t)
	now := f.resolved("acme", "A", refdata.Options{})
	equal(t, now.Description, "Crisp")
	equal(t, now.SortOrder, 30)
	equal(t, node(t, f.pool, refdata.Config{}).resolved("acme", "A", refdata.Options{Revision: old.Revision}), old)
}

func TestACodeHasALimitOnItsWholeSize(t *testing.T) {
	f := newFixture(t)
	labels := en("Large")
	for region := 'A'; region <= 'Z'; region++ {
		for _, language := range []string{"en", "fr"} {
			labels = append(labels, refdata.Label{Locale: language + "-X" + string(region), Label: "Large", Description: strings.Repeat("語", 10_000)})
		}
	}
	_, err := f.CreateTenantCode(t.Context(), acme, refdata.TenantCodeInput{ValueSet: set, Code: "X", Labels: labels})
	refused(t, err, refdata.ErrInvalid, "at most 1024")
	refused(t, errOf(f.CreateCode(t.Context(), steward, set, refdata.CodeInput{Code: "X", Labels: labels})), refdata.ErrInvalid, "at most 1024")
	must(f.CreateCode(t.Context(), steward, set, refdata.CodeInput{Code: "X", Labels: labels[:10]}))(t)
}
