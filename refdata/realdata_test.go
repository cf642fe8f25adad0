//go:build realdata

package refdata_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func (f fixture) dryRunFile(data []byte, mapping listfile.Mapping) refdata.DryRun {
	file := listfile.File{Data: bytes.NewReader(data), Size: int64(len(data))}
	return must(listfile.DryRun(f.t.Context(), f.Service, steward, set, file, listfile.Options{Mapping: mapping}))(f.t)
}

func TestVillagesFromReleaseToRelease(t *testing.T) {
	f := newFixture(t)
	mapping := listfile.Mapping{Code: "code", Label: map[string]string{"en": "name"}}
	older := must(os.ReadFile(realdata.Path(t, "idn-villages-v3.1.2.csv")))(t)
	newer := must(os.ReadFile(realdata.Path(t, "idn-villages-v4.0.1.csv")))(t)
	const village = "11.02.03.2002"

	must(f.commit(f.dryRunFile(older, mapping)))(t)
	first := must(f.ResolveCode(t.Context(), "acme", set, village, refdata.Options{}))(t)
	half := newer[:bytes.LastIndexByte(newer[:len(newer)/2], '\n')]
	refused(t, errOf(f.commit(f.dryRunFile(half, mapping))), refdata.ErrMassDeprecation)

	second := must(f.commit(f.dryRunFile(newer, mapping)))(t)
	equal(t, second.DiffSummary.Counts, refdata.DiffCounts{Created: 116, Updated: 293, Deprecated: 117})
	equal(t, f.dryRunFile(newer, mapping).Diff.Counts, refdata.DiffCounts{})
	same(t, []string{f.label("acme", village), f.label("acme", village, refdata.Options{Revision: first.Revision})}, "Kuta Buluh", "Kisam")

	var labels []string
	seen := map[string]bool{}
	for q := (refdata.SearchQuery{Text: "sidomulyo"}); ; {
		page := must(f.Search(t.Context(), "acme", set, q))(t)
		equal(t, len(page.Items) == 20, page.NextCursor != "")
		for _, found := range page.Items {
			labels, seen[found.Code] = append(labels, found.Label), true
		}
		if q.Cursor = page.NextCursor; q.Cursor == "" {
			break
		}
	}
	equal(t, fmt.Sprint(len(labels), len(seen)), "117 117") // 17 are spelled Sido Mulyo
	equal(t, strings.Join(labels[:98], ""), strings.Repeat("Sidomulyo", 98))

	must(f.rollback(second))(t)
	equal(t, f.label("acme", village), "Kisam")
}

func TestCountriesAreFoundAndSortedAsPeopleSpellThem(t *testing.T) {
	f := newFixture(t)
	must(f.commit(f.dryRunFile(must(os.ReadFile(realdata.Path(t, "country-codes.csv")))(t), listfile.Mapping{
		Code: "ISO3166-1-Alpha-2", Label: map[string]string{"en": "official_name_en", "fr": "official_name_fr"},
	})))(t)
	find := func(text, locale string) string {
		return must(f.Search(t.Context(), "", set, refdata.SearchQuery{Text: text, Options: refdata.Options{Locale: locale}}))(t).Items[0].Code
	}
	equal(t, find("turkiye", "")+find("cote d'ivoire", "fr"), "TRCI")
	equal(t, f.listed("", refdata.ListQuery{Sort: refdata.SortByLabel, Paging: refdata.Paging{Limit: 3}}), "AF AX AL")
}

func TestVillagesChangeOnTheDayThatTheirReleaseTakesEffect(t *testing.T) {
	f := newFixture(t)
	mapping := listfile.Mapping{Code: "code", Label: map[string]string{"en": "name"}}
	must(f.commit(f.dryRunFile(must(os.ReadFile(realdata.Path(t, "idn-villages-v3.1.2.csv")))(t), mapping)))(t)
	mapping.Effective = date("2025-04-25")
	second := must(f.commit(f.dryRunFile(must(os.ReadFile(realdata.Path(t, "idn-villages-v4.0.1.csv")))(t), mapping)))(t)
	equal(t, second.DiffSummary.Counts, refdata.DiffCounts{Created: 116, Updated: 293, Deprecated: 117})

	const village = "11.02.03.2002"
	inForce := func(day string) int { return len(must(f.Snapshot(t.Context(), "", set, on(day)))(t).Codes) }
	equal(t, f.label("", village, on("2025-04-24")), "Kisam")
	equal(t, f.label("", village, on("2025-04-25")), "Kuta Buluh")
	equal(t, inForce("2025-04-24"), 83_763)
	equal(t, inForce("2025-04-25"), 83_762)
}
