//go:build deploy && unix

package deploytest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// guides are the pages whose examples a reader can run from top to bottom, each with
// texts that its shell commands must print.
var guides = map[string][]string{
	"reference-data": nil,
	"tenants":        {"Carton", "Pallet"},
	"releases":       {"NET90", "Net 120 days", "NET30 no longer changes"},
	"lookups":        {`"label":"Indonesia"`, `"label":"Net 7 days"`, `"label":"One month"`},
	"remote":         {"acuan_token_"},
	"http-api":       {"Singapore Dollar", `"metadata":{"days":30}`, `"status":"committed"`},
	"mini-inventory": {"SUP-TEST", `"stock":5`},
}

var (
	// An example is a block of shell commands or of Go.
	examplePattern = regexp.MustCompile("(?s)```(sh|go)\n(.*?)```")
	// A Go example says what it prints in a comment after the call.
	printsPattern = regexp.MustCompile(`(?m)^fmt\.Println\(.*\) // (.*)$`)
)

func TestGuidesWorkAsWritten(t *testing.T) {
	t.Parallel()
	program := buildGoExamples(t)
	for page, printed := range guides {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			var output string
			for i, example := range examplesOf(t, page) {
				language, code := example[1], example[2]
				if strings.Contains(code, "curl") || strings.Contains(code, documentedAddress) {
					time.Sleep(time.Second) // as a reader pauses; by then the server has seen what other processes wrote
				}
				if language == "sh" {
					output += reader.runShell(code)
					continue
				}
				got := reader.runGo(program, exampleName(page, i))
				for _, prints := range printsPattern.FindAllStringSubmatch(code, -1) {
					wantText(t, got, prints[1])
				}
			}
			wantText(t, output, printed...)
		})
	}
}

func examplesOf(t *testing.T, page string) [][]string {
	t.Helper()
	all := examplePattern.FindAllStringSubmatch(readPage(t, "docs/"+page+".md"), -1)
	// A command that runs another test is left to that test.
	return slices.DeleteFunc(all, func(example []string) bool { return strings.HasPrefix(example[2], "go test") })
}

func exampleName(page string, i int) string { return page + "/" + strconv.Itoa(i) }

// buildGoExamples makes one program of the guides' Go examples. Its argument names the one to run.
func buildGoExamples(t *testing.T) proctest.Program {
	t.Helper()
	code := readPage(t, "internal/deploytest/testdata/guides.go.txt")
	for page := range guides {
		for i, example := range examplesOf(t, page) {
			if example[1] == "go" {
				body := strings.ReplaceAll(example[2], strconv.Quote(documentedAddress), `os.Getenv("SERVER")`)
				code += fmt.Sprintf("\nfunc init() {\nexamples[%q] = func() error {\n%sreturn err\n}\n}\n", exampleName(page, i), body)
			}
		}
	}
	source := filepath.Join(t.TempDir(), "main.go")
	must(t, os.WriteFile(source, []byte(code), 0o600))
	return proctest.Build(t, inCheckout(t, "."), source)
}

// A reader has a server, a folder and the variables that the README's "Load a list" leaves behind.
type reader struct {
	t           *testing.T
	dir, server string
	env         []string
}

func newReader(t *testing.T) *reader {
	t.Helper()
	r := &reader{t: t, dir: t.TempDir()}
	must(t, os.Symlink(inCheckout(t, "testdata"), filepath.Join(r.dir, "testdata")))
	database, production := pgtest.URL(pgtest.New(t)), pgtest.URL(pgtest.New(t))
	r.env = []string{"DATABASE_URL=" + database, "OWNER_URL=" + database, "PRODUCTION=" + production}
	shell(t, r.dir, r.env, `acuan migrate; acuan contributions sync; acuan migrate --database-url "$PRODUCTION"`)
	r.server = proctest.Start(t, r.env).URL()

	out := r.runShell(loadAList(t) + `echo "TOKEN=$TOKEN"; echo "api=$api"`)
	lines := strings.Split(out, "\n")
	r.env = append(r.env, lines[len(lines)-2:]...)
	r.env = append(r.env, "SERVER="+r.server)
	return r
}

func (r *reader) runShell(script string) string {
	r.t.Helper()
	// mini-inventory needs no token only on the embedded database.
	if strings.Contains(script, "/api/mini-inventory/") {
		script = strings.ReplaceAll(script, "curl ", `curl -H "Authorization: Bearer $TOKEN" `)
	}
	return shell(r.t, r.dir, r.env, against(r.t, r.server, script))
}

func (r *reader) runGo(program proctest.Program, name string) string {
	r.t.Helper()
	program.Prepare = func(cmd *exec.Cmd) { cmd.Dir = r.dir }
	return program.Run(r.t, r.env, name)
}
