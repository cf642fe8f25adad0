//go:build realdata

package listfile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

func published(t *testing.T, name string) string {
	t.Helper()
	return contentOf(t, realdata.Path(t, name))
}

// count is the number of baseline codes that match.
func (s valueSet) count(match func(refdata.Code) bool) (n int) {
	s.t.Helper()
	_, codes, err := s.ExportCodes(s.t.Context(), "", s.key)
	check(s.t, err)
	for code := range codes {
		if match(code) {
			n++
		}
	}
	return n
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestCountries(t *testing.T) {
	set, file := newValueSet(t, refdata.ValueSetInput{}), published(t, "country-codes.csv")
	mapping := listfile.Mapping{
		Code: "ISO3166-1-Alpha-2", Meta: pairs{"continent": "Continent", "numeric": "ISO3166-1-numeric", "fifa": "FIFA"},
		Label: pairs{"en": "official_name_en", "fr": "official_name_fr", "es": "official_name_es", "ru": "official_name_ru", "ar": "official_name_ar", "zh": "official_name_cn"},
	}
	set.load(file, mapping, refdata.DiffCounts{Created: 249})
	set.load("\ufeff"+file, mapping, refdata.DiffCounts{})
	set.checkRoundTrip()
	set.load(set.export(listfile.CSV), listfile.Mapping{}, refdata.DiffCounts{})

	set.checkLabels("en", pairs{"NA": "Namibia", "CI": "Ivory Coast"})
	set.checkLabels("fr-CA", pairs{"NA": "Namibie", "ID": "Indonésie", "CI": "Côte d’Ivoire"})
	set.checkLabels("zh", pairs{"ID": "印度尼西亚"})
	expect(t, "with six labels", set.count(func(c refdata.Code) bool { return len(c.Labels) == 6 }), 249)
	expect(t, "in North America", set.count(func(c refdata.Code) bool { return strings.Contains(string(c.Metadata), `"continent":"NA"`) }), 41)

	mapping.Code = "Alpha-9"
	if _, err := set.dryRun(file, mapping); !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), `the columns found are "FIFA", "Dial"`) {
		t.Errorf("a missing column: got %v", err)
	}
}

func TestCurrencies(t *testing.T) {
	set, first := newValueSet(t, refdata.ValueSetInput{}), published(t, "currency-codes-2025-03.csv")
	mapping := listfile.Mapping{Code: "AlphabeticCode", Label: pairs{"en": "Currency"}, ValidTo: "WithdrawalDate", Meta: pairs{"numeric": "NumericCode"}}
	if _, err := set.dryRun(first, mapping); err == nil || !strings.Contains(err.Error(), `"EUR" is also in row`) {
		t.Errorf("without merging: got %.300v", err)
	}
	current := func(c refdata.Code) bool { return c.ValidTo.IsZero() }

	mapping.Duplicates = refdata.DuplicatesMerge
	run := set.load(first, mapping, refdata.DiffCounts{Created: 305})
	expect(t, "skipped", len(run.Import.File.Skipped), 3)
	expect(t, "current", set.count(current), 178)
	set.checkLabels("en", pairs{"IDR": "Rupiah", "BGN": "Bulgarian Lev", "ALL": "Lek"})

	run = set.load(published(t, "currency-codes-2026-02.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 2, Updated: 2})
	expect(t, "added and ended", fmt.Sprint(run.Diff.ToCreate, run.Diff.ToUpdate), "[XAD XCG] [ANG BGN]")
	expect(t, "current", set.count(current), 178)
	expect(t, "ALL", set.resolve("ALL", refdata.Options{}).Metadata, `{"numeric":"008"}`)
	set.checkLabels("en", pairs{"XCG": "Caribbean Guilder", "EUR": "Euro", "IDR": "Rupiah"})

	expect(t, "BGN before", set.resolve("BGN", refdata.Options{AsOf: refdata.Day(2025, 12, 15)}).Reason, "")
	after := set.resolve("BGN", refdata.Options{AsOf: refdata.Day(2026, 2, 15), IncludeDeprecated: true})
	expect(t, "BGN after", fmt.Sprint(after.Reason, " ", after.Label), "expired Bulgarian Lev")
	expect(t, "the end of 1989 to 1990", set.resolve("BGJ", refdata.Options{IncludeDeprecated: true}).ValidTo.Format(time.DateOnly), "1991-01-01")
	set.checkRoundTrip()
}

func TestHarmonizedSystem(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	set.load(published(t, "harmonized-system-2022.csv"), listfile.Mapping{Code: "hscode", Label: pairs{"en": "description"}, Parent: "parent"}, refdata.DiffCounts{Created: 6940})
	set.checkLabels("en", pairs{"01": "Animals; live", "010121": "Horses; live, pure-bred breeding animals"})
	expect(t, "with a leading zero", set.count(func(c refdata.Code) bool { return c.Code[0] == '0' }), 666)
	expect(t, "roots", set.count(func(c refdata.Code) bool { return c.Parent == "" }), 1)
	expect(t, "children of 01", set.count(func(c refdata.Code) bool { return c.Parent == "01" }), 6)
	expect(t, "under 01", set.count(func(c refdata.Code) bool {
		under, err := set.IsUnder(t.Context(), "", set.key, c.Code, "01", refdata.Options{})
		check(t, err)
		return under && c.Code != "01"
	}), 40)
	set.checkRoundTrip()
}

func TestVillages(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{DefaultLocale: "id"})
	set.load(published(t, "idn-villages-v3.1.2.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 83_763})
	set.checkLabels("id", pairs{"11.01.01.2001": "Keude Bakongan", "11.02.03.2002": "Kisam", "36.02.16.2018": "Cikaratuan"})
	run := set.load(published(t, "idn-villages-v4.0.1.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 116, Updated: 293, Deprecated: 117})
	expect(t, "unchanged", run.Diff.Unchanged, 83_353)
	set.checkLabels("id", pairs{"11.02.03.2002": "Kuta Buluh", "36.02.28.2009": "Cikaratuan", "31.71.01.1001": "Gambir", "35.13.15.2017": `Soka"an`})
	set.checkRoundTrip()
}

func TestEFormsCountries(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	set.load(published(t, "eforms-country.gc"), listfile.Mapping{}, refdata.DiffCounts{Created: 246})
	expect(t, "with 24 labels", set.count(func(c refdata.Code) bool { return len(c.Labels) == 24 }), 246)
	set.checkLabels("en", pairs{"DEU": "Germany"})
	set.checkLabels("de", pairs{"DEU": "Deutschland", "AUT": "Österreich"})
	set.checkLabels("el", pairs{"DEU": "Γερμανία"})
	set.checkLabels("fr", pairs{"IDN": "Indonésie"})
	set.checkRoundTrip()
}

func TestNAICS(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	set.load(published(t, "naics-2022.xlsx"), listfile.Mapping{Code: "2022 NAICS US Code", Label: pairs{"en": "2022 naics us title"}, ParentByPrefix: true}, refdata.DiffCounts{Created: 2125})
	set.checkLevels(20, 96, 308, 689, 1012)
	set.checkAncestors("311", "31-33")
	set.checkLabels("en", pairs{"11": "Agriculture, Forestry, Fishing and Hunting", "31-33": "Manufacturing", "541511": "Custom Computer Programming Services"})
	expect(t, "of six digits", set.count(func(c refdata.Code) bool { return len(c.Code) == 6 }), 1012)
	set.checkRoundTrip()
}

func TestActCodes(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	run := set.load(published(t, "fhir-CodeSystem-v3-ActCode.json"), listfile.Mapping{}, refdata.DiffCounts{Created: 1116})
	set.checkLabels("en", pairs{"AMB": "ambulatory", "ACUTE": "inpatient acute"})
	expect(t, "parent of AMB", set.resolve("AMB", refdata.Options{}).Parent, "_ActEncounterCode")
	expect(t, "parent of ACUTE", set.resolve("ACUTE", refdata.Options{}).Parent, "IMP")
	expect(t, "HGHT", set.resolve("HGHT", refdata.Options{IncludeDeprecated: true}).Label, "HGHT")
	expect(t, "at the top", set.count(func(c refdata.Code) bool { return c.Parent == "" }), 54)
	expect(t, "retired", set.count(func(c refdata.Code) bool { return !c.DeprecatedAt.IsZero() }), 27)
	expect(t, "not selectable", set.count(func(c refdata.Code) bool { return c.Heading }), 117)
	expect(t, "the note", strings.Contains(fmt.Sprint(run.Import.File.Notes), `"HGHT", "WGHT", "COPAY", "DEDUCT", "DOSEIND", "PRA"`), true)
	set.checkRoundTrip()
}

// The counts come from the files, since they differ between releases of iso-codes.
func TestDebianISOCodes(t *testing.T) {
	installed := func(standard string) string { return contentOf(t, "/usr/share/iso-codes/json/iso_"+standard+".json") }
	all := func(file string) refdata.DiffCounts {
		return refdata.DiffCounts{Created: strings.Count(file, `"name":`)}
	}

	languages, file := newValueSet(t, refdata.ValueSetInput{}), installed("639-3")
	languages.load(file, listfile.Mapping{Code: "alpha_3"}, all(file))
	languages.checkLabels("en", pairs{"ind": "Indonesian", "nan": "Min Nan Chinese"})

	file = installed("3166-2")
	languages.sibling("subdivision", refdata.ValueSetInput{}).load(file, listfile.Mapping{}, all(file))

	// The file has no start dates, so the two countries called CS overlap until they are given some.
	former, file := languages.sibling("former", refdata.ValueSetInput{}), installed("3166-3")
	mapping := listfile.Mapping{Code: "alpha_2", ValidTo: "withdrawal_date"}
	if _, err := former.dryRun(file, mapping); err == nil || !strings.Contains(err.Error(), `"CS" is also in row`) {
		t.Errorf("without start dates: got %v", err)
	}
	former.load(strings.Replace(file, `"alpha_3": "SCG",`, `"valid_from": "2003-07-23",`, 1), mapping, all(file))
	expect(t, "CS in 1990", former.resolve("CS", refdata.Options{AsOf: refdata.Day(1990, 1, 1)}).Label, "Czechoslovakia, Czechoslovak Socialist Republic")
	expect(t, "CS in 2005", former.resolve("CS", refdata.Options{AsOf: refdata.Day(2005, 1, 1)}).Label, "Serbia and Montenegro")
	languages.sibling("by_four_letters", refdata.ValueSetInput{}).load(file, listfile.Mapping{Code: "alpha_4", ValidTo: "withdrawal_date"}, all(file))
}

// loadAsOffered commits a file with the mapping that its refusal offers.
func (s valueSet) loadAsOffered(file string, mapping listfile.Mapping, created int) refdata.DryRun {
	s.t.Helper()
	_, err := s.dryRun(file, mapping)
	return s.load(file, mapping.With(offeredFix(s.t, err)), refdata.DiffCounts{Created: created})
}

// checkAncestors follows a code's parents to the top.
func (s valueSet) checkAncestors(code string, want ...string) {
	s.t.Helper()
	var got []string
	for parent := s.resolve(code, refdata.Options{}).Parent; parent != ""; parent = s.resolve(parent, refdata.Options{}).Parent {
		got = append(got, parent)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("%s is under %q, want %q", code, got, want)
	}
}

// checkLevels counts the codes at each depth of the tree.
func (s valueSet) checkLevels(want ...int) {
	s.t.Helper()
	parents := map[string]string{}
	s.count(func(c refdata.Code) bool {
		parents[c.Code] = c.Parent
		return true
	})
	got := make([]int, len(want)+1)
	for _, parent := range parents {
		depth := 0
		for ; parent != "" && depth < len(want); parent = parents[parent] {
			depth++
		}
		got[depth]++
	}
	if !slices.Equal(got, append(want, 0)) {
		s.t.Errorf("the levels have %v codes, want %v", got, want)
	}
}

func TestISO4217AsItsPublisherIssuesIt(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	file := published(t, "iso4217-list-one.xml")
	run := set.loadAsOffered(file, listfile.Mapping{Meta: pairs{"number": "CcyNbr", "minor": "CcyMnrUnts"}}, 179)
	expect(t, "records", run.Import.File.Account.Rows, 280)
	expect(t, "without a code", len(run.Import.File.Skipped), 3)
	checkAccountAddsUp(t, run.Import.File.Account)
	set.checkLabels("en", pairs{"ALL": "Lek"})
	expect(t, "ALL", set.resolve("ALL", refdata.Options{}).Metadata, `{"minor":"2","number":"008"}`)
	expect(t, "without minor units", set.count(withMetadata(`"minor":"0"`)), 17)
	expect(t, "where they do not apply", set.count(withMetadata(`"minor":"N.A."`)), 13)
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})

	typed := set.sibling("typed", refdata.ValueSetInput{ValidationSchema: `{"properties":{"minor":{"type":"integer"}}}`})
	typed.loadAsOffered(file, listfile.Mapping{Meta: pairs{"minor": "CcyMnrUnts"}}, 179)
	expect(t, "typed", typed.count(withMetadata(`"minor":0`)), 17)
}

func withMetadata(part string) func(refdata.Code) bool {
	return func(c refdata.Code) bool { return strings.Contains(string(c.Metadata), part) }
}

func TestSubdivisionsWithAKeyOfTwoColumns(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	file := published(t, "unlocode-subdivisions.csv")
	run := set.loadAsOffered(file, mapped("SUCode", "SUName"), 4672)
	expect(t, "rows", run.Import.File.Account.Rows, 1+4678)
	expect(t, "the note", strings.Contains(fmt.Sprint(run.Import.File.Notes), "Merging drops these labels"), true)
	set.checkLabels("en", pairs{"AD-02": "Canillo", "NA-KH": "Khomas"})
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})
	set.sibling("unaided", refdata.ValueSetInput{}).loadAsOffered(file, listfile.Mapping{}, 4672)
}

func TestProvincesWithoutAHeader(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{DefaultLocale: "id"})
	file := published(t, "bps-provinces.csv")
	set.loadAsOffered(file, listfile.Mapping{Code: "11", Label: pairs{"id": "ACEH"}}, 34)
	set.checkLabels("id", pairs{"11": "ACEH"})
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})
	set.sibling("unaided", refdata.ValueSetInput{}).loadAsOffered(file, listfile.Mapping{}, 34)
}

func TestNestedDivisionsOfChina(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{DefaultLocale: "zh"})
	file := published(t, "china-divisions.json")
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{Created: 3429})
	set.checkLevels(31, 342, 3056)
	set.checkLabels("zh", pairs{"110101": "东城区"})
	set.checkAncestors("110101", "1101", "11")
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})
	set.checkRoundTrip()
}

func TestNACEWithAColumnForEachLevel(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	file := published(t, "nace-2.1.csv")
	set.loadAsOffered(file, listfile.Mapping{}, 1047)
	set.checkLevels(22, 87, 287, 651)
	set.checkLabels("en", pairs{"01.12": "Growing of rice"})
	set.checkAncestors("01.12", "01.1", "01", "A")
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})
}

func TestCOFOGByPrefix(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	file := published(t, "cofog.csv")
	set.load(file, listfile.Mapping{ParentByPrefix: true}, refdata.DiffCounts{Created: 188})
	set.checkLevels(10, 69, 109)
	set.checkAncestors("05.3.0", "05.3", "05")
	set.checkLabels("es", pairs{"01": "Servicios públicos generales"})
	set.load(file, listfile.Mapping{}, refdata.DiffCounts{})
}

func TestCurrenciesKeyedByCode(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	set.loadAsOffered(published(t, "money-currencies.json"), listfile.Mapping{}, 173)
	set.checkLabels("en", pairs{"AED": "United Arab Emirates Dirham"})
}

func TestIndonesianAreas(t *testing.T) {
	indonesian := refdata.ValueSetInput{DefaultLocale: "id"}
	provinces := newValueSet(t, indonesian)
	provinces.load(published(t, "idn-provinces-v4.0.1.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 38})
	regencies := provinces.sibling("regency", indonesian)
	regencies.load(published(t, "idn-regencies-v4.0.1.csv"), listfile.Mapping{Link: pairs{provinces.key: "province_code"}}, refdata.DiffCounts{Created: 514})
	districts := provinces.sibling("district", indonesian)
	districts.load(published(t, "idn-districts-v4.0.1.csv"), listfile.Mapping{Link: pairs{"regency": "regency_code"}}, refdata.DiffCounts{Created: 7285})
	districts.checkLabels("id", pairs{"31.71.01": "Gambir"})
	expect(t, "Gambir", districts.resolve("31.71.01", refdata.Options{}).Metadata, `{"regency":"31.71"}`)
	expect(t, "its regency", regencies.resolve("31.71", refdata.Options{}).Metadata, `{"things":"31"}`)
}

func TestISIC(t *testing.T) {
	isic4 := newValueSet(t, refdata.ValueSetInput{})
	isic4.load(published(t, "isic4.txt"), listfile.Mapping{}, refdata.DiffCounts{Created: 766})
	isic4.sibling("isic31", refdata.ValueSetInput{}).load(published(t, "isic31.txt"), listfile.Mapping{}, refdata.DiffCounts{Created: 538})
	crosswalk := listfile.Mapping{Code: "ISIC4code", Link: pairs{"isic31": "ISIC31code"}, Partial: true}
	run := isic4.load(published(t, "isic4-to-isic31.txt"), crosswalk, refdata.DiffCounts{Updated: 419})
	expect(t, "pairs", run.Import.File.Account.Rows, 1+737)
	expect(t, "0113", isic4.resolve("0113", refdata.Options{}).Metadata, `{"isic31":["0111","0112"]}`)
	expect(t, "that map to 0111", isic4.count(withMetadata(`"0111"`)), 11)
	isic4.load(published(t, "isic4.txt"), listfile.Mapping{}, refdata.DiffCounts{})
}

// The made-up files have the faults that publishers' files have shown.
func TestSmallFiles(t *testing.T) {
	small := func(name string) string { return published(t, "small/"+name) }
	runCases(t, []readCase{
		{name: "date codes", file: small("date-codes.xlsx"), problem: "row 3: code: the code is the date"},
		{name: "exponent", file: small("exponent.xlsx"), want: "1101012001 en=First"},
		{name: "formula", file: small("formula-without-result.xlsx"), problem: "row 4: parent: the cell's formula has no saved result"},
		{name: "second header", file: small("second-header.xlsx"), want: "A en=Alpha; B en=Beta"},
		{name: "two header rows", file: small("two-header-rows.xlsx"), want: "A en=Apple; B en=Pear", account: "2 codes; header [1]; skipped [2]; columns [#3]"},
		{name: "unnamed column", file: small("unnamed-column.xlsx"), fixed: true, want: "A en=Alpha; B en=Beta"},
		{name: "short names", file: small("shortname.gc"), want: "A en=Alpha beta"},
		{name: "twins", file: small("twins.csv"), problem: "in row 4"},
		{
			name: "dates shown short", file: small("dates-shown-short.xlsx"), mapping: listfile.Mapping{Where: []string{"code=monthfmt"}},
			want: "monthfmt en=15 Jul 2026 as mmm-yy from=2026-07-15 to=2026-07-15",
		},
	})

	set := newValueSet(t, refdata.ValueSetInput{})
	set.load(small("fhir-properties.json"), listfile.Mapping{}, refdata.DiffCounts{Created: 9})
	set.checkLabels("de", pairs{"syn": "Herzinfarkt", "ext": "Erw"})
	set.checkAncestors("kid", "grp")
	expect(t, "a second parent", strings.Contains(string(set.resolve("two", refdata.Options{}).Metadata), `"otherParents":["a"]`), true)
	for code, reason := range (pairs{"grp": "not_selectable", "retired5": "expired", "future": "", "depact": ""}) {
		verdicts, err := set.ValidateAll(t.Context(), "", []refdata.Check{{ValueSet: set.key, Code: code}})
		check(t, err)
		expect(t, code, string(verdicts[0].Reason), reason)
	}
}
