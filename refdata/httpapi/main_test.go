package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/migrations"
	"github.com/acuan/acuan/refdata/refdatatest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const mount = "/api/v1/reference-data"

var description = sync.OnceValues(func() (*openapi3.T, error) { return openapi3.NewLoader().LoadFromData(openAPIYAML) })

// A tester is a test, or one case of a property test.
type tester interface {
	Helper()
	Fatal(args ...any)
}

// jsonOf is for strings and decoded JSON, which always encode.
func jsonOf(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// must(call())(t) is the call's value, or ends the test with its error. Go lets
// no other argument stand beside a call with two results, so t comes after.
func must[T any](value T, err error) func(tester) T {
	return func(tb tester) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

// tokenIsName takes the token "tenant/role", or "tenant/role/subject".
var tokenIsName = access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
	parts := strings.Split(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "/")
	if len(parts) < 2 {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return access.Principal{TenantID: parts[0], Subject: parts[len(parts)-1], Roles: []access.Role{access.Role(parts[1])}}, nil
})

// client calls one handler, and holds every response to the OpenAPI file.
type client struct {
	t       *testing.T
	handler *Handler
	pool    *pgxpool.Pool
	super   *pgxpool.Pool
	header  http.Header
}

func newClient(t *testing.T, adjust ...func(*Config)) client {
	t.Helper()
	pool := pgtest.New(t, migrations.Migrate, pgstore.Migrate)
	return client{t: t, super: pgtest.Super(t, pool)}.node(pool, adjust...)
}

// node is a steward's client of a new handler, with a Service of its own.
func (c client) node(pool *pgxpool.Pool, adjust ...func(*Config)) client {
	t := c.t
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	service := refdatatest.NewOn(t, pool, refdata.Config{Logger: logger})
	store := must(pgstore.New(pool, pgstore.Config{Logger: logger}))(c.t)
	t.Cleanup(store.Close)
	config := Config{Service: service, Store: store, Authenticator: tokenIsName, Logger: logger, TempDir: t.TempDir()}
	for _, change := range adjust {
		change(&config)
	}
	return client{t: t, handler: must(New(config))(c.t), pool: pool, super: c.super, header: http.Header{}}.as("acme/steward")
}

func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

func (c client) as(token string) client { return c.with("Authorization", "Bearer "+token) }
func (c client) key(key string) client  { return c.with("Idempotency-Key", key) }

func (c client) get(target string) response         { c.t.Helper(); return c.do("GET", target, "") }
func (c client) post(target, body string) response  { c.t.Helper(); return c.do("POST", target, body) }
func (c client) patch(target, body string) response { c.t.Helper(); return c.do("PATCH", target, body) }

func (c client) delete(target string) response {
	c.t.Helper()
	return c.do("DELETE", target, `{"reason":"withdrawn"}`)
}

func (c client) do(method, target, body string) response {
	c.t.Helper()
	return c.send(httptest.NewRequest(method, mount+target, strings.NewReader(body)))
}

// upload posts a form of names and contents.
func (c client) upload(target string, parts ...string) response {
	c.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(parts); i += 2 {
		if parts[i] == "file" {
			must(io.WriteString(must(form.CreateFormFile("file", "list.csv"))(c.t), parts[i+1]))(c.t)
		} else {
			must(0, form.WriteField(parts[i], parts[i+1]))(c.t)
		}
	}
	must(0, form.Close())(c.t)
	return c.with("Content-Type", form.FormDataContentType()).post(target, body.String())
}

func (c client) send(r *http.Request) response {
	c.t.Helper()
	r.Header = c.header.Clone()
	if r.Header["Idempotency-Key"] == nil {
		r.Header.Set("Idempotency-Key", uuid.NewString())
	}
	got := response{ResponseRecorder: httptest.NewRecorder(), t: c.t, asked: fmt.Sprintf("%s %.200q", r.Method, r.URL)}
	http.StripPrefix(mount, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.handler.ServeHTTP(w, r)
		got.pattern = r.Pattern
	})).ServeHTTP(got.ResponseRecorder, r)
	if got.Header().Get("Content-Type") == jsonType {
		dec := json.NewDecoder(bytes.NewReader(got.Body.Bytes()))
		dec.UseNumber()
		if err := dec.Decode(&got.tree); err != nil || dec.More() {
			c.t.Fatalf("%s: the body is not one JSON value: %v\n%.500s", got.asked, err, got.Body)
		}
	}
	got.holdToDescription(r)
	return got
}

// state changes with any write that lasts.
func (c client) state() (state struct{ journal, keys, versions int }) {
	c.t.Helper()
	must(0, c.super.QueryRow(context.Background(), `SELECT
		(SELECT count(*) FROM acuan.journal) + (SELECT count(*) FROM acuan.tenant_journal),
		(SELECT count(*) FROM acuan.idempotency_records),
		(SELECT coalesce(sum(version), 0) FROM acuan.value_sets) + (SELECT coalesce(sum(revision), 0) FROM acuan.tenant_revisions)`,
	).Scan(&state.journal, &state.keys, &state.versions))(c.t)
	return state
}

func (c client) createSet(key string) {
	c.t.Helper()
	c.post("/value-sets", `{"key":"`+key+`","name":"A list","overridePolicy":"tenant_extend_and_override"}`).ok()
}

// entry is the JSON of a code with an English label and further members.
func entry(code, label string, members ...string) string {
	labels := fmt.Sprintf(`"code":%s,"labels":[{"locale":"en","label":%s}]`, jsonOf(code), jsonOf(label))
	return "{" + strings.Join(append(members, labels), ",") + "}"
}

func entries(each ...string) string { return `{"codes":[` + strings.Join(each, ",") + `]}` }

func (c client) createCode(set, code, label string, members ...string) (id string) {
	c.t.Helper()
	return c.post("/value-sets/"+set+"/codes", entry(code, label, members...)).ok().at("data.code.id")
}

func (c client) override(set, code, label string, members ...string) (path string) {
	c.t.Helper()
	base := c.get("/value-sets/" + set + "/codes/" + code).ok().at("data.code.id")
	body := entry(code, label, append(members, `"valueSet":"`+set+`"`, `"baseCodeId":"`+base+`"`)...)
	return "/tenant-codes/" + c.post("/tenant-codes", body).ok().at("data.tenantCode.id")
}

// prepared returns the path of a dry run's import, and the body that commits it.
func prepared(set string, dryRun response) (path, commit string) {
	dryRun.t.Helper()
	return "/value-sets/" + set + "/imports/" + dryRun.ok().at("data.import.id"), `{"checksum":"` + dryRun.at("data.import.checksum") + `"}`
}

func (c client) load(set string, each ...string) (path string) {
	c.t.Helper()
	path, commit := prepared(set, c.post("/value-sets/"+set+"/imports", entries(each...)))
	c.post(path+"/commit", commit).ok()
	return path
}

type response struct {
	*httptest.ResponseRecorder
	t              *testing.T
	asked, pattern string
	tree           any
}

// largestValidated spares the validator bodies that would take it seconds.
const largestValidated = 256 << 10

func (r response) holdToDescription(request *http.Request) {
	r.t.Helper()
	if r.Body.Len() > largestValidated {
		return
	}
	spec := must(description())(r.t)
	// A request without a route is held to the error response that every route has.
	method, path, routed := strings.Cut(r.pattern, " ")
	if !routed {
		method = "GET"
		path = "/resolve"
	}
	item := spec.Paths.Value(path)
	route := &routers.Route{Spec: spec, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}
	err := openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
		Status:                 r.Code, Header: r.Header(), Body: io.NopCloser(bytes.NewReader(r.Body.Bytes())),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
	if err != nil {
		r.t.Errorf("%s: the response is not as described: %.1500s\n%.1000s", r.asked, err, r.Body)
	}
	// A 403 can have a code of the host's own.
	if r.Code >= http.StatusBadRequest && r.Code != http.StatusForbidden {
		listed := regexp.MustCompile(fmt.Sprintf(`- %d[^-]*\b%s\b`, r.Code, r.at("error.code")))
		if !listed.MatchString(strings.ReplaceAll(*spec.Components.Responses["Error"].Value.Description, "Retry-After", "")) {
			r.t.Errorf("%s: %d %s is not described", r.asked, r.Code, r.at("error.code"))
		}
	}
}

func (r response) ok() response {
	r.t.Helper()
	if r.Code != http.StatusOK {
		r.t.Fatalf("%s: status %d, want 200: %.500s", r.asked, r.Code, r.Body)
	}
	return r
}

// refused checks the status, the code and that the message has each of the words.
func (r response) refused(status int, code string, words ...string) response {
	r.t.Helper()
	if r.Code != status || r.at("error.code") != code {
		r.t.Errorf("%s: status %d, want %d %s: %.500s", r.asked, r.Code, status, code, r.Body)
		return r
	}
	for _, word := range words {
		if !strings.Contains(r.at("error.message"), word) {
			r.t.Errorf("%s: the message lacks %q: %.500s", r.asked, word, r.Body)
		}
	}
	return r
}

func (r response) invalid(words ...string) response {
	r.t.Helper()
	return r.refused(http.StatusBadRequest, "VALIDATION_ERROR", words...)
}

func (r response) notFound() { r.t.Helper(); r.refused(http.StatusNotFound, "NOT_FOUND") }

// at follows a dotted path. A * takes every item of a list, and a # counts them.
func (r response) at(path string) string { return follow(r.tree, strings.Split(path, ".")) }

func follow(node any, steps []string) string {
	if len(steps) == 0 {
		if text, ok := node.(string); ok {
			return text
		}
		return jsonOf(node)
	}
	switch node := node.(type) {
	case map[string]any:
		if child, ok := node[steps[0]]; ok {
			return follow(child, steps[1:])
		}
	case []any:
		if steps[0] == "#" {
			return strconv.Itoa(len(node))
		}
		var items []string
		for i, item := range node {
			if steps[0] == "*" || steps[0] == strconv.Itoa(i) {
				items = append(items, follow(item, steps[1:]))
			}
		}
		return strings.Join(items, ",")
	}
	return "(absent)"
}

// has checks pairs of a path and what is there.
func (r response) has(pairs ...string) response {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.at(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s: %s is %.300q, want %.300q\n%.500s", r.asked, pairs[i], got, pairs[i+1], r.Body)
		}
	}
	return r
}

func (r response) hasHeader(name, want string) response {
	r.t.Helper()
	if got := r.Header().Get(name); got != want {
		r.t.Errorf("%s: header %s is %q, want %q", r.asked, name, got, want)
	}
	return r
}
