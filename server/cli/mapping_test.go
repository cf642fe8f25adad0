package cli_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/acuan/acuan/server/cli"
)

var shellWords = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)

// words splits a command line as a shell does, where each word is quoted as a whole or not at all.
func words(line string) (args []string) {
	for _, word := range shellWords.FindAllString(line, -1) {
		args = append(args, strings.Trim(word, `"'`))
	}
	return args
}

func TestTheFlagsThatARefusalShowsLoadTheFile(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	for set, c := range map[string]struct{ content, flags string }{
		"headerless": {"11,Aceh\n12,Riau\n", "--code '#1' --header-row 0 --label 'en=#2'"},
		"levels":     {"Top,\"Sub, code\",Name\nA,,Assets\n,A1,Cash\n", `--label en=Name --levels 'Top,Sub\, code'`},
		"two_keys":   {"land,code,name\nAD,02,Canillo\nAE,02,Dubai\n", "--code '{land}-{code}' --label en=name"},
		"unlabelled": {"code,name\nA,Apple\nB,\n", "--blank-label code"},
	} {
		command := []string{"import", set, file(t, "list.csv", c.content), "--create"}
		refusal := sh.fails(command...).stderr
		contains(t, refusal, "try again with: "+c.flags+"\n")
		lacks(t, refusal, "try the mapping")
		contains(t, sh.ok(append(command, words(c.flags)...)...), "2 created")
	}
	contains(t, sh.fails("import", "bad", file(t, "list.csv", "code,name\n"), "--create", "--date-order", "dmy").stderr, "--date-order: must be")
}

func TestPartialAndEffectiveImports(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	sh.ok("import", "fruit", file(t, "all.csv", "code,name\nA,Apple\nB,Bean\n"), "--create", "--commit")
	contains(t, sh.ok("import", "fruit", file(t, "fr.csv", "code,name_fr\nA,Pomme\n"), "--partial", "--commit"), "0 created, 1 updated, 0 deprecated")
	sh.ok("import", "fruit", file(t, "next.csv", "code,name\nA,Apple\nB,Broad bean\n"), "--effective", "2090-01-01", "--commit")
	contains(t, sh.ok("resolve", "fruit", "A", "--locale", "fr"), "Pomme")
	lacks(t, sh.ok("resolve", "fruit", "B"), "Broad")
	contains(t, sh.ok("resolve", "fruit", "B", "--as-of", "2090-01-01"), "Broad bean")
}

func TestTheExamplesForEachShapeLoad(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/importing.md")
	must(t, err)
	examples := regexp.MustCompile("\\| `acuan (import [^`]*--create[^`]*)`").FindAllSubmatch(page, -1)
	if len(examples) < 10 {
		t.Fatalf("found only %d examples", len(examples))
	}
	sh := outside(t, cli.App{})
	for _, example := range examples {
		args := words(strings.Replace(string(example[1]), "testdata/", "../../testdata/", 1))
		contains(t, sh.ok(append(args, "--commit")...), "is committed")
		contains(t, sh.ok(args[:3]...), "0 created, 0 updated, 0 deprecated")
	}
}
