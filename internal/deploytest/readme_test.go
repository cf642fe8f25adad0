//go:build deploy && unix

package deploytest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// readmeScope declares what the README's code takes for granted.
const readmeScope = `package user

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/remote"
)

var (
	ctx                context.Context
	service            *refdata.Service
	tenant, token, dir string
	userOf             func(*http.Request) string
	mux                *http.ServeMux
	pay                http.Handler
	pool               *pgxpool.Pool
)
`

const wholeProgram = "package main"

// readmeCode makes a function of each Go block that is no program of its own.
func readmeCode(t *testing.T) string {
	code := readmeScope
	for _, b := range blocks(readPage(t, "README.md"), "go") {
		if !strings.HasPrefix(b, wholeProgram) {
			code += fmt.Sprintf("\nfunc _() error {\n%sreturn nil\n}\n", b)
		}
	}
	return code
}

func TestReadmeProgramResolvesACode(t *testing.T) {
	t.Parallel()
	source := filepath.Join(t.TempDir(), "main.go")
	must(t, os.WriteFile(source, []byte(block(t, "README.md", "go", wholeProgram)), 0o600))
	program := proctest.Build(t, inCheckout(t, "."), source)
	env := []string{"DATABASE_URL=" + pgtest.URL(pgtest.New(t))}
	for range 2 {
		wantText(t, program.Run(t, env), "Lunas 1.0")
	}
}

// documentedAddress is where the docs' examples expect the server.
const documentedAddress = "http://127.0.0.1:3080"

// loadAList returns the README's commands, for a shell that already has acuan on its PATH.
func loadAList(t *testing.T) string {
	t.Helper()
	const definition = `acuan() { go run ./examples/server "$@"; }`
	return strings.Replace(block(t, "README.md", "sh", definition), definition, "", 1)
}

// against points a script of the docs at the test's own server, and makes it fail if a request does.
func against(t *testing.T, serverURL, script string) string {
	t.Helper()
	if strings.Count(script, "://") != strings.Count(script, documentedAddress) {
		t.Fatalf("the script names a server other than %s:\n%s", documentedAddress, script)
	}
	const strictCurl = `curl() { command curl --fail --silent --show-error "$@"; echo; }`
	return strictCurl + "\n" + strings.ReplaceAll(script, documentedAddress, serverURL)
}

func TestReadmeLoadsAList(t *testing.T) {
	t.Parallel()
	env := []string{"ACUAN_DATA_DIR=" + filepath.Join(t.TempDir(), "data")}
	server := proctest.Start(t, env)
	wantText(t, server.Log(), "curl", "/reference-data")

	out := shell(t, inCheckout(t, "."), env, against(t, server.URL(), loadAList(t)))
	wantText(t, out, "Tempo 30 hari")
	_, answers, _ := strings.Cut(out, `{"success"`)
	now, before, _ := strings.Cut(answers, `{"success"`)
	wantText(t, now, `"label":"End of the invoice month"`)
	wantText(t, before, `"label":"End of month"`)
}
