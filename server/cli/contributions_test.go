package cli_test

import (
	"testing"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/server/cli"
)

func TestServeStartsWhileASyncLacksTheListThatItLinksTo(t *testing.T) {
	t.Parallel()
	city := contribution.ValueSet{
		Key: "city", Name: "Cities", Links: map[string]string{"country": "country"},
		Codes: []refdata.CodeInput{{Code: "JKT", Labels: []refdata.Label{{Locale: "en", Label: "Jakarta"}}}},
	}
	sh := outside(t, cli.App{Contributions: []contribution.Module{{Name: "places", ValueSets: []contribution.ValueSet{city}}}})
	contains(t, sh.fails("contributions", "sync", "--dry-run").stderr, `"country", which does not exist`)
	sh.serve()
}
