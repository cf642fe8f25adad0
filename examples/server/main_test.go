package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/acuan/acuan/examples/server/inventory"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

func TestMain(m *testing.M) {
	defer proctest.Cleanup()
	pgtest.Main(m)
}

// A caller leaves out the headers for which it has no value.
type caller struct {
	client     *http.Client
	url, token string
}

type reply struct {
	status   int
	replayed bool
	body     string
}

func (c caller) post(t *testing.T, path, key, body string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url+path, strings.NewReader(body))
	if err != nil {
		return reply{body: err.Error()}
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return reply{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{body: err.Error()}
	}
	return reply{response.StatusCode, response.Header.Get("Idempotent-Replayed") == "true", string(text)}
}

func (r reply) want(t *testing.T, status int, part string) reply {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, part) {
		t.Errorf("got %d %s, want %d with %s", r.status, r.body, status, part)
	}
	return r
}

const (
	createSupplier = inventory.Prefix + "supplier/create"
	createProduct  = inventory.Prefix + "item-product/create"
	testSupplier   = `{"supplier_code":"SUP-TEST","supplier_name":"Test Supplier"}`
)

func TestFreshServerNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	env := []string{"ACUAN_DATA_DIR=" + t.TempDir() + "/data"}
	server := proctest.Start(t, env)
	demo := caller{client: http.DefaultClient, url: server.URL()}

	first := demo.post(t, createSupplier, "sup-create-001", testSupplier).want(t, 201, `"supplier_code":"SUP-TEST"`)
	again := demo.post(t, createSupplier, "sup-create-001", testSupplier)
	if want := (reply{201, true, first.body}); first.replayed || again != want {
		t.Errorf("got %+v and then %+v, want a first answer and its replay", first, again)
	}
	demo.post(t, createSupplier, "sup-create-001", `{"supplier_code":"B","supplier_name":"B"}`).want(t, 422, `"Idempotency-Key conflict"`)
	demo.post(t, createSupplier, "", testSupplier).want(t, 400, `"Missing Idempotency-Key"`)
	demo.post(t, createSupplier, strings.Repeat("k", 256), testSupplier).want(t, 400, `"Invalid Idempotency-Key"`)

	const crated = `{"product_code":"P","product_name":"P","uom":"crate"}`
	demo.post(t, createProduct, "p", crated).want(t, 400, "unit_of_measure")
	editor := caller{http.DefaultClient, server.URL(), proctest.Run(t, env, "token", "create", "--tenant", "default", "--role", "editor")}
	editor.post(t, "/api/v1/reference-data/tenant-codes", "u",
		`{"valueSet":"unit_of_measure","code":"crate","labels":[{"locale":"en","label":"Crate"}]}`).want(t, 200, "crate")
	demo.post(t, createProduct, "p", crated).want(t, 201, `"uom":"crate"`)
}

// deploy prepares an outside database as an operator would, and returns the settings and an editor's token.
func deploy(t *testing.T, settings ...string) (env []string, token string) {
	env = append(settings, "DATABASE_URL="+pgtest.URL(pgtest.New(t)))
	proctest.Run(t, env, "migrate")
	proctest.Run(t, env, "contributions", "sync")
	return env, proctest.Run(t, env, "token", "create", "--tenant", "acme", "--role", "editor")
}

func TestOutsideDatabaseNeedsATokenAndSwitchesApply(t *testing.T) {
	t.Parallel()
	env, token := deploy(t, "IDEMPOTENCY_ENABLED=false", "LOCK_DISTRIBUTED_ENABLED=false")
	server := proctest.Start(t, env)
	caller{client: http.DefaultClient, url: server.URL()}.post(t, createSupplier, "k", testSupplier).want(t, 401, "Unauthorized")
	editor := caller{http.DefaultClient, server.URL(), token}
	editor.post(t, createSupplier, "", testSupplier).want(t, 201, "SUP-TEST")
	editor.post(t, inventory.Prefix+"lock/status", "", `{}`).want(t, 404, "Not Found")
}
