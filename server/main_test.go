package server_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/redistest"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(pgtest.Suite{M: m}, goleak.IgnoreAnyFunction(redistest.DelayedRefresh))
}

const (
	api     = "/api/v1/reference-data"
	oneCode = api + "/resolve?valueSet=currency&code=IDR"
	// patience bounds a wait for something that must happen.
	patience = 20 * time.Second
)

// node is a Server with the samples, on a loopback port.
type node struct {
	*server.Server
	t      testing.TB
	config server.Config
	web    *httptest.Server
	log    *logBuffer
}

func start(t testing.TB, config server.Config) *node {
	t.Helper()
	if config.Pool == nil {
		config.Pool = pgtest.New(t, server.Migrate)
	}
	n := &node{t: t, log: &logBuffer{}}
	if config.Logger == nil {
		config.Logger = n.log.logger(slog.LevelDebug)
	}
	var err error
	n.Server, err = server.New(t.Context(), config)
	must(t, err)
	n.config = config
	n.web = httptest.NewServer(n)
	t.Cleanup(func() {
		n.web.Close()
		must(t, n.Close())
	})
	_, err = contribution.Sync(t.Context(), n.Service(), samples.Module())
	must(t, err)
	return n
}

func (n *node) token(tenant string, role access.Role) (server.Token, string) {
	n.t.Helper()
	token, secret, err := server.CreateToken(n.t.Context(), n.config.Pool, server.TokenInput{TenantID: tenant, Role: role})
	must(n.t, err)
	return token, secret
}

func (n *node) secret(tenant string, role access.Role) string {
	n.t.Helper()
	_, secret := n.token(tenant, role)
	return secret
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

// send makes a request; headers are names and values in turn.
func (n *node) send(method, path, token string, body io.Reader, headers ...string) answer {
	r, err := http.NewRequestWithContext(n.t.Context(), method, n.web.URL+path, body)
	if err != nil {
		return answer{err: err}
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := n.web.Client().Transport.RoundTrip(r)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text), err}
}

func (n *node) get(path, token string, headers ...string) answer {
	return n.send(http.MethodGet, path, token, nil, headers...)
}

func (n *node) post(path, token, key, body string) answer {
	return n.send(http.MethodPost, path, token, strings.NewReader(body), "Idempotency-Key", key, "Content-Type", "application/json")
}

func (a answer) want(t testing.TB, status int, parts ...string) answer {
	t.Helper()
	if a.err != nil || a.status != status {
		t.Fatalf("got %d %.500s (%v), want %d", a.status, a.body, a.err, status)
	}
	contains(t, a.body, parts...)
	return a
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from %.3000s", part, text)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, within time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(within); ; time.Sleep(10 * time.Millisecond) {
		late := time.Now().After(deadline)
		if holds() {
			return
		}
		if late {
			t.Fatalf("not within %s: %s", within, what)
		}
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) logger(level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: level}))
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
