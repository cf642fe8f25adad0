package idempotency_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
)

// guarded counts the runs of a handler on a store with a transaction, or without one.
func guarded(t *testing.T, transactional bool, handler http.HandlerFunc) (http.Handler, *atomic.Int64) {
	t.Helper()
	runs := new(atomic.Int64)
	engine := engineOn(t, &faulty{Store: newMemory(t), transactional: transactional}, idempotency.Config{})
	return engine.Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		runs.Add(1)
		handler(w, r)
	})), runs
}

func wantRuns(t *testing.T, runs *atomic.Int64, want int64) {
	t.Helper()
	if got := runs.Load(); got != want {
		t.Errorf("the handler ran %d times, want %d", got, want)
	}
}

func TestWritingNothingIsNoSuccess(t *testing.T) {
	for transactional, want := range map[bool]int64{true: 2, false: 1} {
		h, runs := guarded(t, transactional, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/orders/1")
			idempotency.AfterCommit(r.Context(), func(context.Context) { t.Error("AfterCommit ran") })
		})
		for range 2 {
			w := expect(t, h, post("/", "k", ""), http.StatusInternalServerError)
			if !strings.Contains(w.Body.String(), "no_response") || w.Header().Get("Location") != "" {
				t.Errorf("got %v %s, want the refusal alone", w.Header(), w.Body)
			}
		}
		wantRuns(t, runs, want)
	}
}

func TestWhichRedirectsAreSuccesses(t *testing.T) {
	for status, retry := range map[int]int{301: -301, 302: -302, 303: -303, 304: 304, 307: 307, 308: 308} {
		h, _ := guarded(t, true, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/thanks", status) })
		expect(t, h, post("/", "k", ""), status)
		if got := expect(t, h, post("/", "k", ""), retry).Header().Get("Location"); got != "/thanks" {
			t.Errorf("the retry of a %d leads to %q", status, got)
		}
	}
}

func TestTransportDoesNotRepeatAKeptFailure(t *testing.T) {
	h, runs := guarded(t, false, func(w http.ResponseWriter, r *http.Request) {
		idempotency.Keep(r.Context())
		http.Error(w, "the bank did not answer", http.StatusGatewayTimeout)
	})
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		h.ServeHTTP(w, r)
	}))
	defer server.Close()
	client := &http.Client{Transport: &idempotency.Transport{Base: server.Client().Transport, MinBackoff: time.Millisecond}}
	resp, err := client.Post(server.URL, "text/plain", nil)
	check(t, err)
	defer resp.Body.Close()
	wantResponse(t, resp, http.StatusGatewayTimeout, "the bank did not answer\n")
	wantRuns(t, runs, 1)
	if got := requests.Load(); got != 2 {
		t.Errorf("the client sent %d requests, want it to stop at the first replay", got)
	}
}

func TestKeepSpendsTheKeyOfAHandlerThatPanics(t *testing.T) {
	for _, transactional := range []bool{false, true} {
		h, runs := guarded(t, transactional, func(_ http.ResponseWriter, r *http.Request) {
			idempotency.Keep(r.Context())
			panic("broken")
		})
		func() {
			defer func() { _ = recover() }()
			h.ServeHTTP(httptest.NewRecorder(), post("/", "k", ""))
		}()
		expect(t, h, post("/", "k", ""), http.StatusInternalServerError)
		wantRuns(t, runs, 1)
	}
}

func TestDoReplaysAKeptError(t *testing.T) {
	engine := newEngine(t, idempotency.Config{})
	declined := errors.New("the card was declined")
	replayed, err := do(t.Context(), engine, func(ctx context.Context) error {
		idempotency.Keep(ctx)
		return declined
	})
	if replayed || !errors.Is(err, declined) {
		t.Errorf("the first call gave replayed %t, %v", replayed, err)
	}
	replayed, err = do(t.Context(), engine, nothing)
	if !replayed || err == nil || err.Error() != declined.Error() {
		t.Errorf("the second call gave replayed %t, %v", replayed, err)
	}
	if idempotency.Keep(t.Context()) {
		t.Error("Keep reported true outside any work")
	}
}

func TestTransactionOutlivesItsClientsOnlySoLong(t *testing.T) {
	for retries, want := range map[int]time.Duration{0: idempotency.DefaultLinger, 1: 2 * idempotency.DefaultLinger} {
		synctest.Test(t, func(t *testing.T) {
			ctx, hangUp := context.WithCancel(t.Context())
			var h http.Handler
			h, _ = guarded(t, true, func(w http.ResponseWriter, r *http.Request) {
				time.Sleep(time.Hour) // no bound while the client waits
				hangUp()
				left := time.Now()
				for range retries {
					expect(t, h, post("/", "k", ""), http.StatusConflict)
				}
				<-r.Context().Done()
				if took := time.Since(left); took != want {
					t.Errorf("after %d retries the context ended in %s, want %s", retries, took, want)
				}
				w.WriteHeader(http.StatusInternalServerError)
			})
			expect(t, h, post("/", "k", "").WithContext(ctx), http.StatusInternalServerError)
		})
	}
}

func TestRolledBackStreamBreaksUnderRecoveryMiddleware(t *testing.T) {
	h, _ := guarded(t, true, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "done")
		w.(http.Flusher).Flush()
		panic("broken")
	})
	send := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() { _ = recover() }()
		h.ServeHTTP(w, r)
	}))
	if body, err := io.ReadAll(send().Body); err == nil {
		t.Errorf("the client got all of %q for an effect that was undone", body)
	}
}

func TestStreamCutByItsContextIsRolledBack(t *testing.T) {
	h, runs := guarded(t, true, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	send := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond)
		defer cancel()
		h.ServeHTTP(w, r.WithContext(ctx))
	}))
	for range 2 {
		if _, err := io.ReadAll(send().Body); err == nil {
			t.Error("the client got a whole response for half of the work")
		}
	}
	wantRuns(t, runs, 2)
}

// sealedWriter hides the connection, as middleware without an Unwrap method does.
type sealedWriter struct{ http.ResponseWriter }

func (w sealedWriter) Flush() { w.ResponseWriter.(http.Flusher).Flush() }

func TestFlushSendsNoSuccessThatCannotBeTakenBack(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		wrap   func(http.ResponseWriter) http.ResponseWriter
	}{
		"a redirect":          {status: http.StatusSeeOther, wrap: func(w http.ResponseWriter) http.ResponseWriter { return w }},
		"a hidden connection": {status: http.StatusOK, wrap: func(w http.ResponseWriter) http.ResponseWriter { return sealedWriter{w} }},
	} {
		t.Run(name, func(t *testing.T) {
			store := &faulty{Store: newMemory(t), complete: errDown, transactional: true}
			h := engineOn(t, store, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				w.(http.Flusher).Flush()
			}))
			send := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { h.ServeHTTP(c.wrap(w), r) }))
			wantResponse(t, send(), http.StatusServiceUnavailable, "")
		})
	}
}

func TestKeptErrorAfterHalfASuccessIsNoSuccess(t *testing.T) {
	engine := engineOn(t, &faulty{Store: newMemory(t), transactional: true}, idempotency.Config{})
	half := adapter.Handler{WriteError: func(error) {}, Run: func(w http.ResponseWriter, r *http.Request) error {
		idempotency.Keep(r.Context())
		_, _ = io.WriteString(w, "half")
		return errDown
	}}
	if err := adapter.Serve(engine.Require, httptest.NewRecorder(), post("/", "k", ""), half); !errors.Is(err, errDown) {
		t.Errorf("the framework gets %v", err)
	}
	retry := httptest.NewRecorder()
	check(t, adapter.Serve(engine.Require, retry, post("/", "k", ""), half))
	if retry.Code != http.StatusInternalServerError {
		t.Errorf("the retry gets %d %s", retry.Code, retry.Body)
	}
}
