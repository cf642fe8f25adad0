package refdata_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestLookupFindsTheCodeAsTheTenantSeesIt(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	old := with("CS", `{"n":200,"twice":"x"}`)
	old.ValidTo = dated("", "", "", "1992").ValidTo
	f.load(with("ID", `{"alpha3":"IDN","n":360,"a.b":true,"twice":"x"}`), with("MY", `{"alpha3":["MYS","MAL"],"twice":"x"}`), old)
	before := must(f.Revision(ctx, "acme", set, refdata.Options{}))(t)
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: f.get("ID").ID, Code: "ID", Metadata: `{"alpha3":"INA"}`}))(t)
	must(f.SelectCodes(ctx, globex, set, []string{"MY"}))(t)

	for _, c := range []struct {
		tenant, attribute, value string
		opts                     refdata.Options
		want                     string
	}{
		{attribute: "alpha3", value: "IDN", want: "ID"},
		{attribute: "alpha3", value: "MAL", want: "MY"},
		{attribute: "n", value: "360", want: "ID"},
		{attribute: "a.b", value: "true", want: "ID"},
		{attribute: "alpha3", value: "idn"},
		{attribute: "alpha3", value: ""},
		{attribute: "nothing", value: "IDN"},
		{attribute: "n", value: "200"},
		{attribute: "n", value: "200", opts: on("1990"), want: "CS"},
		{attribute: "n", value: "200", opts: refdata.Options{IncludeDeprecated: true}, want: "CS"},
		{tenant: "acme", attribute: "alpha3", value: "IDN"},
		{tenant: "acme", attribute: "alpha3", value: "INA", want: "ID"},
		{tenant: "acme", attribute: "n", value: "360", want: "ID"},
		{tenant: "acme", attribute: "alpha3", value: "IDN", opts: refdata.Options{Revision: before}, want: "ID"},
		{tenant: "globex", attribute: "alpha3", value: "INA"},
		{tenant: "globex", attribute: "alpha3", value: "IDN", want: "ID"},
		{tenant: "globex", attribute: "twice", value: "x", want: "MY"},
	} {
		got, err := f.Lookup(ctx, c.tenant, set, c.attribute, c.value, c.opts)
		if c.want == "" {
			refused(t, err, refdata.ErrNotFound, c.attribute)
		} else if err != nil || got.Code != c.want {
			t.Errorf("%+v: got %q, %v", c, got.Code, err)
		}
	}
	refused(t, errOf(f.Lookup(ctx, "", set, "twice", "x", refdata.Options{IncludeDeprecated: true})), refdata.ErrAmbiguous, "2 codes", "ID, MY")
	refused(t, errOf(f.Lookup(ctx, "", set, "", "x", refdata.Options{})), refdata.ErrInvalid, "by")
}

// The set is large enough for both a rare and a common value, and has edits, overrides and a selection.
func TestWhereGivesWhatAScanOfTheListGives(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	random := rand.New(rand.NewPCG(1, 2))
	attributes := func() refdata.JSON {
		tags := []string{`null`, `[]`, `"a"`, `["a","b"]`, `["b","b"]`}[random.IntN(5)]
		return refdata.JSON(fmt.Sprintf(`{"common":"%d","rare":"%d","tags":%s}`, random.IntN(2), random.IntN(30), tags))
	}
	var entries []refdata.Entry
	var selected []string
	for i := range 1400 {
		e := with(fmt.Sprintf("%04d", i), attributes())
		e.Labels = entry("", fmt.Sprint("name ", random.IntN(500))).Labels
		if i%50 == 49 {
			e.ValidTo = dated("", "", "", "2001").ValidTo
		}
		entries = append(entries, e)
		if i%3 == 0 {
			selected = append(selected, e.Code)
		}
	}
	f.load(entries...)
	for i := range 12 {
		must(f.UpdateCode(ctx, steward, ref(entries[i*7].Code), setMetadata(attributes())))(t)
		base := f.get(entries[i*5].Code)
		must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: set, BaseCodeID: base.ID, Code: base.Code, Metadata: `{"rare":"3"}`}))(t)
		must(f.CreateTenantCode(ctx, globex, refdata.TenantCodeInput{ValueSet: set, Code: fmt.Sprint("X", i), Labels: en("name"), Metadata: attributes()}))(t)
	}
	must(f.SelectCodes(ctx, globex, set, selected))(t)

	meets := func(code refdata.ResolvedCode, where refdata.Where) bool {
		var metadata map[string]any
		equal(t, code.Metadata.Decode(&metadata), nil)
		for attribute, value := range where {
			values, isArray := metadata[attribute].([]any)
			if !isArray && metadata[attribute] != nil {
				values = []any{metadata[attribute]}
			}
			if !slices.Contains(values, any(value)) && (value != "" || len(values) > 0) {
				return false
			}
		}
		return true
	}
	for _, tenant := range []string{"", "acme", "globex"} {
		for way, all := range map[string]func(refdata.Where) []refdata.ResolvedCode{
			"by order": func(where refdata.Where) []refdata.ResolvedCode {
				return f.allListed(tenant, refdata.ListQuery{Where: where})
			},
			"by label": func(where refdata.Where) []refdata.ResolvedCode {
				return f.allListed(tenant, refdata.ListQuery{Where: where, Sort: refdata.SortByLabel, Roots: true})
			},
			"searched": func(where refdata.Where) (codes []refdata.ResolvedCode) {
				q := refdata.SearchQuery{Text: "name 1", Where: where, Paging: refdata.Paging{Limit: refdata.MaxPage}}
				for _, found := range must(f.Search(ctx, tenant, set, q))(t).Items {
					codes = append(codes, found.ResolvedCode)
				}
				return codes
			},
		} {
			unfiltered := all(nil)
			for _, where := range []refdata.Where{
				{"rare": "3"}, {"common": "1"}, {"tags": "b"}, {"tags": ""}, {"rare": ""}, {"nothing": ""}, {"nothing": "x"},
				{"rare": "3", "common": "0", "tags": "a"}, {"common": "0", "tags": ""},
			} {
				want := slices.DeleteFunc(slices.Clone(unfiltered), func(code refdata.ResolvedCode) bool { return !meets(code, where) })
				if got := all(where); !slices.Equal(got, want) {
					t.Errorf("%v %s for %q: got %d codes, want %d", where, way, tenant, len(got), len(want))
				}
			}
		}
	}
	long := refdata.Where{strings.Repeat("a", 256): "x"}
	refused(t, errOf(f.List(ctx, "", set, refdata.ListQuery{Where: long})), refdata.ErrInvalid, "where")
}

// allListed returns the codes of all pages.
func (f fixture) allListed(tenant string, q refdata.ListQuery) (codes []refdata.ResolvedCode) {
	q.Limit = 41
	for {
		page := must(f.List(f.t.Context(), tenant, set, q))(f.t)
		codes = append(codes, page.Items...)
		if page.NextCursor == "" {
			return codes
		}
		q.Cursor = page.NextCursor
	}
}

func TestResolveAllAnswersAsResolveCodeDoes(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	f.load(dated("S", "VAT 11%", "", "2024"), dated("S", "VAT 12%", "2025", ""), dated("old", "o", "", "2001"))
	must(f.CreateCode(ctx, steward, set, refdata.CodeInput{Code: "A", Labels: append(en("a"), refdata.Label{Locale: "fr", Label: "à"})}))(t)
	past := must(f.Revision(ctx, "acme", set, on("2024")))(t)
	f.override(acme, f.get("A"), "mine")

	cases := []struct {
		item   refdata.Item
		reason refdata.Reason
	}{
		{item: refdata.Item{ValueSet: set, Code: "S", Options: on("2024")}},
		{item: refdata.Item{ValueSet: set, Code: "S", Options: refdata.Options{Revision: past}}},
		{item: refdata.Item{ValueSet: set, Code: "S"}},
		{item: refdata.Item{ValueSet: set, Code: "A", Options: refdata.Options{Locale: "fr-CA"}}},
		{item: refdata.Item{ValueSet: set, Code: "A"}},
		{item: refdata.Item{ValueSet: set, Code: "old"}, reason: refdata.ReasonExpired},
		{item: refdata.Item{ValueSet: set, Code: "old", Options: refdata.Options{IncludeDeprecated: true}}, reason: refdata.ReasonExpired},
		{item: refdata.Item{ValueSet: set, Code: "nothing"}, reason: refdata.ReasonUnknownCode},
		{item: refdata.Item{ValueSet: "nothing", Code: "A"}, reason: refdata.ReasonUnknownSet},
	}
	var items []refdata.Item
	for _, c := range cases {
		items = append(items, c.item)
	}
	for i, got := range must(f.ResolveAll(ctx, "acme", items))(t) {
		want, err := f.ResolveCode(ctx, "acme", items[i].ValueSet, items[i].Code, items[i].Options)
		if got.Reason != cases[i].reason || (got.Code == nil) != (err != nil) || err == nil && *got.Code != want {
			t.Errorf("item %d: got %+v and %q, want %+v", i, got.Code, got.Reason, want)
		}
	}
	items[4].Locale = "not a locale"
	refused(t, errOf(f.ResolveAll(ctx, "acme", items)), refdata.ErrInvalid, "items[4].locale")
	refused(t, errOf(f.ResolveAll(ctx, "acme", make([]refdata.Item, refdata.MaxBatch+1))), refdata.ErrInvalid, "items", "10000")
}
