package listfile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/refdatatest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var steward = refdata.Actor{Subject: "steward"}

// valueSet is one set in a database of its own.
type valueSet struct {
	*refdata.Service
	t   *testing.T
	key string
}

func newValueSet(t *testing.T, in refdata.ValueSetInput) valueSet {
	t.Helper()
	service := refdatatest.New(t)
	return valueSet{Service: service, t: t}.sibling("things", in)
}

func (s valueSet) sibling(key string, in refdata.ValueSetInput) valueSet {
	s.t.Helper()
	s.key, in.Key, in.Name = key, key, key
	_, err := s.CreateValueSet(s.t.Context(), steward, in)
	check(s.t, err)
	return s
}

func (s valueSet) dryRun(file string, mapping listfile.Mapping) (refdata.DryRun, error) {
	return listfile.DryRun(s.t.Context(), s.Service, steward, s.key, fileOf(file), listfile.Options{Mapping: mapping})
}

// load commits a file, which must make these changes.
func (s valueSet) load(file string, mapping listfile.Mapping, want refdata.DiffCounts) refdata.DryRun {
	s.t.Helper()
	run, err := s.dryRun(file, mapping)
	check(s.t, err)
	if run.Diff.Counts != want {
		s.t.Fatalf("the diff is %+v, want %+v; updated: %.20q", run.Diff.Counts, want, run.Diff.ToUpdate[:min(10, len(run.Diff.ToUpdate))])
	}
	_, err = s.CommitImport(s.t.Context(), steward, refdata.ImportRef{ValueSet: s.key, ID: run.Import.ID}, refdata.CommitInput{Checksum: run.Import.Checksum})
	check(s.t, err)
	return run
}

func (s valueSet) export(format listfile.Format) string {
	s.t.Helper()
	set, codes, err := s.ExportCodes(s.t.Context(), "", s.key)
	check(s.t, err)
	var file strings.Builder
	check(s.t, listfile.Write(&file, format, set, codes))
	return file.String()
}

// checkRoundTrip imports the set's own export in each format, with no mapping.
func (s valueSet) checkRoundTrip() {
	s.t.Helper()
	set, err := s.GetValueSet(s.t.Context(), s.key)
	check(s.t, err)
	for _, format := range exportFormats {
		run, err := s.dryRun(s.export(format), listfile.Mapping{})
		check(s.t, err)
		if run.Diff.Counts != (refdata.DiffCounts{}) || run.Diff.Unchanged != set.Size {
			s.t.Errorf("%s: the diff is %+v with %d of %d unchanged", format, run.Diff.Counts, run.Diff.Unchanged, set.Size)
		}
	}
}

func (s valueSet) resolve(code string, opts refdata.Options) refdata.ResolvedCode {
	s.t.Helper()
	resolved, err := s.ResolveCode(s.t.Context(), "", s.key, code, opts)
	check(s.t, err)
	return resolved
}

func (s valueSet) checkLabels(locale string, want pairs) {
	s.t.Helper()
	for code, label := range want {
		if got := s.resolve(code, refdata.Options{Locale: locale}).Label; got != label {
			s.t.Errorf("%s in %q is %q, want %q", code, locale, got, label)
		}
	}
}

func TestTheSamplesLoad(t *testing.T) {
	terms := newValueSet(t, refdata.ValueSetInput{})
	terms.load(sample(t, "payment-terms.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 8})
	terms.load(sample(t, "payment-terms-2.csv"), listfile.Mapping{}, refdata.DiffCounts{Created: 1, Updated: 1, Deprecated: 1})
	terms.checkLabels("id-ID", pairs{"NET45": "Tempo 45 hari"})
	terms.checkRoundTrip()

	for name, size := range map[string]int{"shifts.xlsx": 4, "packaging.gc": 4, "leave-types.json": 4, "visit-types.fhir.json": 6} {
		set := terms.sibling(name[:5], refdata.ValueSetInput{})
		set.load(sample(t, name), listfile.Mapping{}, refdata.DiffCounts{Created: size})
		set.load(sample(t, name), listfile.Mapping{}, refdata.DiffCounts{})
		set.checkRoundTrip()
	}
}

func TestTheNextReleaseNeedsNoMapping(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	centres := sample(t, "cost-centres.tsv")
	set.load(centres, listfile.Mapping{
		Code: "centre", Label: pairs{"en": "title"}, Parent: "reports to", ValidFrom: "opened", ValidTo: "closed", Meta: pairs{"ledger": "ledger"},
	}, refdata.DiffCounts{Created: 5})
	set.load(set.export(listfile.CSV), listfile.Mapping{}, refdata.DiffCounts{})
	set.load(strings.Replace(centres, "\t007", "\t", 1), listfile.Mapping{}, refdata.DiffCounts{Updated: 1})
	if cleared, kept := set.resolve("100", refdata.Options{}).Metadata, set.resolve("110", refdata.Options{}).Metadata; cleared != "{}" || kept != `{"ledger":"008"}` {
		t.Errorf("the metadata is %s and %s", cleared, kept)
	}
}

func TestFaultsNameTheirRowAndColumn(t *testing.T) {
	set := newValueSet(t, refdata.ValueSetInput{})
	_, err := set.dryRun("Fruit\nCode,Name,Valid to\nA,Apple,soon\nB,,\nTotal\n", listfile.Mapping{})
	refusal, ok := errors.AsType[*refdata.Error](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	var got []string
	for _, fault := range refusal.Faults {
		got = append(got, fmt.Sprint(fault.Row, " ", fault.Field))
	}
	if want := []string{"3 Valid to", "4 Name", "5 Name"}; !slices.Equal(got, want) {
		t.Errorf("the faults are at %q, want %q: %v", got, want, err)
	}
}

func TestImportingAnExportChangesNothing(t *testing.T) {
	const entries = `{"sourceProvenance":"test","codes":[
		{"code":"NA","sortOrder":-5,"labels":[{"locale":"id","label":"=1+1","description":"baris\r\n\"dua\""},{"locale":"zh-Hant","label":"納"},{"locale":"fil","label":"'=x"}]},
		{"code":"007","parent":"-1","labels":[{"locale":"id","label":"+62"},{"locale":"en","label":"a\u000bb","description":"@x"}],
			"metadata":{"n":9007199254740993,"f":1.10,"deep":{"none":null,"list":[1e2,null,"é"]},"cleared":"x"}},
		{"code":"-1","heading":true,"labels":[{"locale":"id","label":"code"}],"validFrom":"1999-12-31T23:59:59.123+07:00"},
		{"code":"CS","labels":[{"locale":"id","label":"Lama"}],"validTo":"1993-06-15"},
		{"code":"CS","labels":[{"locale":"id","label":"Baru"}],"validFrom":"2003-07-23","validTo":"2006-09-26T00:00:00Z"},
		{"code":"'x","labels":[{"locale":"id","label":"N/A"}],"deprecated":true,"validTo":"9999-12-31"}]}`
	settings := refdata.ValueSetInput{DefaultLocale: "id", TimeZone: "Asia/Jakarta"}
	set := newValueSet(t, settings)
	input, err := patch.Parse[refdata.ImportInput]([]byte(entries))
	check(t, err)
	run, err := set.DryRunImport(t.Context(), steward, set.key, input)
	check(t, err)
	_, err = set.CommitImport(t.Context(), steward, refdata.ImportRef{ValueSet: set.key, ID: run.Import.ID}, refdata.CommitInput{Checksum: run.Import.Checksum})
	check(t, err)

	for _, format := range exportFormats {
		file := set.export(format)
		if locale, err := listfile.DefaultLocale(t.Context(), fileOf(file), listfile.Mapping{}); locale != "id" || err != nil {
			t.Errorf("%s: the default locale is %q, %v", format, locale, err)
		}
		copied := set.sibling(string(format), settings)
		copied.load(file, listfile.Mapping{}, refdata.DiffCounts{Created: 6})
		if got, want := copied.export(listfile.CSV), set.export(listfile.CSV); got != want {
			t.Errorf("%s: the copy is\n%s\nwant\n%s", format, got, want)
		}
	}

	withNull := refdata.CodePatch{Metadata: patch.Value[refdata.JSON](`{"none":null,"n":1.0}`)}
	_, err = set.UpdateCode(t.Context(), steward, refdata.CodeRef{ValueSet: set.key, Code: "NA"}, withNull)
	check(t, err)
	set.checkRoundTrip()
}
