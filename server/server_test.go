package server_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/internal/migrate"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

const newSet = `{"key":"colour","name":"Colour","overridePolicy":"none"}`

func TestAHostMountsItUnderAPrefixWithItsOwnSignIn(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"/host/lists", "/api"} {
		var calls atomic.Int32
		n := start(t, server.Config{Prefix: prefix + "/", Authenticator: access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
			calls.Add(1)
			if r.Header.Get("X-User") == "" {
				return access.Principal{}, access.ErrUnauthenticated
			}
			return access.Principal{TenantID: "acme", Subject: r.Header.Get("X-User"), Roles: []access.Role{access.Steward}}, nil
		})})
		n.Routes().HandleFunc("GET /whoami", func(w http.ResponseWriter, r *http.Request) {
			who, err := n.Authenticator().Authenticate(r)
			fmt.Fprint(w, who.Subject, err)
		})
		for _, arriving := range []string{prefix, ""} {
			n.get(arriving+oneCode, "", "X-User", "ayu").want(t, 200, "Indonesian Rupiah")
			n.get(arriving+"/whoami", "", "X-User", "ayu").want(t, 200, "ayu<nil>")
			n.get(arriving+"/healthz", "").want(t, 200)
			if to := n.get(arriving+"/", "").want(t, 303).header.Get("Location"); to != prefix+"/admin/" {
				t.Errorf("the root leads to %s", to)
			}
		}
		if calls.Load() != 6 {
			t.Errorf("the Authenticator was called %d times for 6 requests", calls.Load())
		}
		n.get(prefix+oneCode, n.secret("acme", access.Steward)).want(t, 401)
		n.get(prefix+"/nothing", "").want(t, 404)
	}
}

func TestCodesWithSlashesAndDotsReachTheAPI(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Prefix: "/p"})
	token := n.secret("acme", access.Steward)
	codes := "/p" + api + "/value-sets/currency/codes"
	for code, escaped := range map[string]string{"a/b": "a%2Fb", "..": "%2E%2E", "50%": "50%25"} {
		n.post(codes, token, escaped, `{"code":"`+code+`","labels":[{"locale":"en","label":"x"}]}`).want(t, 200)
		n.get(codes+"/"+escaped, token).want(t, 200, `"code":"`+code+`"`)
	}
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	anyone := access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) { return access.Principal{}, nil })
	for want, config := range map[string]server.Config{
		"Config.Pool":      {},
		"Config.Prefix":    {Pool: pool, Prefix: "lists"},
		"Config.Limits":    {Pool: pool, Limits: server.Limits{Imports: -1}},
		"Audience":         {Pool: pool, OIDC: server.OIDC{Issuer: "http://127.0.0.1:1"}},
		"exclude":          {Pool: pool, OIDC: server.OIDC{Issuer: "http://127.0.0.1:1", Audience: "a"}, Authenticator: anyone},
		"migration is due": {Pool: pool},
	} {
		if _, err := server.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestMigrationFilesMakeTheWholeSchema(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	names, err := fs.Glob(server.Migrations(), "*.sql")
	must(t, err)
	for _, name := range names {
		if err := server.CheckSchema(t.Context(), pool); !errors.Is(err, migrate.ErrDue) {
			t.Fatalf("before %s: %v", name, err)
		}
		sql, err := fs.ReadFile(server.Migrations(), name)
		must(t, err)
		_, err = pool.Exec(t.Context(), string(sql))
		must(t, err)
	}
	n := start(t, server.Config{Pool: pool})
	n.post(api+"/value-sets", n.secret("acme", access.Steward), "k", newSet).want(t, 200)
}

func TestAForeignHostIsRefusedOnLoopback(t *testing.T) {
	t.Parallel()
	plain := start(t, server.Config{})
	proxied := start(t, server.Config{Pool: plain.config.Pool, AllowedHosts: []string{"Lists.Example.com"}})
	open := start(t, server.Config{Pool: plain.config.Pool, AllowedHosts: []string{"*"}})
	for host, want := range map[string][3]int{
		"localhost:3080":         {200, 200, 200},
		"LOCALHOST.":             {200, 200, 200},
		"[::1]:3080":             {200, 200, 200},
		"10.0.0.7":               {200, 200, 200},
		"lists.example.com:443":  {403, 200, 200},
		"other.example":          {403, 403, 200},
		"localhost.example":      {403, 403, 200},
		"127.0.0.1.example:3080": {403, 403, 200},
	} {
		for i, n := range []*node{plain, proxied, open} {
			if got := n.get("/healthz", "", "Host", host); got.status != want[i] {
				t.Errorf("server %d answers %d to %s, want %d", i, got.status, host, want[i])
			}
		}
	}
	plain.get(oneCode, plain.secret("acme", access.Reader), "Host", "other.example").want(t, 403, "HOST_NOT_ALLOWED")
	plain.get("/admin/login", "", "Host", "other.example").want(t, 403)
}

func TestTheCorrelationIDReachesTheAnswerTheAuditTrailAndTheLog(t *testing.T) {
	t.Parallel()
	log := &logBuffer{}
	n := start(t, server.Config{Logger: log.logger(slog.LevelInfo)})
	token := n.secret("acme", access.Steward)

	for _, unfit := range []string{"", "a\tb", strings.Repeat("x", 2000)} {
		got := n.get(oneCode, token, "X-Correlation-ID", unfit).want(t, 200)
		id := got.header.Get("X-Correlation-ID")
		must(t, uuid.Validate(id))
		contains(t, got.body, id)
	}
	for _, fit := range []string{"pesanan-№17", strings.Repeat("x", 1000)} {
		n.get(oneCode, token, "X-Correlation-ID", fit).want(t, 200, fit)
	}
	if log.String() != "" {
		t.Errorf("reads were logged:\n%s", log)
	}

	n.send("POST", api+"/value-sets", token, strings.NewReader(newSet), "Idempotency-Key", "k", "Content-Type", "application/json",
		"X-Correlation-ID", "order-17").want(t, 200, "order-17")
	n.get(api+"/audit?valueSet=colour", token).want(t, 200, `"correlationId":"order-17"`)
	contains(t, log.String(), "method=POST", "status=200", "tenant=acme", "correlationId=order-17")
}

func TestAPanicIsALogged500(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{InFlight: 1}})
	n.Routes().HandleFunc("/early", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "3")
		panic("out of ink")
	})
	n.Routes().HandleFunc("/late", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		panic("out of paper")
	})
	got := n.get("/early", "", "X-Correlation-ID", "c-1").want(t, 500, "INTERNAL_ERROR", "c-1")
	if strings.Contains(got.body, "ink") {
		t.Errorf("the client saw the cause: %s", got.body)
	}
	if got := n.get("/late", ""); got.err == nil {
		t.Errorf("half a response passed for a whole one: %d %s", got.status, got.body)
	}
	contains(t, n.log.String(), "out of ink", "out of paper", "correlationId=c-1", "server_test.go")
	n.get(oneCode, n.secret("acme", access.Reader)).want(t, 200)
}

func TestMetricsTakeNoLabelFromARequest(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{ServeMetrics: true})
	token := n.secret("marker-tenant", access.Steward)
	n.get(oneCode, token).want(t, 200)
	n.get(api+"/value-sets/marker", token).want(t, 404)
	n.get("/marker", token).want(t, 404)
	n.get("/admin/marker", token)
	n.get("/admin/login", "")
	n.send("MARKER", api+"/marker", token, nil).want(t, 404)
	n.Routes().HandleFunc("/orders/{id}/", func(http.ResponseWriter, *http.Request) {})
	for _, method := range []string{http.MethodGet, http.MethodConnect} {
		n.send(method, "/orders/marker", "", nil).want(t, 307)
	}
	for range 2 {
		n.post(api+"/value-sets", token, "marker", newSet).want(t, 200)
	}
	lease, err := n.Locker().TryAcquire(t.Context(), lock.Request{Namespace: "marker", Keys: []string{"marker"}})
	must(t, err)
	must(t, lease.Release())

	got := n.get("/metrics", "").want(t, 200,
		`acuan_http_request_duration_seconds_count{area="api",method="GET",route="GET /resolve",status="200"} 1`,
		`area="admin",method="GET",route="/login",status="200"} 1`,
		`acuan_idempotency_requests_total{outcome="replayed"} 1`,
		`acuan_refdata_operation_duration_seconds_count{operation="write",result="ok"}`,
		`acuan_lock_duration_seconds_count{event="released"} 1`,
		"acuan_http_requests_in_flight 0")
	if strings.Contains(strings.ToLower(got.body), "marker") {
		t.Errorf("a request's text is in the metrics:\n%s", got.body)
	}
}

func TestCloseReleasesLeasesAndRefusesRequests(t *testing.T) {
	t.Parallel()
	for _, config := range []server.Config{{}, {Redis: redistest.New(t).Client(t)}} {
		first := start(t, config)
		second := start(t, first.config)
		request := lock.Request{Namespace: "orders", Keys: []string{"17"}, TTL: time.Hour}
		_, err := first.Locker().TryAcquire(t.Context(), request)
		must(t, err)
		if _, err := second.Locker().TryAcquire(t.Context(), request); !errors.Is(err, lock.ErrNotAcquired) {
			t.Fatalf("a second node got a held lock: %v", err)
		}
		must(t, first.Close())
		_, err = second.Locker().TryAcquire(t.Context(), request)
		must(t, err)
		first.get("/readyz", "").want(t, 503)
		if _, err := first.Authenticator().Authenticate(bearer(second.secret("acme", access.Reader))); err == nil {
			t.Error("a closed server vouched for a token")
		}
	}
}

func bearer(token string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://localhost"+oneCode, nil)
	r.Header.Set("Authorization", "bearer "+token)
	return r
}

func TestASharedRedisReplaysOnlyADatabasesOwnWrites(t *testing.T) {
	t.Parallel()
	redis := redistest.New(t)
	for range 2 {
		pool := pgtest.New(t) // not a copy of a template, which would be the same installation
		must(t, server.Migrate(t.Context(), pool))
		n := start(t, server.Config{Pool: pool, Redis: redis.Client(t)})
		_, token, err := server.CreateToken(t.Context(), pool, server.TokenInput{TenantID: "acme", Subject: "ayu", Role: access.Steward})
		must(t, err)
		for _, want := range []string{"", "true"} {
			if got := n.post(api+"/value-sets", token, "k", newSet).want(t, 200).header.Get("Idempotent-Replayed"); got != want {
				t.Fatalf("Idempotent-Replayed is %q, want %q", got, want)
			}
		}
		n.get(api+"/value-sets/colour", token).want(t, 200)
	}
	reply, err := redis.Command("DBSIZE")
	must(t, err)
	if keys, _ := reply.AsInt64(); keys != 2 {
		t.Errorf("Redis has %d keys, want one for each database", keys)
	}
}

func TestMetricsAreServedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	start(t, server.Config{}).get("/metrics", "").want(t, 404)
}
