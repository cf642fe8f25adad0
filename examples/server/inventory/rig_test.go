package inventory

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	idA = "0198a000-aaaa-7000-8000-00000000000a"
	idB = "0198a000-bbbb-7000-8000-00000000000b"
	idC = "0198a000-cccc-7000-8000-00000000000c"
)

// A rig is the handler on a real database, and a client of it.
type rig struct {
	t *testing.T
	Config
	url string
}

// tokens accepts "tenant/role".
var tokens = access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	tenant, role, ok := strings.Cut(token, "/")
	if !ok {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return access.Principal{TenantID: tenant, Subject: role, Roles: []access.Role{access.Role(role)}}, nil
})

func as(token string) string { return "Authorization: Bearer " + token }

type codesFunc func(context.Context, string, refdata.Check) (refdata.Verdict, error)

func (f codesFunc) Validate(ctx context.Context, tenant string, c refdata.Check) (refdata.Verdict, error) {
	return f(ctx, tenant, c)
}

// must(f())(t) returns the value of f, and ends the test if f fails.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newRig(t *testing.T, changes ...func(*Config)) *rig {
	return rigOn(t, pgtest.New(t, Migrate, pgstore.Migrate), changes...)
}

func rigOn(t *testing.T, pool *pgxpool.Pool, changes ...func(*Config)) *rig {
	keys := must(pgstore.New(pool, pgstore.Config{CleanupInterval: pgstore.NoCleanup}))(t)
	t.Cleanup(keys.Close)
	config := Config{
		Pool: pool, Codes: must(contribution.StaticPort(samples.Module()))(t), Authenticator: tokens, LocalDemo: true,
		Keys: keys, Locker: newLocker(t, lock.NewMemoryStore()), LockWait: 20 * time.Second,
		Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	for _, change := range changes {
		change(&config)
	}
	server := httptest.NewServer(must(New(config))(t))
	t.Cleanup(server.Close)
	return &rig{t, config, server.URL + Prefix}
}

func newLocker(t *testing.T, store lock.Store) *lock.Locker {
	locker := must(lock.New(store, lock.Config{}))(t)
	t.Cleanup(func() { _ = locker.Close() })
	return locker
}

type answer struct {
	t *testing.T
	*http.Response
	asked, body string
}

// post sends a fresh key unless the headers, each "Name: value", give one. An empty value removes a header.
func (r *rig) post(path, body string, headers ...string) answer {
	return r.do(http.MethodPost, path, body, append([]string{"Idempotency-Key: " + idempotency.GenerateKey("")}, headers...)...)
}

func (r *rig) do(method, path, body string, headers ...string) answer {
	request := must(http.NewRequest(method, r.url+path, strings.NewReader(body)))(r.t)
	for _, header := range headers {
		switch name, value, _ := strings.Cut(header, ": "); {
		case name == "Host":
			request.Host = value
		case value == "":
			request.Header.Del(name)
		default:
			request.Header.Set(name, value)
		}
	}
	response := must(http.DefaultClient.Do(request))(r.t)
	defer response.Body.Close()
	return answer{r.t, response, fmt.Sprintf("%s %.300s %.100q", path, body, headers), string(must(io.ReadAll(response.Body))(r.t))}
}

// get follows a path such as "data/0/stock". It gives text without its quotes, other
// values as JSON, and "absent" if there is none.
func (a answer) get(path string) string {
	value := jsontext.Value(a.body)
	for step := range strings.SplitSeq(path, "/") {
		var list []jsontext.Value
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else {
			value = members(value)[column(step)]
		}
	}
	if value.Kind() == '"' {
		return unquote(value)
	}
	return cmp.Or(string(value), "absent")
}

// is checks the status and facts of the forms "path=value" and "path~part".
func (a answer) is(status int, facts ...string) answer {
	a.t.Helper()
	if a.StatusCode != status {
		a.t.Errorf("%s\ngave %d, want %d: %.600s", a.asked, a.StatusCode, status, a.body)
		return a
	}
	for _, fact := range facts {
		at := strings.IndexAny(fact, "=~")
		got, want := a.get(fact[:at]), fact[at+1:]
		if got != want && (fact[at] == '=' || !strings.Contains(got, want)) {
			a.t.Errorf("%s\ngave %q, want %s: %.600s", a.asked, got, fact, a.body)
		}
	}
	return a
}

func (a answer) hasHeader(name, want string) answer {
	a.t.Helper()
	if got := a.Header.Get(name); got != want {
		a.t.Errorf("%s\ngave %s: %q, want %q", a.asked, name, got, want)
	}
	return a
}

func (a answer) replays(first answer) {
	a.t.Helper()
	a.is(first.StatusCode).hasHeader("Idempotent-Replayed", "true")
	if a.body != first.body {
		a.t.Errorf("the replay is %s, want %s", a.body, first.body)
	}
}

func (r *rig) addProduct(id string, stock int, headers ...string) {
	r.t.Helper()
	r.post("item-product/create", fmt.Sprintf(`{"item_product_id":%q,"product_code":%[1]q,"product_name":"Bolt","uom":"pcs","stock":%d}`, id, stock), headers...).is(201)
}

func (r *rig) product(id string, headers ...string) answer {
	return r.post("item-product/first", `{"where":{"key":"item_product_id","value":"`+id+`"}}`, headers...)
}

func adjustBy(id, delta string) string {
	return `{"item_product_id":"` + id + `","adjustments":[{"field":"stock","value":` + delta + `}]}`
}
