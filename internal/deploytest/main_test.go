//go:build deploy && unix

package deploytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

const operations = "docs/operations.md"

func TestMain(m *testing.M) {
	defer proctest.Cleanup()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inCheckout(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", path))
	must(t, err)
	return path
}

func newestBin(t *testing.T) string {
	t.Helper()
	dir := os.Getenv("ACUAN_TEST_NEWEST_BIN")
	if dir == "" {
		t.Fatal("set ACUAN_TEST_NEWEST_BIN to a folder with the newest postgres and valkey-server, as .ci/run does")
	}
	return dir
}

func readPage(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(inCheckout(t, page))
	must(t, err)
	return string(text)
}

// blocks returns the code blocks in one language of a Markdown text.
func blocks(text, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// block returns the first of a page's blocks that has a text.
func block(t *testing.T, page, language, with string) string {
	t.Helper()
	return blockOf(t, readPage(t, page), language, with)
}

func blockOf(t *testing.T, text, language, with string) string {
	t.Helper()
	for _, b := range blocks(text, language) {
		if strings.Contains(b, with) {
			return b
		}
	}
	t.Fatalf("the page has no %s block with %q", language, with)
	return ""
}

// shell runs a script in a folder, with the example server on the PATH as acuan.
func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	bin := t.TempDir()
	must(t, os.Symlink(proctest.Example(t).Path, filepath.Join(bin, "acuan")))
	bash := proctest.Program{Path: "bash", Prepare: func(cmd *exec.Cmd) { cmd.Dir = dir }}
	return bash.Run(t, append([]string{"PATH=" + bin + ":" + os.Getenv("PATH")}, env...), "-euo", "pipefail", "-c", script)
}

func psql(t *testing.T, url, sql string) string {
	t.Helper()
	return shell(t, t.TempDir(), []string{"URL=" + url, "SQL=" + sql}, `psql -XqAt -v ON_ERROR_STOP=1 "$URL" <<<"$SQL"`)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// wantRefusal runs a command that must fail, and say why.
func wantRefusal(t *testing.T, cmd *exec.Cmd, parts ...string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err == nil {
		t.Errorf("%v succeeded", cmd.Args)
	}
	wantText(t, string(out), parts...)
}
