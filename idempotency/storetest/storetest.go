package storetest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
)

// patience bounds a wait for something that must happen.
const patience = 20 * time.Second

// Run tests a store, which takes about three seconds. It calls connect once for each of two
// servers. Every store that connect returns must see the same keys; it may be the same store
// each time. A store need not be empty, and must let 8 claims be open at once.
func Run(t *testing.T, connect func(t *testing.T) idempotency.Store) {
	t.Helper()
	stores := [2]idempotency.Store{connect(t), connect(t)}
	group := func(tests map[string]func(*suite)) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(&suite{T: t, stores: stores, scope: rand.Text()}) })
		}
	}
	var clock sync.WaitGroup // these mostly sleep, so they run beside the rest
	defer clock.Wait()
	clock.Go(func() { group(map[string]func(*suite){"a record lasts for its TTL": recordExpires}) })
	clock.Go(func() {
		group(map[string]func(*suite){
			"an abandoned claim lasts for its lease": abandonedClaim,
			"work may outlast its lease":             workOutlastsLease,
		})
	})
	group(map[string]func(*suite){
		"a retry gets the same response":        replays,
		"a replay has the handler's headers":    replaysHeaders,
		"concurrent duplicates run once":        duplicatesRunOnce,
		"another request is a conflict":         conflicts,
		"a duplicate waits only so long":        waitIsBounded,
		"a failure or panic frees the key":      failureFreesKey,
		"a redirect or a kept failure is final": finalAnswers,
		"a waiter takes over from a failure":    waiterTakesOver,
		"callers do not share keys":             callersAreApart,
		"an empty key is never a shared record": emptyKeys,
		"a client may hang up":                  clientHangsUp,
		"a past deadline leaves no claim":       pastDeadline,
		"a response that is not kept runs once": unkeptResponse,
		"Do runs once":                          doRunsOnce,
	})
}

// A suite is one test's view of the stores. Its scope keeps its keys apart from all others.
type suite struct {
	*testing.T
	stores [2]idempotency.Store
	scope  string
	runs   atomic.Int64
}

func (s *suite) engine(node int, config idempotency.Config) *idempotency.Engine {
	s.Helper()
	config.Scope = func(r *http.Request) string { return s.scope + r.Header.Get("Caller") }
	engine, err := idempotency.New(s.stores[node], config)
	if err != nil {
		s.Fatal(err)
	}
	return engine
}

// servers guards a handler on each of the stores, and counts its runs.
func (s *suite) servers(config idempotency.Config, handler http.HandlerFunc) (here, there http.Handler) {
	counted := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.runs.Add(1)
		handler(w, r)
	})
	return s.engine(0, config).Require(counted), s.engine(1, config).Require(counted)
}

// created answers with bytes that differ on every run, and that are not text.
func created(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusCreated)
	_, _ = io.WriteString(w, "\x00\xff"+rand.Text())
}

// A gate holds the first run of a handler until the test lets it go.
type gate struct {
	entered chan struct{}
	open    func()
	opened  chan struct{}
	used    atomic.Bool
}

func (s *suite) gate() *gate {
	g := &gate{entered: make(chan struct{}), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	s.Cleanup(g.open)
	return g
}

// pass reports whether this was the first run.
func (g *gate) pass() bool {
	if g.used.Swap(true) {
		return false
	}
	close(g.entered)
	<-g.opened
	return true
}

func (g *gate) created(w http.ResponseWriter, r *http.Request) {
	g.pass()
	created(w, r)
}

// hold starts a request and returns once its handler is at the gate.
func (s *suite) hold(g *gate, h http.Handler, r *http.Request) <-chan *httptest.ResponseRecorder {
	s.Helper()
	response := start(h, r)
	select {
	case <-g.entered:
	case w := <-response:
		s.Fatalf("got %d %q before the handler ran", w.Code, w.Body)
	}
	return response
}

func request(key, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/orders", strings.NewReader(body))
	r.Header.Set(idempotency.KeyHeader, key)
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func start(h http.Handler, r *http.Request) <-chan *httptest.ResponseRecorder {
	response := make(chan *httptest.ResponseRecorder, 1)
	go func() { response <- serve(h, r) }()
	return response
}

func isReplay(w *httptest.ResponseRecorder) bool {
	return w.Header().Get(idempotency.ReplayedHeader) == "true"
}

func describe(w *httptest.ResponseRecorder) string {
	return fmt.Sprintf("%d %.200q (replayed: %t)", w.Code, w.Body, isReplay(w))
}

func (s *suite) wantFresh(w *httptest.ResponseRecorder, status int) *httptest.ResponseRecorder {
	s.Helper()
	if w.Code != status || isReplay(w) {
		s.Errorf("got %s, want a fresh %d", describe(w), status)
	}
	return w
}

func (s *suite) wantReplay(w, first *httptest.ResponseRecorder) {
	s.Helper()
	if w.Code != first.Code || w.Body.String() != first.Body.String() || !isReplay(w) {
		s.Errorf("got %s, want a replay of %s", describe(w), describe(first))
	}
}

func (s *suite) wantRuns(want int64) {
	s.Helper()
	if got := s.runs.Load(); got != want {
		s.Errorf("the work ran %d times, want %d", got, want)
	}
}
