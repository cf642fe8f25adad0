package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/acuan/acuan/server/cli"
)

type imported struct {
	Import struct{ ID, Status, Checksum string }
	Diff   struct {
		ToCreate, ToUpdate, ToDeprecate []string
		Unchanged                       int
	}
}

func numbered(n int) string {
	text := "code,label\n"
	for i := range n {
		text += fmt.Sprintf("C%03d,Code %d\n", i, i)
	}
	return text
}

func TestAListIsCheckedCommittedAndRolledBack(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	first := file(t, "first.csv", "Kode,\"Nama, resmi\",Name,Jenis\n01,Kisam,Old,desa\n02,Lama,Gone,desa\n")
	second := file(t, "second.csv", "Kode,\"Nama, resmi\",Name,Jenis\n01,Kuta Buluh,Old,kota\n03,Baru,New,desa\n,Catatan,,\n")
	contains(t, sh.fails("import", "village", first).stderr, "--create")

	created := decode[imported](t, sh.ok("import", "village", first, "--create", "--commit", "--json",
		"--code", "Kode", "--label", "id=Nama, resmi", "--label", "en=Name", "--meta", "kind=Jenis"))
	if created.Import.Status != "committed" || len(created.Diff.ToCreate) != 2 {
		t.Fatalf("got %+v", created)
	}
	before := decode[struct {
		Code struct{ Label, Revision string }
	}](t, sh.ok("resolve", "village", "01", "--json")).Code
	if before.Label != "Kisam" {
		t.Fatalf("the first --label is not the default locale: %+v", before)
	}

	contains(t, sh.ok("import", "village", second, "--create"), "1 created, 1 updated, 1 deprecated, 0 unchanged",
		"label id: Kisam -> Kuta Buluh", `metadata kind: "desa" -> "kota"`, "- 02", "Read 4 rows: 2 with a code", "1 skipped (no code): row 4", "acuan commit village ")
	checked := decode[imported](t, sh.ok("import", "village", second, "--json"))
	contains(t, sh.ok("resolve", "village", "01"), "Kisam")

	contains(t, sh.ok("commit", "village", checked.Import.ID), "1 created, 1 updated", "is committed")
	contains(t, sh.ok("resolve", "village"), "Kuta Buluh", "2 codes")
	contains(t, sh.ok("resolve", "village", "--include-deprecated"), "Lama", "deprecated")
	contains(t, sh.ok("resolve", "village", "01", "--revision", before.Revision), "Kisam")
	contains(t, sh.ok("resolve", "village", "03", "--locale", "en-GB", "--tenant", "acme", "--as-of", "2001"), "New")
	contains(t, sh.fails("resolve", "village", "02", "--json").stdout, `"code":"NOT_FOUND"`)
	sh.fails("commit", "village", checked.Import.ID)

	contains(t, sh.ok("rollback", "village", checked.Import.ID, "--json"), `"status":"rolled_back"`)
	contains(t, sh.ok("resolve", "village", "01"), "Kisam")
}

func TestAFailedDryRunListsFaultsAndLeavesNoSet(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	text := "code,label,valid_from\n"
	for i := range 130 {
		text += fmt.Sprintf("C%d,Code,someday\n", i)
	}
	bad := file(t, "bad.csv", text)
	r := sh.fails("import", "list", bad, "--create", "--commit")
	contains(t, r.stderr, "130 faults", "row 2: valid_from", "row 101: valid_from", "and 30 more")
	lacks(t, r.stderr, "row 102")
	contains(t, sh.fails("import", "list", bad, "--create", "--json").stdout, `"faultCount":130`)
	contains(t, sh.fails("import", "list", bad, "--create", "--code", "kode", "--label", "en=label").stderr, "kode", "valid_from")
	contains(t, sh.fails("import", "list", bad, "--create", "--label", "label").stderr, "LOCALE=COLUMN")
	contains(t, sh.fails("import", "list", bad, "--create", "--label", "en=a", "--label", "en=b").stderr, "twice")
	contains(t, sh.fails("import", "list", t.TempDir(), "--create").stderr, "folder")
	contains(t, sh.fails("resolve", "list").stderr, "no value set")
}

func TestACutOffFileNeedsTheFlag(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	contains(t, sh.ok("import", "list", file(t, "whole.csv", numbered(60)), "--create", "--commit"), "C019 and 40 more")
	r := sh.fails("import", "list", file(t, "cut.csv", numbered(30)), "--commit", "--json")
	refused := decode[imported](t, r.stdout)
	if refused.Import.Status != "validated" || len(refused.Diff.ToDeprecate) != 30 {
		t.Fatalf("got %+v", refused)
	}
	contains(t, r.stderr, "acuan commit list "+refused.Import.ID+" --allow-mass-deprecation")
	sh.fails("commit", "list", refused.Import.ID)
	contains(t, sh.ok("commit", "list", refused.Import.ID, "--allow-mass-deprecation"), "30 deprecated")
}

func TestTextFromAFileStaysText(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	sh.ok("import", "list", file(t, "a.csv", "code,label,description\nA,Plain,Plain\n"), "--create", "--commit")
	diff := sh.ok("import", "list", file(t, "b.csv", "code,label,description\nA,100%s,\"one\n0 created\ttwo\u202e\"\n"), "--commit")
	contains(t, diff, `one\n0 created\ttwo\u202e`, "100%s")
	refusal := sh.fails("import", "list", file(t, "c.csv", "a\x1b[2J,b\n1,2\n"), "--code", "code", "--label", "en=b").stderr
	lacks(t, diff+refusal+sh.ok("resolve", "list", "A"), "\x1b", "\u202e", "\n0 created\t")
}

func TestAnExportImportsWithoutChange(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	sh.ok("import", "list", file(t, "list.csv", "code,label\nNA,Namibia\n007,=1+1\n"), "--create", "--commit")
	for name, start := range map[string]string{"out.csv": "code", "out.XLSX": "PK", "out.json": "{"} {
		path := file(t, name, "old")
		sh.ok("export", "list", "--output", path)
		written, err := os.ReadFile(path)
		must(t, err)
		if text := strings.TrimPrefix(string(written), "\uFEFF"); !strings.HasPrefix(text, start) && (start != "{" || text[0] != '[') {
			t.Errorf("%s begins %.20q", name, written)
		}
		contains(t, sh.ok("import", "list", path), "0 created, 0 updated, 0 deprecated, 2 unchanged")

		sh.fails("export", "missing", "--output", path)
		kept, _ := os.ReadFile(path)
		if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 || string(kept) != string(written) {
			t.Errorf("a failed export left %v, and %.20q", left, kept)
		}
	}
	contains(t, sh.ok("export", "list", "--format", "csv", "--tenant", "acme"), "Namibia")
	contains(t, sh.fails("export", "list", "--format", "pdf").stderr, "pdf")
}

func TestAPrintedWindowMeansTheSameWhenItIsImported(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	list := func(from, to string) string {
		return file(t, "list.csv", "code,label,valid_from,valid_to\nA,Lev,"+from+","+to+"\n")
	}
	sh.ok("import", "list", list("2020-01-01", "2025-12-31"), "--create", "--commit")
	printed := sh.ok("resolve", "list", "A", "--as-of", "2024")
	window := regexp.MustCompile(`validFrom +(\S+)\nvalidTo +(\S+)`).FindStringSubmatch(printed)
	if window == nil {
		t.Fatalf("no window in:\n%s", printed)
	}
	contains(t, sh.ok("import", "list", list(window[1], window[2])), "0 updated, 0 deprecated, 1 unchanged")
}
