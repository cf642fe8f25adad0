package idempotency_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/idempotency"
)

// A script answers attempts in turn, with "error", "hang" or a status and perhaps a Retry-After.
// Its last line repeats.
type script struct {
	lines        []string
	keys, bodies []string
	times        []time.Time
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	line := s.lines[min(len(s.keys), len(s.lines)-1)]
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
		r.Body.Close()
	}
	s.keys, s.bodies, s.times = append(s.keys, r.Header.Get(idempotency.KeyHeader)), append(s.bodies, string(body)), append(s.times, time.Now())
	switch line {
	case "error":
		return nil, io.ErrUnexpectedEOF
	case "hang":
		return nil, untilCancelled(r.Context())
	}
	status, retryAfter, _ := strings.Cut(line, " ")
	resp := &http.Response{Header: http.Header{"Retry-After": {retryAfter}, "Location": {"/moved"}}, Body: http.NoBody, Request: r}
	resp.StatusCode, _ = strconv.Atoi(status)
	return resp, nil
}

func (s *script) send(ctx context.Context, t *testing.T, method string, body io.Reader) (status int, err error) {
	t.Helper()
	req, err := http.NewRequestWithContext(ctx, method, "http://orders.invalid/", body)
	check(t, err)
	resp, err := (&http.Client{Transport: &idempotency.Transport{Base: s, KeyPrefix: "order", AttemptTimeout: time.Minute}}).Do(req)
	if len(req.Header) > 0 {
		t.Errorf("the caller's request was changed: %v", req.Header)
	}
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

func TestTransportRetries(t *testing.T) {
	for _, c := range []struct {
		lines            []string
		status, attempts int
	}{
		{[]string{"error", "hang", "502", "409 1", "429", "201"}, 201, 6},
		{[]string{"503", "307", "504", "201"}, 201, 4},
		{[]string{"503"}, 503, idempotency.DefaultMaxAttempts},
		{[]string{"error"}, 0, idempotency.DefaultMaxAttempts},
		{[]string{"422 1"}, 422, 1},
		{[]string{"409"}, 409, 1},
		{[]string{"400"}, 400, 1},
		{[]string{"500"}, 500, 1},
		{[]string{"503 3600"}, 503, 1},
		{[]string{"503 99999999999999999999999"}, 503, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &script{lines: c.lines}
			status, err := s.send(t.Context(), t, http.MethodPost, strings.NewReader("body"))
			if status != c.status || len(s.keys) != c.attempts {
				t.Errorf("%v: got %d, %v after %d attempts, want %d after %d", c.lines, status, err, len(s.keys), c.status, c.attempts)
			}
			if keys := slices.Compact(s.keys); len(keys) != 1 || !strings.HasPrefix(keys[0], "order_") || !slices.Equal(slices.Compact(s.bodies), []string{"body"}) {
				t.Errorf("%v: sent the keys %q and the bodies %q", c.lines, keys, s.bodies)
			}
		})
	}
}

func TestTransportBacksOffAndHonoursRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &script{lines: []string{"429 " + time.Now().Add(20*time.Second).UTC().Format(http.TimeFormat), "503", "503", "503 7", "201"}}
		_, err := s.send(t.Context(), t, http.MethodPost, nil)
		check(t, err)
		for i, asked := range []time.Duration{20 * time.Second, 0, 0, 7 * time.Second} {
			backoff := idempotency.DefaultMinBackoff << i
			if pause := s.times[i+1].Sub(s.times[i]); pause < asked+backoff/2 || pause > asked+backoff {
				t.Errorf("pause %d is %s, want %s and from half to all of %s", i, pause, asked, backoff)
			}
		}
	})
}

func TestTransportStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := (&script{lines: []string{"503 30"}}).send(ctx, t, http.MethodPost, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		ctx, cancel = context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if status, err := (&script{lines: []string{"503 30"}}).send(ctx, t, http.MethodPost, nil); status != 503 {
			t.Errorf("got %d, %v; want the response, as there is no time to retry", status, err)
		}
	})
}

func TestTransportLeavesSafeMethodsAlone(t *testing.T) {
	s := &script{lines: []string{"503"}}
	if status, _ := s.send(t.Context(), t, http.MethodGet, nil); status != 503 || !slices.Equal(s.keys, []string{""}) {
		t.Errorf("got %d after sending the keys %q", status, s.keys)
	}
}

func TestTransportGetsTheResultOfADroppedReply(t *testing.T) {
	handler := new(echo)
	guarded := newEngine(t, idempotency.Config{MaxRequestBytes: 4 << 20, MaxResponseBytes: 4 << 20}).Require(handler)
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		attempt := attempts.Add(1)
		if attempt > 2 {
			guarded.ServeHTTP(w, r)
			return
		}
		guarded.ServeHTTP(httptest.NewRecorder(), r)
		if attempt == 2 { // the reply breaks off in its body
			w.Header().Set("Content-Length", "100")
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()

	body := strings.Repeat("0123456789", 200_000)
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, io.MultiReader(strings.NewReader(body))) // readable once
	check(t, err)
	req.Header.Set(idempotency.KeyHeader, "mine")
	client := &http.Client{Transport: &idempotency.Transport{Base: server.Client().Transport, MinBackoff: time.Millisecond}}
	resp, err := client.Do(req)
	check(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	if string(got) != body || handler.runs.Load() != 1 || resp.Request.Header.Get(idempotency.KeyHeader) != "mine" {
		t.Errorf("got %d bytes, %v after %d runs under %v", len(got), err, handler.runs.Load(), resp.Request.Header)
	}
}

func TestABodyThatBreaksOffIsNeitherSentNorHandled(t *testing.T) {
	broken := func() io.Reader { // as a multipart.Reader or an http.Client reports a source that ends early
		return io.MultiReader(strings.NewReader("half"), iotest.ErrReader(fmt.Errorf("reading the source: %w", io.EOF)))
	}
	s := &script{lines: []string{"201"}}
	if _, err := s.send(t.Context(), t, http.MethodPost, broken()); err == nil || len(s.bodies) > 0 {
		t.Errorf("got %v after sending %q", err, s.bodies)
	}
	r := post("/", "k", "")
	r.Body, r.ContentLength = io.NopCloser(broken()), -1
	expect(t, newEngine(t, idempotency.Config{}).Require(new(echo)), r, http.StatusBadRequest)
}

// trickle is a body without end that closing does not stop.
type trickle struct{}

func (trickle) Read(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return min(len(p), 1), nil
}

func TestTransportStopsReadingTheBodyWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled, _ := io.Pipe()
		for _, body := range []io.Reader{stalled, io.LimitReader(trickle{}, 10_000)} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			began, s := time.Now(), &script{lines: []string{"201"}}
			_, err := s.send(ctx, t, http.MethodPost, body)
			cancel()
			if took := time.Since(began); !errors.Is(err, context.DeadlineExceeded) || took > 2*time.Second || len(s.bodies) > 0 {
				t.Errorf("a %T gave %v after %s and %d attempts", body, err, took, len(s.bodies))
			}
		}
	})
}

func TestTransportDoesNotRetryAConflictThatBreaksOff(t *testing.T) {
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		attempts.Add(1)
		w.Header().Set("Content-Length", "100")
		w.WriteHeader(http.StatusUnprocessableEntity)
	}))
	defer server.Close()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
	check(t, err)
	resp, err := (&idempotency.Transport{Base: server.Client().Transport, MinBackoff: time.Millisecond}).RoundTrip(req)
	check(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusUnprocessableEntity || attempts.Load() != 1 {
		t.Errorf("got %d after %d attempts", resp.StatusCode, attempts.Load())
	}
}
