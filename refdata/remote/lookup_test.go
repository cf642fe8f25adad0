package remote_test

import (
	"slices"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestLookupsAndLinksGiveTheServersAnswers(t *testing.T) {
	n := newWorld(t)
	ctx := t.Context()
	check(t, errOf(n.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: "supplier", Name: "S", Links: map[string]string{"unit": set}})))
	check(t, errOf(n.CreateCode(ctx, steward, "supplier", refdata.CodeInput{Code: "KGM", Labels: en("Kgm"), Metadata: `{"unit":"KG"}`})))
	answers := func(r *refdata.Resolver) []refdata.ResolvedCode {
		found, err := r.Lookup(ctx, "acme", "supplier", "unit", "KG", refdata.Options{})
		check(t, err)
		page, err := r.List(ctx, "acme", "supplier", refdata.ListQuery{Where: refdata.Where{"unit": "KG"}})
		check(t, err)
		translation, err := r.Translate(ctx, "acme", "supplier", refdata.TranslateQuery{Link: "unit", Code: "KGM"})
		check(t, err)
		return slices.Concat([]refdata.ResolvedCode{found}, page.Items, translation.Codes)
	}
	got := answers(open(t, n.config("acme")).Resolver)
	if want := answers(n.Resolver); len(got) != 3 || got[2].Label != "Kilo" || !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
