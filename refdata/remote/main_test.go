package remote_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/remote"
	"github.com/acuan/acuan/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(pgtest.Suite{M: m}) }

var (
	quiet   = slog.New(slog.DiscardHandler)
	steward = refdata.Actor{Subject: "steward"}
)

const set = "unit"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	// Shorter than a request for changes lasts, so that its mere end does not count.
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// A node is a server on a real port, behind a relay that a test can break.
type node struct {
	*refdata.Service
	t    *testing.T
	pool *pgxpool.Pool
	http *httptest.Server
	link *relay.Relay
	sent atomic.Int64 // bytes of response bodies
}

// newWorld has the set with KG, which the tenant acme calls "Kilo".
func newWorld(t *testing.T) *node {
	t.Parallel()
	n := startNode(t, pgtest.New(t, server.Migrate))
	in := refdata.ValueSetInput{Key: set, Name: "Units", OverridePolicy: refdata.PolicyExtendAndOverride}
	check(t, errOf(n.CreateValueSet(t.Context(), steward, in)))
	kg, err := n.CreateCode(t.Context(), steward, set, refdata.CodeInput{Code: "KG", Labels: en("Kilogram")})
	check(t, err)
	own := refdata.TenantCodeInput{ValueSet: set, BaseCodeID: kg.ID, Code: "KG", Labels: en("Kilo")}
	check(t, errOf(n.CreateTenantCode(t.Context(), refdata.Actor{TenantID: "acme", Subject: "editor"}, own)))
	return n
}

type countingWriter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.count.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func (w countingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func startNode(t *testing.T, pool *pgxpool.Pool) *node {
	handler, err := server.New(t.Context(), server.Config{Pool: pool, Logger: quiet, DisableLocks: true})
	check(t, err)
	n := &node{Service: handler.Service(), t: t, pool: pool}
	n.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(countingWriter{ResponseWriter: w, count: &n.sent}, r)
	}))
	t.Cleanup(n.http.Close)
	t.Cleanup(func() { check(t, handler.Close()) })
	n.link = relay.New(t, n.http.Listener.Addr().String())
	return n
}

func en(label string) []refdata.Label { return []refdata.Label{{Locale: "en", Label: label}} }

func (n *node) relabel(label string) {
	n.t.Helper()
	ref := refdata.CodeRef{ValueSet: set, Code: "KG"}
	check(n.t, errOf(n.UpdateCode(n.t.Context(), steward, ref, refdata.CodePatch{Labels: patch.Value(en(label))})))
}

// config has a new token of a tenant or, for "", of all tenants.
func (n *node) config(tenant string) remote.Config {
	_, secret, err := server.CreateToken(n.t.Context(), n.pool, server.TokenInput{TenantID: tenant, AllTenants: tenant == "", Role: access.Reader})
	check(n.t, err)
	return remote.Config{URL: "http://" + n.link.Addr(), Token: secret, Logger: quiet}
}

type client struct {
	*remote.Port
	t *testing.T
}

func open(t *testing.T, config remote.Config) client {
	t.Helper()
	port, err := remote.New(t.Context(), config)
	check(t, err)
	t.Cleanup(port.Close)
	return client{Port: port, t: t}
}

// label is that of KG, or the kind of the refusal.
func (c client) label(tenant string) string {
	code, err := c.ResolveCode(c.t.Context(), tenant, set, "KG", refdata.Options{})
	if refusal, ok := errors.AsType[*refdata.Error](err); ok {
		return string(refusal.Code)
	}
	check(c.t, err)
	return code.Label
}

const unavailable = string(refdata.ErrUnavailable)

func (c client) want(tenant, label string) {
	c.t.Helper()
	if got := c.label(tenant); got != label {
		c.t.Errorf("tenant %q gets %q, want %q", tenant, got, label)
	}
}

func (c client) await(tenant, label string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("tenant %q gets %q", tenant, label), func() bool { return c.label(tenant) == label })
}

func (c client) awaitConnected(connected bool) {
	c.t.Helper()
	eventually(c.t, fmt.Sprint("Connected is ", connected), func() bool { return c.Status().Connected == connected })
}
