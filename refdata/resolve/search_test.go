package resolve_test

import (
	"fmt"
	"testing"

	"github.com/acuan/acuan/refdata/reftype"
)

func TestSearchFindsWordsInAnyOrderAndPastPunctuation(t *testing.T) {
	t.Parallel()
	r := static(t,
		named("A010", "Typhoid fever"), named("A011", "Paratyphoid fever A"), named("A90", "Dengue fever [classical dengue]"),
		named("31.71", "Kota Lama"), named("1.1", "Section"), named("11", "Division"),
		named("CI", "Côte d’Ivoire"), named("SD", "Saint Denis"), named("SE", "Saint-Étienne Nord"),
		named("KV", "Kranken\u00adversicherung"), named("VN", "Vie\u0323\u0302t Nam"), named("P1", "Per cent (%)"),
		named("CP", "C++"), named("CS", "C#"), named("TK", "東京都・港区"),
	)
	for text, want := range map[string][]string{
		"fever typhoid":       {"A010", "A011"},
		"fever, typhoid":      {"A010", "A011"},
		"typhoid - fever":     {"A010", "A011"},
		"fever,typhoid":       {"A010", "A011"},
		"fever a011":          {"A011"},
		"fever nothing":       nil,
		"dengue (classical)":  {"A90"},
		"A01.0":               {"A010"},
		"ａ０１．０":               {"A010"},
		"3171":                {"31.71"},
		"31 71":               {"31.71"},
		"kotalama":            {"31.71"},
		"ala":                 nil,
		"cote d ivoire":       {"CI"},
		"cote divoire":        {"CI"},
		"saint-denis":         {"SD"},
		"etienne saint":       {"SE"},
		"etienne-nord":        {"SE"},
		"krankenversicherung": {"KV"},
		"versi\u00adcherung":  {"KV"},
		"việt":                {"VN"},
		"%":                   {"P1"},
		"c++":                 {"CP"},
		"東京都港区":               {"TK"},
	} {
		sameCodes(t, text, search(t, r, reftype.SearchQuery{Text: text}), want)
	}
	for text, want := range map[string]string{"11": "11", "1.1": "1.1", "c#": "CS"} {
		found := search(t, r, reftype.SearchQuery{Text: text})
		sameCodes(t, "the first for "+text, found[:min(1, len(found))], []string{want})
	}
}

func TestSearchPagesThroughWordsThatAreAllCommon(t *testing.T) {
	t.Parallel()
	var codes []reftype.CodeInput
	var want []string
	for i := range 2400 {
		code := fmt.Sprintf("%04d", i)
		codes = append(codes, named(code, []string{"red", "blue"}[i%2]+" "+[]string{"box", "bag", "tin"}[i%3]))
		if i%6 == 0 {
			want = append(want, code)
		}
	}
	q := reftype.SearchQuery{Text: "box red", Paging: reftype.Paging{Limit: 37}}
	sameCodes(t, q.Text, search(t, static(t, codes...), q), want)
}
