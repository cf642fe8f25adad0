package cli_test

import (
	"testing"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/server/cli"
)

func TestLookupsAndTranslations(t *testing.T) {
	t.Parallel()
	code := func(code, label string, metadata refdata.JSON) refdata.CodeInput {
		return refdata.CodeInput{Code: code, Labels: []refdata.Label{{Locale: "en", Label: label}}, Metadata: metadata}
	}
	// The set that links is declared before its target.
	module := contribution.Module{Name: "places", ValueSets: []contribution.ValueSet{
		{Key: "country", Name: "Countries", Links: map[string]string{"currency": "currency"}, Codes: []refdata.CodeInput{
			code("ID", "Indonesia", `{"alpha3":"IDN","currency":"IDR"}`), code("AQ", "Antarctica", `{"alpha3":"ATA"}`),
		}},
		{Key: "currency", Name: "Currencies", Codes: []refdata.CodeInput{code("IDR", "Rupiah", "")}},
	}}
	sh := outside(t, cli.App{Contributions: []contribution.Module{module}})
	sh.ok("migrate")
	sh.ok("contributions", "sync")

	contains(t, sh.ok("resolve", "country", "IDN", "--by", "alpha3"), "Indonesia")
	contains(t, sh.ok("resolve", "country", "--where", "currency=IDR", "--where", "alpha3=IDN"), "Indonesia", "1 code at revision")
	contains(t, sh.ok("resolve", "country", "--where", "currency="), "Antarctica", "1 code at revision")
	contains(t, sh.ok("translate", "country", "currency", "ID"), "Rupiah")
	contains(t, sh.ok("translate", "country", "currency", "IDR", "--reverse"), "Indonesia")
	contains(t, sh.ok("translate", "country", "currency", "AQ"), "0 codes")
	contains(t, sh.fails("resolve", "country", "--by", "alpha3").stderr, "--by")
	contains(t, sh.fails("resolve", "country", "ID", "--where", "a=b").stderr, "--where")
	contains(t, sh.fails("resolve", "country", "--where", "a=b", "--where", "a=c").stderr, "more than once")
	contains(t, sh.fails("translate", "country", "alpha3", "ID").stderr, "it has currency")

	module.ValueSets[1].Codes = nil
	if err := contribution.Check(module); err == nil {
		t.Error("a declared link to a code that is not declared passes the check")
	}
}
