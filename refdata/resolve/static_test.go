package resolve_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

func english(label string) []reftype.Label { return []reftype.Label{{Locale: "en", Label: label}} }

func currencies(policy reftype.Policy) []resolve.Declaration {
	return []resolve.Declaration{{
		Module:        "billing",
		ValueSetInput: reftype.ValueSetInput{Key: "currency", Name: "Currencies", OverridePolicy: policy},
		Codes: []reftype.CodeInput{
			{Code: "EUR", Labels: []reftype.Label{{Locale: "en", Label: "Euro", Description: "Of the euro area"}}},
			{Code: "HRK", Labels: english("Kuna")},
			{Code: "USD", Labels: english("US dollar")},
		},
	}}
}

func ExampleStatic() {
	port, err := resolve.Static{
		Sets: currencies(reftype.PolicyExtendAndOverride),
		Deprecated: []resolve.StaticDeprecation{
			{ValueSet: "currency", Code: "HRK", Successor: "EUR", Since: reftype.At(time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC))},
		},
		Tenants: map[string]resolve.StaticTenant{"acme": {
			Codes: []reftype.TenantCodeInput{
				{ValueSet: "currency", Code: "EUR", Labels: english("Our money")},
				{ValueSet: "currency", Code: "PTS", Labels: english("Points")},
			},
			Selections: map[string][]string{"currency": {"EUR", "HRK"}},
		}},
	}.Resolver()
	if err != nil {
		fmt.Println(err)
		return
	}
	ctx := context.Background()
	for _, tenant := range []string{"acme", "globex"} {
		list, _ := port.Snapshot(ctx, tenant, "currency", reftype.Options{})
		for _, code := range list.Codes {
			fmt.Printf("%s: %s %s %q\n", tenant, code.Code, code.Label, code.Description)
		}
	}
	verdict, _ := port.Validate(ctx, "acme", reftype.Check{ValueSet: "currency", Code: "HRK"})
	fmt.Println(verdict.Reason, verdict.Successor)
	then, _ := reftype.ParseDate("2022-12-31")
	kuna, _ := port.ResolveCode(ctx, "acme", "currency", "HRK", reftype.Options{AsOf: then})
	fmt.Println(kuna.Label)
	// Output:
	// acme: EUR Our money "Of the euro area"
	// acme: PTS Points ""
	// globex: EUR Euro "Of the euro area"
	// globex: USD US dollar ""
	// deprecated EUR
	// Kuna
}

func TestAStaticTenantsAnswerCanBeAskedAgain(t *testing.T) {
	own := resolve.StaticTenant{Codes: []reftype.TenantCodeInput{{ValueSet: "currency", Code: "EUR", Labels: english("Ours")}}}
	port, err := resolve.Static{Sets: currencies(reftype.PolicyOverride), Tenants: map[string]resolve.StaticTenant{"acme": own}}.Resolver()
	if err != nil {
		t.Fatal(err)
	}
	first, err := port.ResolveCode(t.Context(), "acme", "currency", "EUR", reftype.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, opts := range []reftype.Options{{Revision: first.Revision}, {KnownAt: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}} {
		again, err := port.ResolveCode(t.Context(), "acme", "currency", "EUR", opts)
		if err != nil || again.Label != "Ours" {
			t.Errorf("with %+v: got %q and %v, want the override", opts, again.Label, err)
		}
	}
}

func TestStaticRefusesWhatAServiceWould(t *testing.T) {
	withCodes := func(codes ...reftype.TenantCodeInput) resolve.Static {
		return resolve.Static{Tenants: map[string]resolve.StaticTenant{"acme": {Codes: codes}}}
	}
	deprecating := func(all ...resolve.StaticDeprecation) resolve.Static { return resolve.Static{Deprecated: all} }
	extension := reftype.TenantCodeInput{ValueSet: "currency", Code: "PTS", Labels: english("Points")}
	orphan := extension
	orphan.Parent = "NONE"
	for name, each := range map[string]struct {
		static resolve.Static
		want   reftype.ErrorCode
	}{
		"an override against the policy": {withCodes(reftype.TenantCodeInput{ValueSet: "currency", Code: "EUR"}), reftype.ErrPolicyForbids},
		"an unknown set":                 {withCodes(reftype.TenantCodeInput{ValueSet: "unit", Code: "KG"}), reftype.ErrNotFound},
		"a repeated extension":           {withCodes(extension, extension), reftype.ErrDuplicateCode},
		"an unknown parent":              {withCodes(orphan), reftype.ErrInvalid},
		"an unknown deprecated code":     {deprecating(resolve.StaticDeprecation{ValueSet: "currency", Code: "DEM"}), reftype.ErrNotFound},
		"a cycle of successors": {deprecating(
			resolve.StaticDeprecation{ValueSet: "currency", Code: "HRK", Successor: "EUR"},
			resolve.StaticDeprecation{ValueSet: "currency", Code: "EUR", Successor: "HRK"},
		), reftype.ErrInvalid},
	} {
		each.static.Sets = currencies(reftype.PolicyExtend)
		if _, err := each.static.Resolver(); !errors.Is(err, each.want) {
			t.Errorf("%s: got %v, want %s", name, err, each.want)
		}
	}
}
