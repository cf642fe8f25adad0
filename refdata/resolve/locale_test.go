package resolve_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
)

// labelledIn is a code with a label in English and in each of the locales.
func labelledIn(locales string) reftype.CodeInput {
	code := named("A", "default")
	for _, locale := range strings.Fields(locales) {
		code.Labels = append(code.Labels, reftype.Label{Locale: locale, Label: "in " + locale})
	}
	return code
}

func TestLabelFallsBackToTheSameLanguageAndScript(t *testing.T) {
	for _, c := range []struct{ labels, asked, want string }{
		{"zh-TW zh-CN", "zh-Hant-TW", "zh-TW"},
		{"zh-TW zh-CN", "zh-Hant", "zh-TW"},
		{"zh-TW zh-CN", "zh-Hans-CN", "zh-CN"},
		{"zh-TW zh-CN", "zh-HK", "zh-TW"},
		{"zh-TW zh-CN", "zh-SG", "zh-CN"},
		{"zh-TW zh-CN", "zh", "zh-CN"},
		{"zh-TW zh", "zh-Hant", "zh-TW"},
		{"zh-TW zh", "zh-HK", "zh-TW"},
		{"zh-HK zh-Hant", "zh-Hant-HK", "zh-HK"},
		{"zh-Hant-HK zh-Hant", "zh-HK", "zh-Hant-HK"},
		{"zh-Hans", "zh", "zh-Hans"},
		{"zh", "zh-TW", "zh"},
		{"zh-CN", "zh-TW", "en"},
		{"zh", "cmn", "zh"},
		{"cmn", "zh", "cmn"},
		{"sr sr-Latn-RS", "sr-Latn", "sr-Latn-RS"},
		{"sr-Cyrl sr-Latn", "sr", "sr-Cyrl"},
		{"sr-Cyrl sr-Latn", "sr-ME", "sr-Latn"},
		{"nb nn", "no", "nb"},
		{"no", "nb-NO", "no"},
		{"nb", "nn", "nb"},
		{"pt-BR pt-PT", "pt", "pt-BR"},
		{"pt-BR pt-PT", "pt-AO", "pt-PT"},
		{"es-ES es-MX", "es-AR", "es-MX"},
		{"de-DE", "de-AT", "de-DE"},
		{"he", "iw", "he"},
		{"id", "id-ID", "id"},
		{"ru", "az", "en"},
		{"no", "da", "en"},
		{"fil", "fi", "en"},
	} {
		r := static(t, labelledIn(c.labels))
		opts := reftype.Options{Locale: c.asked}
		var got reftype.ResolvedCode
		var err error
		ctx := t.Context()
		allocations := testing.AllocsPerRun(20, func() { got, err = r.ResolveCode(ctx, "", set, "A", opts) })
		if err != nil || got.Locale != c.want || allocations > 0 {
			t.Errorf("%s among %s: got %s, %v and %v allocations; want %s", c.asked, c.labels, got.Locale, err, allocations, c.want)
		}
	}
}

func TestSearchLooksInTheLabelThatItShows(t *testing.T) {
	t.Parallel()
	code := named("TW", "Taiwan")
	code.Labels = append(code.Labels, reftype.Label{Locale: "zh-TW", Label: "臺灣"}, reftype.Label{Locale: "zh-CN", Label: "台湾"})
	r := static(t, code)
	for locale, text := range map[string]string{"fr": "taiwan", "zh-Hant": "臺灣", "zh-Hans": "台湾"} {
		q := reftype.SearchQuery{Text: text, Options: reftype.Options{Locale: locale}}
		sameCodes(t, locale, search(t, r, q), []string{"TW"})
	}
}
