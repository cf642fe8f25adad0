package listfile_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/refdatatest"
)

// folder has the text of each file by its path.
type folder map[string]string

func (f folder) with(changes folder) folder {
	next := maps.Clone(f)
	maps.Copy(next, changes)
	return next
}

func (f folder) apply(t *testing.T, service *refdata.Service) ([]refdata.SyncReport, error) {
	files := fstest.MapFS{}
	for path, text := range f {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return listfile.Apply(t.Context(), service, steward, files, refdata.ApplyOptions{})
}

var lists = folder{
	"unit.yaml":      "name: Units\ntimeZone: Asia/Jakarta\nfile: data/unit.csv\nmapping:\n  code: Kode\n  label: {en: Nama}\n",
	"data/unit.csv":  "Kode,Nama\nKG,Kilogram\nG,Gram\n",
	"colour.yml":     "\ufefffile: ./colours.yaml\r\n",
	"colours.yaml":   "- {code: R, label: Red}\n- {code: G, label: Green}\n",
	"empty_set.yaml": "name: 2024\noverridePolicy: tenant_extend\n",
	"README.md":      "Our lists.",
}

func audited(t *testing.T, service *refdata.Service) int {
	t.Helper()
	page, err := service.ListAudit(t.Context(), refdata.Viewer{}, refdata.AuditQuery{})
	check(t, err)
	return len(page.Items)
}

func labelOn(t *testing.T, service *refdata.Service, code, day string) string {
	t.Helper()
	date, err := refdata.ParseDate(day)
	check(t, err)
	resolved, err := service.ResolveCode(t.Context(), "", "unit", code, refdata.Options{AsOf: date})
	check(t, err)
	return resolved.Label
}

func TestApplyFromSeveralNodesRecordsEachChangeOnce(t *testing.T) {
	t.Parallel()
	service := refdatatest.New(t)
	var nodes sync.WaitGroup
	for range 4 {
		nodes.Go(func() {
			if _, err := lists.apply(t, service); err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	const threeSetsAndTwoImports = 3 + 2*2
	if got := audited(t, service); got != threeSetsAndTwoImports {
		t.Fatalf("%d audit records, want %d", got, threeSetsAndTwoImports)
	}

	mine := refdata.CodePatch{Labels: patch.Value([]refdata.Label{{Locale: "en", Label: "Kilo"}})}
	_, err := service.UpdateCode(t.Context(), steward, refdata.CodeRef{ValueSet: "unit", Code: "KG"}, mine)
	check(t, err)
	for _, same := range []folder{lists, lists.with(folder{"data/unit.csv": "Kode;Nama\r\nKG;Kilogram\r\nG;Gram\r\n"})} {
		reports, err := same.apply(t, service)
		check(t, err)
		if slices.ContainsFunc(reports, refdata.SyncReport.Changed) || audited(t, service) != threeSetsAndTwoImports+1 {
			t.Errorf("the same lists changed or recorded something: %+v", reports)
		}
	}
	_, err = lists.with(folder{"unit.yaml": lists["unit.yaml"] + "  overwrite: true\n"}).apply(t, service)
	check(t, err)
	if got := labelOn(t, service, "KG", "2026"); got != "Kilogram" {
		t.Errorf("after overwriting, KG is %q", got)
	}
}

func TestApplyBringsASchemaTogetherWithItsMetadata(t *testing.T) {
	t.Parallel()
	service := refdatatest.New(t)
	_, err := lists.apply(t, service)
	check(t, err)
	const schema = "validationSchema:\n  required: [grams]\n  properties: {grams: {type: integer}}\n"
	_, err = lists.with(folder{"unit.yaml": lists["unit.yaml"] + schema}).apply(t, service)
	if !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), `"KG"`) {
		t.Fatalf("a schema without its metadata: got %v", err)
	}
	_, err = lists.with(folder{
		"unit.yaml":     lists["unit.yaml"] + "  meta: {grams: Gram}\n" + schema,
		"data/unit.csv": "Kode,Nama,Gram\nKG,Kilogram,1000\nG,Gram,1\n",
	}).apply(t, service)
	check(t, err)
}

func TestApplyLoadsTargetsBeforeLinksAndAnExportCarriesThem(t *testing.T) {
	t.Parallel()
	service := refdatatest.New(t)
	linked := lists.with(folder{
		"article.yaml": "file: article.csv\nmapping: {code: code, label: {en: label}, link: {unit: sold_by}}\n",
		"article.csv":  "code,label,sold_by\nRICE,Rice,KG\n",
	})
	_, err := linked.apply(t, service)
	check(t, err)
	reports, err := linked.apply(t, service)
	check(t, err)
	if slices.ContainsFunc(reports, refdata.SyncReport.Changed) {
		t.Errorf("the second run changed something: %+v", reports)
	}
	set, codes, err := service.ExportCodes(t.Context(), "", "article")
	check(t, err)
	var exported strings.Builder
	check(t, listfile.Write(&exported, listfile.JSON, set, codes))
	if !strings.Contains(exported.String(), `"links":{"unit":"unit"}`) {
		t.Errorf("the export lacks the link: %s", &exported)
	}
}

func TestApplyReadsADayInTheSetsZone(t *testing.T) {
	t.Parallel()
	service := refdatatest.New(t)
	_, err := lists.apply(t, service)
	check(t, err)
	_, err = lists.with(folder{
		"unit.yaml":     lists["unit.yaml"] + "  effective: 2025-04-25\n",
		"data/unit.csv": "Kode,Nama\nKG,Kilo\nG,Gram\n",
	}).apply(t, service)
	check(t, err)
	if before, then := labelOn(t, service, "KG", "2025-04-24"), labelOn(t, service, "KG", "2025-04-25"); before != "Kilogram" || then != "Kilo" {
		t.Errorf("KG is %q and then %q", before, then)
	}
}

func TestABadFolderNamesItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	service := refdatatest.New(t)
	_, err := lists.apply(t, service)
	check(t, err)
	before := audited(t, service)
	for want, changes := range map[string]folder{
		"unit.yaml: policy":             {"unit.yaml": "policy: none\n"},
		"lable":                         {"unit.yaml": "file: data/unit.csv\nmapping: {lable: {en: Nama}}\n"},
		"second file for the value set": {"unit.yml": "name: Again\n"},
		"must be named other.yaml":      {"unit.yaml": "key: other\n"},
		`repeats the key "name"`:        {"unit.yaml": "name: A\nname: B\n"},
		"more than one YAML document":   {"unit.yaml": "name: A\n---\nname: B\n"},
		"is empty":                      {"unit.yaml": "# nothing yet\n"},
		"mapping.parent has no value":   {"unit.yaml": "file: data/unit.csv\nmapping:\n  parent: #3\n"},
		"in quotation marks":            {"unit.yaml": "file: data/unit.csv\nmapping:\n  code: @id\n"},
		"missing.csv":                   {"unit.yaml": "file: missing.csv\n"},
		"inside the folder":             {"unit.yaml": "file: ../unit.csv\n"},
		`"Bad-Key"`:                     {"Bad-Key.yaml": "name: A\n"},
		"timeZone: is Asia/Jakarta":     {"unit.yaml": "name: Units\n"},
		`"unit": row 3`:                 {"data/unit.csv": "Kode,Nama\nKG,Kilogram\nKG,Other\nG,Gram\n"},
	} {
		// The first set would change too, had the folder been good.
		_, err := lists.with(changes).with(folder{"a_new_set.yaml": "name: New\n"}).apply(t, service)
		if !errors.Is(err, refdata.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to say %s", err, want)
		}
	}
	if _, err := (folder{"lists/unit.yaml": "name: Units\n"}).apply(t, service); !errors.Is(err, refdata.ErrInvalid) {
		t.Errorf("a folder without sets at its top: got %v", err)
	}
	if got := audited(t, service); got != before {
		t.Errorf("%d audit records, and %d before", got, before)
	}
}
