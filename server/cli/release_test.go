package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/acuan/acuan/server/cli"
)

// wholeSet is an export with every field of a set, a successor and a hand-made code.
const wholeSet = `{"export":true,"valueSet":{"key":"unit","name":"Units","description":"Of measure","overridePolicy":"tenant_extend",
"validationSchema":{"properties":{"factor":{"enum":[1,1000]}},"required":["factor"]},"defaultLocale":"id","timeZone":"Asia/Jakarta"},"codes":[
{"code":"KG","labels":[{"locale":"id","label":"Kilo"}],"metadata":{"factor":1000}},
{"code":"LB","labels":[{"locale":"id","label":"Pon"}],"metadata":{"factor":1},"deprecated":true,"deprecatedAt":"2020-01-01T00:00:00Z","supersededBy":"KG"},
{"code":"ZAK","labels":[{"locale":"id","label":"Zak"}],"metadata":{"factor":1},"provenance":"manual"}]}`

func TestAJSONExportMakesTheSameSetElsewhere(t *testing.T) {
	t.Parallel()
	staging := outside(t, cli.App{})
	production := outside(t, cli.App{})
	staging.ok("import", "unit", file(t, "unit.json", wholeSet), "--create", "--commit")
	exported := staging.ok("export", "unit", "--format", "json")
	contains(t, exported, `"name":"Units"`, `"overridePolicy":"tenant_extend"`, `"required":["factor"]`, `"defaultLocale":"id"`,
		`"timeZone":"Asia/Jakarta"`, `"supersededBy":"KG"`, `"deprecatedAt":"2020-01-01T00:00:00.000Z"`, `"provenance":"manual"`)

	path := file(t, "export.json", exported)
	production.ok("import", "unit", path, "--create", "--commit")
	if copied := production.ok("export", "unit", "--format", "json"); copied != exported {
		t.Errorf("the copy is\n%s\nand the original\n%s", copied, exported)
	}
	production.ok("update", "unit", "--policy", "none", "--no-schema")
	contains(t, production.ok("import", "unit", path), "overridePolicy, validationSchema", "3 unchanged")
}

func TestAnEditedExportChangesHandMadeCodes(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	sh.ok("import", "unit", file(t, "unit.json", wholeSet), "--create", "--commit")
	edited := strings.Replace(sh.ok("export", "unit"), "Zak", "Karung", 1)
	contains(t, sh.ok("import", "unit", file(t, "edited.csv", edited), "--commit"), "0 created, 1 updated, 0 deprecated")
	contains(t, sh.ok("resolve", "unit", "ZAK"), "Karung")

	// A publisher's file does not change such a code, and must not pass for applied.
	r := sh.fails("import", "unit", file(t, "release.csv", "code,label\nKG,Kilo\nZAK,Sak\n"), "--commit")
	contains(t, r.stderr, "none of the file's differences", "--overwrite")
}

func TestReleasesKeepEditsAndTakeEffectFromADate(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	first := file(t, "first.csv", "code,label\nA,Apple\nB,Bean\n")
	sh.ok("import", "list", first, "--create", "--commit")
	sh.ok("import", "list", file(t, "fr.csv", "code,label_fr\nA,Pomme\n"), "--partial", "--commit")
	sh.ok("change", "list", "A", "--from", "2090-07-01", "--label", "en=Apfel")
	contains(t, sh.ok("resolve", "list", "A", "--as-of", "2091", "--locale", "fr"), "Pomme")
	contains(t, sh.ok("import", "list", first, "--commit"), "Kept", "Apfel", "1 edit kept")
	contains(t, sh.ok("import", "list", first, "--overwrite"), "Overwritten", "1 updated")
	sh.ok("change", "list", "A", "--from", "2090-07-01", "--cancel")

	second := file(t, "second.csv", "code,label\nA,Apple\nB,Broad bean\n")
	sh.ok("import", "list", second, "--effective", "2025-04-25", "--commit", "--actor", "ana")
	lacks(t, sh.ok("resolve", "list", "B", "--as-of", "2025-04-24"), "Broad")
	contains(t, sh.ok("resolve", "list", "B", "--as-of", "2025-04-25"), "Broad bean")

	unwanted := decode[imported](t, sh.ok("import", "list", first, "--json")).Import.ID
	sh.ok("discard", "list", unwanted, "--actor", "budi")
	sh.fails("commit", "list", unwanted)
	contains(t, sh.ok("imports", "list"), "committed", "ana", "discarded", "budi")
}

func TestApplyChecksAndLoadsAFolder(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	folder := filepath.Dir(file(t, "fruit.yaml", "name: Fruit\nfile: fruit.csv\n"))
	must(t, os.WriteFile(filepath.Join(folder, "fruit.csv"), []byte("code,label\nA,Apple\n"), 0o600))
	contains(t, sh.fails("apply", folder, "--check").stdout, "fruit: a new set; 1 created")
	sh.fails("resolve", "fruit")
	sh.ok("apply", folder)
	contains(t, sh.ok("apply", folder, "--check"), "Nothing to change in 1 value set")
	contains(t, sh.ok("resolve", "fruit", "A"), "Apple")
}
