package idempotency_test

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
)

// listen serves h on loopback, and returns a function that posts to it under one key.
func listen(t *testing.T, h http.Handler) func() *http.Response {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return func() *http.Response {
		t.Helper()
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
		check(t, err)
		req.Header.Set(idempotency.KeyHeader, "k")
		resp, err := server.Client().Do(req)
		check(t, err)
		t.Cleanup(func() { resp.Body.Close() })
		return resp
	}
}

func wantResponse(t *testing.T, resp *http.Response, status int, body string) {
	t.Helper()
	got, err := io.ReadAll(resp.Body)
	if resp.StatusCode != status || (body != "" && string(got) != body) || err != nil {
		t.Errorf("got %d %q, %v; want %d %q", resp.StatusCode, got, err, status, body)
	}
}

func TestStreamIsSentLiveAndReplayedWhole(t *testing.T) {
	seen := make(chan struct{})
	send := listen(t, newEngine(t, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		control := http.NewResponseController(w)
		if err := control.SetWriteDeadline(time.Now().Add(time.Minute)); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusEarlyHints)
		_, _ = io.WriteString(w, "one\n")
		if err := control.Flush(); err != nil {
			t.Error(err)
		}
		<-seen
		_, _ = io.WriteString(w, "two\n")
	})))
	first := send()
	if line, err := bufio.NewReader(first.Body).ReadString('\n'); line != "one\n" {
		t.Errorf("got %q, %v before the handler ended", line, err)
	}
	close(seen)
	wantResponse(t, first, http.StatusOK, "two\n")
	wantResponse(t, send(), http.StatusOK, "one\ntwo\n")
}

func TestInterruptedStreamNeverRunsAgain(t *testing.T) {
	for name, finish := range map[string]func(*http.Request){
		"the client goes":    func(r *http.Request) { <-r.Context().Done() },
		"the handler panics": func(*http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			send := listen(t, newEngine(t, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.(http.Flusher).Flush()
				finish(r)
			})))
			check(t, send().Body.Close())
			wantResponse(t, send(), http.StatusGone, "")
		})
	}
}

func TestStreamBreaksIfItsTransactionFails(t *testing.T) {
	store := &faulty{Store: newMemory(t), complete: errDown, transactional: true}
	send := listen(t, engineOn(t, store, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "4")
		_, _ = io.WriteString(w, "done")
		w.(http.Flusher).Flush()
	})))
	if body, err := io.ReadAll(send().Body); err == nil {
		t.Errorf("the client got all of %q for an effect that was undone", body)
	}
}

func TestHijackedRequestNeverRunsAgain(t *testing.T) {
	send := listen(t, newEngine(t, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nraw")
	})))
	wantResponse(t, send(), http.StatusOK, "raw")
	wantResponse(t, send(), http.StatusGone, "")
}
