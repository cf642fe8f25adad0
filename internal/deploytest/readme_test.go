//go:build deploy && unix

package deploytest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

// readmeScope declares what the README's code takes for granted.
const readmeScope = `package user

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

var (
	ctx     context.Context
	service *refdata.Service
	tenant  string
	store   idempotency.Store
	userOf  func(*http.Request) string
	mux     *http.ServeMux
	pay     http.Handler
	locker  *lock.Locker
	adjust  func(context.Context, string, int64) error
	body    []byte
	item    struct{ Note string }
	pool    *pgxpool.Pool
	signIn  access.Authenticator
)
`

// readmeCode makes a function of each Go block.
func readmeCode(t *testing.T) string {
	code := readmeScope
	for _, b := range blocks(readPage(t, "README.md"), "go") {
		code += fmt.Sprintf("\nfunc _() error {\n%sreturn nil\n}\n", b)
	}
	return code
}

func TestReadmeLoadsAList(t *testing.T) {
	t.Parallel()
	const address, definition = "http://127.0.0.1:3080", `acuan() { go run ./examples/server "$@"; }`
	script := block(t, "README.md", "sh", definition)
	if strings.Count(script, "://") != strings.Count(script, address) {
		t.Fatalf("the script names a server other than %s:\n%s", address, script)
	}
	env := []string{"ACUAN_DATA_DIR=" + filepath.Join(t.TempDir(), "data")}
	server := proctest.Start(t, env)
	wantText(t, server.Log(), "curl", "/reference-data")

	script = strings.NewReplacer(definition, `curl() { command curl --fail --silent --show-error "$@"; echo; }`, address, server.URL()).Replace(script)
	out := shell(t, inCheckout(t, "."), env, script)
	wantText(t, out, "Tempo 30 hari")
	_, answers, _ := strings.Cut(out, `{"success"`)
	now, before, _ := strings.Cut(answers, `{"success"`)
	wantText(t, now, `"label":"End of the invoice month"`)
	wantText(t, before, `"label":"End of month"`)
}
