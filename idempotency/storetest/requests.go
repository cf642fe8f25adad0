package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/acuan/acuan/idempotency"
)

func replays(s *suite) {
	for _, size := range []int{0, 1, idempotency.DefaultMaxResponseBytes} {
		here, there := s.servers(idempotency.Config{}, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusAccepted)
			_, _ = io.CopyN(w, rand.Reader, int64(size))
		})
		key := strconv.Itoa(size)
		first := s.wantFresh(serve(here, request(key, `{"a":1,"b":2}`)), http.StatusAccepted)
		s.wantReplay(serve(here, request(key, `{"a":1,"b":2}`)), first)
		s.wantReplay(serve(there, request(`"`+key+`"`, `{ "b": 2, "a": 1 }`)), first)
	}
	s.wantRuns(3)
}

func replaysHeaders(s *suite) {
	here, there := s.servers(idempotency.Config{}, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store, private")
		w.Header().Add("Link", `</a>; rel="next"`)
		w.Header().Add("Link", `</b,c>; rel="last"`)
		w.Header().Add("Vary", "Accept")
		w.Header().Set("Set-Cookie", "session=secret")
		created(w, r)
	})
	withID := func(id string, next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Request-Id", id)
			w.Header().Set("Vary", "Origin")
			next.ServeHTTP(w, r)
		})
	}
	first := serve(withID("first", here), request("k", "{}"))
	if first.Header().Get("Set-Cookie") == "" {
		s.Error("the first response has lost its cookie")
	}
	retry := serve(withID("retry", there), request("k", "{}"))
	s.wantReplay(retry, first)
	for name, want := range map[string][]string{
		"Cache-Control":  {"no-store, private"},
		"Link":           {`</a>; rel="next"`, `</b,c>; rel="last"`},
		"Vary":           {"Origin", "Accept"},
		"X-Request-Id":   {"retry"},
		"Set-Cookie":     nil,
		"Content-Length": nil,
	} {
		if got := retry.Header().Values(name); !slices.Equal(got, want) {
			s.Errorf("the replay's %s is %q, want %q", name, got, want)
		}
	}
}

func duplicatesRunOnce(s *suite) {
	const keys, copies = 20, 12
	here, there := s.servers(idempotency.Config{Wait: patience}, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(5 * time.Millisecond)
		created(w, r)
	})
	var responses [keys][copies]*httptest.ResponseRecorder
	var all sync.WaitGroup
	for key := range keys {
		for i := range copies {
			all.Go(func() { responses[key][i] = serve([]http.Handler{here, there}[i%2], request(strconv.Itoa(key), "{}")) })
		}
	}
	all.Wait()
	for key := range keys {
		first := max(0, slices.IndexFunc(responses[key][:], func(w *httptest.ResponseRecorder) bool { return !isReplay(w) }))
		s.wantFresh(responses[key][first], http.StatusCreated)
		for i, w := range responses[key] {
			if i != first {
				s.wantReplay(w, responses[key][first])
			}
		}
	}
	s.wantRuns(keys)
}

func conflicts(s *suite) {
	g := s.gate()
	here, there := s.servers(idempotency.Config{}, g.created)
	wantConflicts := func() {
		for _, server := range []http.Handler{here, there} {
			w := s.wantFresh(serve(server, request("k", `{"amount":9007199254740993}`)), http.StatusUnprocessableEntity)
			if strings.Contains(w.Body.String(), "\x00\xff") {
				s.Errorf("the refusal shows the first response: %q", w.Body)
			}
		}
	}
	running := s.hold(g, here, request("k", `{"amount":9007199254740992}`))
	wantConflicts()
	g.open()
	first := s.wantFresh(<-running, http.StatusCreated)
	wantConflicts()
	s.wantReplay(serve(there, request("k", `{"amount":9007199254740992}`)), first)
	s.wantRuns(1)
}

func waitIsBounded(s *suite) {
	g := s.gate()
	here, there := s.servers(idempotency.Config{Wait: 30 * time.Millisecond}, g.created)
	running := s.hold(g, here, request("k", "{}"))
	for _, server := range []http.Handler{here, there} {
		if w := s.wantFresh(serve(server, request("k", "{}")), http.StatusConflict); w.Header().Get("Retry-After") == "" {
			s.Error("the refusal has no Retry-After")
		}
	}
	g.open()
	first := <-running
	s.wantReplay(serve(there, request("k", "{}")), first)
	s.wantRuns(1)
}

func failureFreesKey(s *suite) {
	here, there := s.servers(idempotency.Config{Wait: idempotency.NoWait}, func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.Header.Get("Answer"))
		if err != nil {
			panic("broken handler")
		}
		w.WriteHeader(status)
	})
	answer := func(server http.Handler, status int) {
		r := request("k", strconv.Itoa(status)) // a freed key takes another body too
		r.Header.Set("Answer", strconv.Itoa(status))
		s.wantFresh(serve(server, r), status)
	}
	answer(here, http.StatusTemporaryRedirect)
	answer(there, http.StatusBadRequest)
	answer(here, http.StatusInternalServerError)
	func() {
		defer func() {
			if got := recover(); got != "broken handler" {
				s.Errorf("recovered %v, want the handler's panic", got)
			}
		}()
		serve(here, request("k", "{}"))
	}()
	answer(there, http.StatusCreated)
	s.wantRuns(5)
}

func finalAnswers(s *suite) {
	here, there := s.servers(idempotency.Config{}, func(w http.ResponseWriter, r *http.Request) {
		if key, _ := idempotency.Key(r.Context()); key == "redirect" {
			http.Redirect(w, r, "/thanks", http.StatusSeeOther)
			return
		}
		idempotency.Keep(r.Context())
		http.Error(w, rand.Text(), http.StatusPaymentRequired)
	})
	for key, status := range map[string]int{"redirect": http.StatusSeeOther, "kept": http.StatusPaymentRequired} {
		first := s.wantFresh(serve(here, request(key, "{}")), status)
		s.wantReplay(serve(there, request(key, "{}")), first)
	}
	s.wantRuns(2)
}

func waiterTakesOver(s *suite) {
	g := s.gate()
	here, there := s.servers(idempotency.Config{Wait: patience}, func(w http.ResponseWriter, r *http.Request) {
		if g.pass() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		created(w, r)
	})
	running := s.hold(g, here, request("k", "{}"))
	near, far := start(here, request("k", "{}")), start(there, request("k", "{}"))
	time.Sleep(20 * time.Millisecond) // usually both are waiting by now; the outcome is the same if not
	g.open()
	s.wantFresh(<-running, http.StatusInternalServerError)
	winner, loser := <-near, <-far
	if isReplay(winner) {
		winner, loser = loser, winner
	}
	s.wantReplay(loser, s.wantFresh(winner, http.StatusCreated))
	s.wantRuns(2)
}

func callersAreApart(s *suite) {
	here, _ := s.servers(idempotency.Config{}, created)
	for _, c := range [][2]string{{"ana", "k"}, {"budi", "k"}, {"an", "ak"}} {
		r := request(c[1], "{}")
		r.Header.Set("Caller", c[0])
		s.wantFresh(serve(here, r), http.StatusCreated)
	}
}

func emptyKeys(s *suite) {
	here, _ := s.servers(idempotency.Config{}, created)
	absent := request("", "{}")
	absent.Header.Del(idempotency.KeyHeader)
	for _, r := range []*http.Request{absent, request("", "{}"), request(`""`, "{}")} {
		s.wantFresh(serve(here, r), http.StatusBadRequest)
	}
	s.wantRuns(0)
}

func clientHangsUp(s *suite) {
	ctx, hangUp := context.WithCancel(s.Context())
	defer hangUp()
	here, there := s.servers(idempotency.Config{}, func(w http.ResponseWriter, r *http.Request) {
		hangUp()
		if r.Context().Err() != nil {
			s.Error("the handler's context ended with its client")
		}
		created(w, r)
	})
	first := serve(here, request("k", "{}").WithContext(ctx))
	s.wantReplay(serve(there, request("k", "{}")), first)
	s.wantRuns(1)
}

func pastDeadline(s *suite) {
	here, there := s.servers(idempotency.Config{Wait: idempotency.NoWait, FailOpen: true}, created)
	ctx, cancel := context.WithDeadline(s.Context(), time.Now().Add(-time.Second))
	defer cancel()
	s.wantFresh(serve(here, request("k", "{}").WithContext(ctx)), http.StatusServiceUnavailable)
	s.wantFresh(serve(there, request("k", "{}")), http.StatusCreated)
	s.wantRuns(1)
}

func unkeptResponse(s *suite) {
	body := strings.Repeat("0123456789", 100)
	here, there := s.servers(idempotency.Config{MaxResponseBytes: 100}, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, body[:50])
		if key, _ := idempotency.Key(r.Context()); key == "streamed" {
			_ = http.NewResponseController(w).Flush()
		}
		_, _ = io.WriteString(w, body[50:])
	})
	for _, key := range []string{"large", "streamed"} {
		if w := s.wantFresh(serve(here, request(key, "{}")), http.StatusOK); w.Body.String() != body {
			s.Errorf("the %s response is %q, want all of it", key, w.Body)
		}
		s.wantFresh(serve(there, request(key, "{}")), http.StatusGone)
	}
	s.wantRuns(2)
}

func doRunsOnce(s *suite) {
	op := idempotency.Operation{Scope: s.scope, Key: "message-1"}
	double := func(_ context.Context, n int) (int, error) {
		s.runs.Add(1)
		return 2 * n, nil
	}
	for node := range s.stores {
		got, replayed, err := idempotency.Do(s.Context(), s.engine(node, idempotency.Config{}), op, 21, double)
		if got != 42 || replayed != (node == 1) || err != nil {
			s.Errorf("call %d gave %d, replayed %t, %v", node, got, replayed, err)
		}
	}
	if _, _, err := idempotency.Do(s.Context(), s.engine(1, idempotency.Config{}), op, 22, double); !errors.Is(err, idempotency.Conflict) {
		s.Errorf("another input gave %v, want a conflict", err)
	}
	s.wantRuns(1)
}
