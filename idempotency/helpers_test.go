package idempotency_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/acuan/acuan/idempotency"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMemory(t testing.TB) *idempotency.MemoryStore {
	t.Helper()
	store, err := idempotency.NewMemoryStore(idempotency.MemoryConfig{})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func newEngine(t testing.TB, config idempotency.Config) *idempotency.Engine {
	t.Helper()
	return engineOn(t, newMemory(t), config)
}

func engineOn(t testing.TB, store idempotency.Store, config idempotency.Config) *idempotency.Engine {
	t.Helper()
	if config.Scope == nil {
		config.Scope = idempotency.SingleCaller
	}
	config.Logger = slog.New(slog.DiscardHandler)
	engine, err := idempotency.New(store, config)
	check(t, err)
	return engine
}

// echo answers 201 with the request's body, and counts its runs.
type echo struct{ runs atomic.Int64 }

func (e *echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.runs.Add(1)
	w.WriteHeader(http.StatusCreated)
	_, _ = io.Copy(w, r.Body)
}

// post makes a request with the key, unless that is empty, and with pairs of further headers.
func post(target, key, body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, target, strings.NewReader(body))
	if key != "" {
		r.Header.Set(idempotency.KeyHeader, key)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

// The ways in which a request can be answered, other than a refusal with its status.
const (
	fresh    = http.StatusCreated
	replayed = -http.StatusCreated
)

func expect(t testing.TB, h http.Handler, r *http.Request, want int) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	got := w.Code
	if w.Header().Get(idempotency.ReplayedHeader) == "true" {
		got = -got
	}
	if got != want {
		t.Errorf("%s %s gave %d %.200q, want %d (negative for a replay)", r.Method, r.URL, got, w.Body, want)
	}
	return w
}

// faulty is a store whose steps fail with the errors that are set.
type faulty struct {
	idempotency.Store
	claim, complete error
	renew           func() error
	transactional   bool
}

type faultyClaim struct {
	idempotency.Claim
	store *faulty
}

func (f *faulty) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	if f.claim != nil {
		return idempotency.Answer{}, f.claim
	}
	answer, err := f.Store.Claim(ctx, a)
	if answer.Claim != nil {
		answer.Claim = faultyClaim{answer.Claim, f}
	}
	return answer, err
}

func (c faultyClaim) Bind(ctx context.Context) (context.Context, bool) {
	return ctx, c.store.transactional
}

func (c faultyClaim) Renew(context.Context) error { return c.store.renew() }

func (c faultyClaim) Complete(ctx context.Context, result []byte) error {
	if c.store.complete != nil {
		_ = c.Release(ctx)
		return c.store.complete
	}
	return c.Claim.Complete(ctx, result)
}
