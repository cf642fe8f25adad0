package idempotency_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
)

func TestTimeoutHandlerInsideTheMiddleware(t *testing.T) {
	slow := func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(2 * time.Second)
		w.WriteHeader(http.StatusCreated)
	}
	slowAndKept := func(w http.ResponseWriter, r *http.Request) {
		idempotency.Keep(r.Context())
		slow(w, r)
	}
	busy := func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "busy", http.StatusServiceUnavailable) }
	for name, c := range map[string]struct {
		handler       http.HandlerFunc
		transactional bool
		wantRetry     int
		wantRuns      int64
	}{
		"a handler that still runs keeps its key":     {handler: slow, wantRetry: http.StatusInternalServerError, wantRuns: 1},
		"one that is rolled back frees it":            {handler: slow, transactional: true, wantRetry: http.StatusServiceUnavailable, wantRuns: 2},
		"Keep does not commit half of the work":       {handler: slowAndKept, transactional: true, wantRetry: http.StatusInternalServerError, wantRuns: 1},
		"the handler's own 503 is an ordinary answer": {handler: busy, wantRetry: http.StatusServiceUnavailable, wantRuns: 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h, runs := guarded(t, c.transactional, http.TimeoutHandler(c.handler, time.Second, "").ServeHTTP)
				expect(t, h, post("/", "k", ""), http.StatusServiceUnavailable)
				expect(t, h, post("/", "k", ""), c.wantRetry)
				wantRuns(t, runs, c.wantRuns)
				time.Sleep(time.Minute) // lets the handlers end
			})
		})
	}
}
