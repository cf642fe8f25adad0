package idempotency_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/acuan/acuan/idempotency"
)

func TestWhichRequestsAreGuarded(t *testing.T) {
	engine := newEngine(t, idempotency.Config{})
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if idempotency.FromContext(r.Context()) != engine {
			t.Error("the handler's context lacks the engine")
		}
		w.WriteHeader(fresh)
	})

	required := engine.Require(handler)
	expect(t, required, post("/", "", ""), http.StatusBadRequest)
	expect(t, required, httptest.NewRequest(http.MethodDelete, "/", nil), http.StatusBadRequest)
	expect(t, required, httptest.NewRequest(http.MethodGet, "/", nil), fresh)

	optional := engine.Optional(handler)
	expect(t, optional, post("/", "", ""), fresh)
	expect(t, optional, post("/", "", ""), fresh)
	expect(t, optional, post("/", `""`, ""), http.StatusBadRequest)
	expect(t, optional, post("/", "k", ""), fresh)
	expect(t, optional, post("/", "k", ""), replayed)

	actions := engine.RequireIf(idempotency.IsWriteAction)(handler)
	for _, path := range []string{"/a/create", "/a/create/", "/a/create-composite?x=1", "/a/adjust", "/a/update-composite", "/a/%63reate"} {
		expect(t, actions, post(path, "", ""), http.StatusBadRequest)
	}
	for _, path := range []string{"/a/update", "/a/recreate", "/create/read"} {
		expect(t, actions, post(path, "k", ""), fresh)
	}
}

func TestNilEngineIsSwitchedOff(t *testing.T) {
	var off *idempotency.Engine
	if off.IsEnabled() || idempotency.IsEnabled(t.Context()) || idempotency.AfterCommit(t.Context(), nil) {
		t.Error("idempotency is on without an engine")
	}
	for _, h := range []http.Handler{off.Require(new(echo)), off.Optional(new(echo))} {
		expect(t, h, post("/", "", ""), fresh)
		expect(t, h, post("/", "k", ""), fresh)
		expect(t, h, post("/", "k", ""), fresh)
	}
	if got := idempotency.FromContext(t.Context()).BuildDeterministicKey("a", "b"); got != "a:b" {
		t.Errorf("got the key %q", got)
	}
}

func TestWrappedTwiceDoesNotWaitForItself(t *testing.T) {
	engine := newEngine(t, idempotency.Config{Wait: idempotency.NoWait})
	h := engine.Optional(engine.Require(new(echo)))
	expect(t, h, post("/", "k", "body"), fresh)
	if w := expect(t, h, post("/", "k", "body"), replayed); w.Body.String() != "body" {
		t.Errorf("got %q", w.Body)
	}
}

func TestKeyHeader(t *testing.T) {
	h := newEngine(t, idempotency.Config{}).Require(new(echo))
	for _, c := range []struct {
		key  string
		want int
	}{
		{strings.Repeat("k", 255), fresh},
		{`"` + strings.Repeat("k", 255) + `"`, replayed},
		{strings.Repeat("é", 255), fresh},
		{`say "hi" \`, fresh},
		{`"say \"hi\" \\"`, replayed},
		{`SAY "HI" \`, fresh},
		{strings.Repeat("k", 256), 400},
		{`"open`, 400}, {`"a"b"`, 400}, {`"a\n"`, 400}, {`"a\`, 400}, {`"`, 400},
		{"nul\x00", 400}, {"\xff", 400}, {"  ", 400},
	} {
		expect(t, h, post("/", c.key, ""), c.want)
	}
	expect(t, h, post("/", "one", "", idempotency.KeyHeader, "two"), 400)
}

func TestRefusalsAreProblemsByDefault(t *testing.T) {
	h := newEngine(t, idempotency.Config{}).Require(new(echo))
	w := expect(t, h, post("/", strings.Repeat("k", 256), ""), 400)
	var problem struct {
		Title, Code string
		Status      int
	}
	check(t, json.Unmarshal(w.Body.Bytes(), &problem))
	if w.Header().Get("Content-Type") != "application/problem+json" || problem.Title != "Invalid Idempotency-Key" || problem.Code != "invalid_key" || problem.Status != 400 {
		t.Errorf("got %v %s", w.Header(), w.Body)
	}
}

func TestHostWritesRefusalsAndObservesOutcomes(t *testing.T) {
	var outcomes []idempotency.Outcome
	store := &faulty{Store: newMemory(t)}
	handler := new(echo)
	h := engineOn(t, store, idempotency.Config{
		MaxRequestBytes: 10,
		Scope:           func(r *http.Request) string { return strings.TrimPrefix(r.URL.Path, "/") },
		Observe:         func(e idempotency.Event) { outcomes = append(outcomes, e.Outcome) },
		WriteError: func(w http.ResponseWriter, _ *http.Request, e *idempotency.Error) {
			w.WriteHeader(e.Status())
			_, _ = io.WriteString(w, string(e.Kind))
		},
	}).Require(handler)
	expect(t, h, post("/ana", "k", "0123456789"), fresh)
	expect(t, h, post("/ana", "k", "0123456789"), replayed)
	want := []idempotency.Outcome{idempotency.Executed, idempotency.Replayed}
	refuse := func(r *http.Request, status int, kind idempotency.Kind) *httptest.ResponseRecorder {
		t.Helper()
		w := expect(t, h, r, status)
		if w.Body.String() != string(kind) {
			t.Errorf("got the kind %q, want %q", w.Body, kind)
		}
		want = append(want, idempotency.Outcome(kind))
		return w
	}
	withBody := func(body io.Reader, length int64) *http.Request {
		r := post("/ana", "new", "")
		r.Body, r.ContentLength = io.NopCloser(body), length
		return r
	}

	refuse(post("/ana", "", "far too long a body"), 400, idempotency.MissingKey)
	refuse(post("/ana", `"k`, ""), 400, idempotency.InvalidKey)
	refuse(post("/", "k", ""), 401, idempotency.NoScope)
	refuse(post("/ana", "k", "other"), 422, idempotency.Conflict)
	refuse(post("/ana", "new", "0123456789x"), 413, idempotency.TooLarge)
	refuse(withBody(strings.NewReader("0123456789x"), -1), 413, idempotency.TooLarge)
	refuse(withBody(http.MaxBytesReader(nil, io.NopCloser(strings.NewReader("012345")), 5), -1), 413, idempotency.TooLarge)
	refuse(withBody(iotest.ErrReader(io.ErrUnexpectedEOF), 5), 400, idempotency.UnreadableBody)
	refuse(withBody(strings.NewReader(""), 5), 400, idempotency.UnreadableBody)
	store.claim = errors.New("down")
	if w := refuse(post("/ana", "new", ""), 503, idempotency.Unavailable); w.Header().Get("Retry-After") != "1" {
		t.Errorf("got the headers %v, want Retry-After", w.Header())
	}
	if !slices.Equal(outcomes, want) || handler.runs.Load() != 1 {
		t.Errorf("%d runs and the outcomes %v, want 1 and %v", handler.runs.Load(), outcomes, want)
	}
}

func TestKeyFromAFormField(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	engine := newEngine(t, idempotency.Config{Key: func(r *http.Request) string { return r.PostFormValue("key") }})
	h := engine.Require(new(echo))
	if w := expect(t, h, post("/", "", "key=k&name=a", "Content-Type", form), fresh); w.Body.String() != "key=k&name=a" {
		t.Errorf("the handler read %q, want the whole body", w.Body)
	}
	expect(t, h, post("/", "", "key=k&name=a", "Content-Type", form), replayed)
	expect(t, h, post("/", "", "key=k&name=b", "Content-Type", form), 422)
	expect(t, h, post("/", "", "name=a", "Content-Type", form), 400)
	expect(t, h, post("/", "in-header", "name=a", "Content-Type", form), fresh)
	if w := expect(t, engine.Optional(new(echo)), post("/", "", "name=a", "Content-Type", form), fresh); w.Body.String() != "name=a" {
		t.Errorf("the unguarded handler read %q, want the whole body", w.Body)
	}
}

func TestLargeBodiesPassThroughDiskAndLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	body := strings.Repeat("0123456789abcdef", 3<<16) + "!"
	h := newEngine(t, idempotency.Config{MaxRequestBytes: int64(len(body))}).Require(new(echo))
	unsized := func(key, body string) *http.Request {
		r := post("/", key, body)
		r.ContentLength = -1
		return r
	}
	if w := expect(t, h, unsized("k", body), fresh); w.Body.String() != body {
		t.Errorf("got %d bytes back, want the same %d", w.Body.Len(), len(body))
	}
	expect(t, h, post("/", "k", body), http.StatusGone)
	expect(t, h, unsized("k", body[:len(body)-1]+"?"), 422)
	expect(t, h, unsized("new", body+"!"), 413)

	upload := newEngine(t, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		check(t, r.ParseMultipartForm(0))
		w.WriteHeader(fresh)
	}))
	expect(t, upload, multipartPost(t, "file@a.csv=rows"), fresh)
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
}

func TestWithoutDiskLargeBodiesAreRefused(t *testing.T) {
	config := idempotency.Config{MaxRequestBytes: 4 << 20, MaxResponseBytes: 4, TempDir: filepath.Join(t.TempDir(), "missing")}
	handler := new(echo)
	h := newEngine(t, config).Require(handler)
	expect(t, h, post("/", "request", strings.Repeat("x", 2<<20)), 503)
	expect(t, h, post("/", "response", "too long"), 503)
	expect(t, h, post("/", "response", "too long"), http.StatusGone)
	if runs := handler.runs.Load(); runs != 1 {
		t.Errorf("%d runs, want 1", runs)
	}
}

func TestAfterCommitRunsBetweenRecordAndResponse(t *testing.T) {
	store := newMemory(t)
	other := engineOn(t, store, idempotency.Config{Wait: idempotency.NoWait}).Require(new(echo))
	w := httptest.NewRecorder()
	var calls []string
	status := http.StatusBadRequest
	h := engineOn(t, store, idempotency.Config{}).Require(http.HandlerFunc(func(inner http.ResponseWriter, r *http.Request) {
		for _, name := range []string{"first", "second"} {
			idempotency.AfterCommit(r.Context(), func(ctx context.Context) {
				calls = append(calls, name)
				expect(t, other, post("/", "k", ""), replayed)
				if w.Body.Len() > 0 || ctx.Err() != nil {
					t.Errorf("the response %q is out, or the context has ended: %v", w.Body, ctx.Err())
				}
			})
		}
		http.Error(inner, "answer", status)
	}))
	expect(t, h, post("/", "k", ""), status)
	status = fresh
	h.ServeHTTP(w, post("/", "k", ""))
	expect(t, h, post("/", "k", ""), replayed)
	if !slices.Equal(calls, []string{"first", "second"}) {
		t.Errorf("got the calls %v, want each once, in order", calls)
	}
}

func TestReplayRepeatsChangesToOuterHeaders(t *testing.T) {
	inner := newEngine(t, idempotency.Config{}).Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "private")
		w.Header().Del("X-Frame-Options")
		w.Header()["set-cookie"] = []string{"secret"}
		w.WriteHeader(fresh)
	}))
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Frame-Options", "deny")
		inner.ServeHTTP(w, r)
	})
	expect(t, h, post("/", "k", ""), fresh)
	var got strings.Builder
	check(t, expect(t, h, post("/", "k", ""), replayed).Header().Write(&got))
	if want := "Cache-Control: private\r\nIdempotent-Replayed: true\r\n"; got.String() != want {
		t.Errorf("got the headers %q, want %q", got.String(), want)
	}
}
