package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/server"
)

// hold keeps requests running in a host's route until the returned function is called.
func (n *node) hold(tokens ...string) (release func()) {
	entered, released := make(chan struct{}, len(tokens)), make(chan struct{})
	n.Routes().HandleFunc("/hold", func(http.ResponseWriter, *http.Request) {
		entered <- struct{}{}
		<-released
	})
	var holders sync.WaitGroup
	for _, token := range tokens {
		holders.Go(func() { n.get("/hold", token) })
		<-entered
	}
	release = sync.OnceFunc(func() {
		close(released)
		holders.Wait()
	})
	n.t.Cleanup(release)
	return release
}

func (a answer) wantRetry(t *testing.T, status int, parts ...string) {
	t.Helper()
	if a.want(t, status, parts...).header.Get("Retry-After") == "" {
		t.Fatalf("%d without Retry-After", status)
	}
}

func TestACallerThatIsTooFastGets429(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{RequestsPerSecond: 3}})
	fast, colleague := n.secret("acme", access.Reader), n.secret("acme", access.Reader)
	for _, token := range []string{fast, ""} {
		var got answer
		eventually(t, patience, "it is refused", func() bool { got = n.get(oneCode, token); return got.status == 429 })
		got.wantRetry(t, 429, "RATE_LIMITED")
	}
	n.get(oneCode, colleague).want(t, 200)
	n.get("/healthz", "").want(t, 200)
	eventually(t, patience, "it recovers", func() bool { return n.get(oneCode, fast).status == 200 })
}

func TestOneTenantCannotTakeThePool(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{TenantConnections: 2, QueueWait: 50 * time.Millisecond}})
	busy, other := n.secret("busy", access.Reader), n.secret("other", access.Reader)
	release := n.hold(busy, busy)
	n.get(api+"/value-sets", busy).wantRetry(t, 503, "this tenant's")
	n.get(api+"/value-sets", other).want(t, 200)
	n.post(api+"/validate", busy, "", strings.Repeat(" ", 100_000)).wantRetry(t, 503, "this tenant's")
	n.get(oneCode, busy).want(t, 200)
	n.get(api+"/tenant-codes?valueSet=currency&mode=resolved", busy).want(t, 200)
	release()
	n.get(api+"/value-sets", busy).want(t, 200)
}

func TestOverloadIs503AndPasses(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{ServeMetrics: true, Limits: server.Limits{InFlight: 3, TenantInFlight: 2, QueueWait: 50 * time.Millisecond}})
	a, b, c := n.secret("a", access.Reader), n.secret("b", access.Reader), n.secret("c", access.Reader)
	release := n.hold(a, a, b)
	n.get(oneCode, a).wantRetry(t, 503, "this tenant's")
	n.get(oneCode, c).wantRetry(t, 503, "overloaded")
	n.get("/readyz", "").want(t, 200)
	n.get("/metrics", "").want(t, 200, "acuan_http_requests_in_flight 3", `acuan_http_refusals_total{reason="overload"} 1`)
	release()
	for _, token := range []string{a, b, c, c, c} {
		n.get(oneCode, token).want(t, 200)
	}
}

func TestABurstOfWritesFromOneTenantQueues(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{QueueWait: time.Minute}}) // a busy machine must not fail it
	token := n.secret("acme", access.Editor)
	var clients sync.WaitGroup
	for i := range 300 {
		clients.Go(func() {
			body := fmt.Sprintf(`{"valueSet":"currency","code":"X%d","labels":[{"locale":"en","label":"x"}]}`, i)
			if got := n.post(api+"/tenant-codes", token, fmt.Sprint(i), body); got.status != 200 {
				t.Errorf("got %d %s (%v)", got.status, got.body, got.err)
			}
		})
	}
	clients.Wait()
}

// dial sends the start of a request on a connection of its own.
func (n *node) dial(text string) net.Conn {
	conn, err := net.Dial("tcp", n.web.Listener.Addr().String())
	must(n.t, err)
	n.t.Cleanup(func() { conn.Close() })
	must(n.t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(conn, text)
	must(n.t, err)
	return conn
}

func TestImportsAtOnceAreLimitedBeforeTheBodyIsRead(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{Imports: 1, TenantConnections: 1, QueueWait: 50 * time.Millisecond}})
	steward, reader := n.secret("acme", access.Steward), n.secret("acme", access.Reader)
	const imports = api + "/value-sets/currency/imports"
	upload := func(token string) (net.Conn, int) {
		conn := n.dial("POST " + imports + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + token +
			"\r\nIdempotency-Key: slow\r\nContent-Type: application/json\r\nExpect: 100-continue\r\nContent-Length: 50000000\r\n\r\n")
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		return conn, response.StatusCode
	}
	running, status := upload(steward)
	if status != http.StatusContinue {
		t.Fatalf("the first upload got %d", status)
	}
	for token, want := range map[string]int{steward: 503, reader: 403} {
		if _, status := upload(token); status != want {
			t.Errorf("a second upload got %d, want %d", status, want)
		}
	}
	const id = "/0198c0de-0000-7000-8000-000000000000"
	// These do not wait behind an upload: they get as far as the unknown import.
	n.post(imports+id+"/commit", steward, "c", `{"checksum":"0"}`).want(t, 404)
	n.post(imports+id+"/rollback", steward, "r", `{}`).want(t, 404)
	session, err := n.Sessions().Begin(t.Context(), steward)
	must(t, err)
	n.send("POST", "/admin/reference-data/imports/check", "", nil, "Cookie", admin.SessionCookie+"="+session).wantRetry(t, 503, "imports")
	n.get(imports, steward).want(t, 200)
	n.post(api+"/value-sets/imports/codes", steward, "k", `{"code":"A","labels":[{"locale":"en","label":"a"}]}`).want(t, 404)
	n.post(api+"/value-sets/currency/codes/imports/restore", steward, "k", "").want(t, 404)

	running.Close()
	eventually(t, patience, "the next import runs", func() bool {
		return n.post(imports, steward, "next", `{"codes":[{"code":"A","labels":[{"locale":"en","label":"a"}]}]}`).status == 200
	})
}

const slowClient = 400 * time.Millisecond

func TestAClientThatTricklesItsBodyIsCutOff(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{SlowClient: slowClient}})
	n.Routes().HandleFunc("/reads", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	n.Routes().HandleFunc("/ignores", func(http.ResponseWriter, *http.Request) {})
	for _, path := range []string{"/reads", "/ignores"} {
		conn := n.dial("POST " + path + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n")
		eventually(t, patience/2, path+" hangs up", func() bool {
			_, err := conn.Write([]byte("x"))
			return err != nil
		})
	}
}

func TestAClientThatDoesNotReadIsCutOff(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{SlowClient: slowClient}})
	failed := make(chan struct{})
	n.Routes().HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) {
		defer close(failed)
		for chunk := make([]byte, 4096); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	n.dial("GET /endless HTTP/1.1\r\nHost: localhost\r\n\r\n")
	select {
	case <-failed:
	case <-time.After(patience):
		t.Fatal("the handler is still writing")
	}
}

// pipes is a listener in memory, on which a test's clock can stand in for the real one.
type pipes struct {
	dialed chan net.Conn
	closed chan struct{}
}

func (p pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.dialed <- server
	return client, nil
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.dialed:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Close() error { close(p.closed); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func TestALongTransferAndASlowHandlerGetThroughAndAStalledTransferDoesNot(t *testing.T) {
	t.Parallel()
	const limit = 30 * time.Second
	var http1, http2 http.Protocols
	http1.SetHTTP1(true)
	http2.SetUnencryptedHTTP2(true)
	for _, protocols := range []*http.Protocols{&http1, &http2} {
		n := start(t, server.Config{Limits: server.Limits{SlowClient: limit}})
		n.Routes().HandleFunc("/count", func(w http.ResponseWriter, r *http.Request) {
			size, err := io.Copy(io.Discard, r.Body)
			if fmt.Fprint(w, size, " ", err); err == nil {
				time.Sleep(2 * limit)
				fmt.Fprint(w, " ", r.Context().Err())
			}
		})
		synctest.Test(t, func(t *testing.T) {
			listener := pipes{make(chan net.Conn), make(chan struct{})}
			web := &http.Server{Handler: n, Protocols: protocols}
			go func() { _ = web.Serve(listener) }()
			defer web.Close()
			client := http.Client{Transport: &http.Transport{DialContext: listener.dial, Protocols: protocols}}
			upload := func(pieces int, pause time.Duration) string {
				body, sender := io.Pipe()
				var sending sync.WaitGroup
				defer sending.Wait()
				sending.Go(func() {
					defer sender.Close()
					for range pieces {
						_, _ = io.WriteString(sender, strings.Repeat("x", 100_000))
						time.Sleep(pause)
					}
				})
				response, err := client.Post("http://localhost/count", "text/plain", body)
				must(t, err)
				defer response.Body.Close()
				text, _ := io.ReadAll(response.Body)
				return string(text)
			}
			if got := upload(40, limit/6); got != "4000000 <nil> <nil>" {
				t.Errorf("%s: a long transfer got %q", protocols, got)
			}
			contains(t, upload(1, limit+time.Second), "100000 ", "timeout")
		})
	}
}

// stall sends a request's head, and returns once a handler waits for its body.
func (n *node) stall(head string) {
	n.t.Helper()
	conn := n.dial(head + "Host: localhost\r\nExpect: 100-continue\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(n.t, err)
	if response.StatusCode != http.StatusContinue {
		n.t.Fatalf("%sgot %s", head, response.Status)
	}
}

const formType = "application/x-www-form-urlencoded"

func (n *node) signIn(token string) answer {
	return n.send("POST", "/admin/login", "", strings.NewReader("token="+token), "Content-Type", formType)
}

func TestSlowStrangersKeepNobodyFromSigningIn(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{Limits: server.Limits{InFlight: 3, TenantInFlight: 2, TenantConnections: 1, QueueWait: 50 * time.Millisecond}})
	steward := n.secret("acme", access.Steward)
	const login = "POST /admin/login HTTP/1.1\r\nContent-Type: " + formType + "\r\n"
	n.stall(login + "Content-Length: 1000000\r\n")
	for range 4 {
		n.stall(login + "Content-Length: 100\r\n")
		n.stall("PATCH " + api + "/value-sets/currency HTTP/1.1\r\nAuthorization: Bearer unknown\r\nIdempotency-Key: k\r\nContent-Length: 100\r\n")
	}
	n.get("/admin/login", "").want(t, 200)
	n.signIn(steward).want(t, 303)
	n.get(oneCode, steward).want(t, 200)
	n.signIn(strings.Repeat("x", 100_000)).wantRetry(t, 503)
}

func TestABurstOfSignInsLeavesThePoolToOthers(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{})
	busy, other, pool := n.secret("busy", access.Reader), n.secret("other", access.Reader), n.config.Pool
	slow, err := pool.Begin(t.Context())
	must(t, err)
	defer func() { _ = slow.Rollback(t.Context()) }()
	_, err = slow.Exec(t.Context(), `SELECT FROM acuan.installation FOR UPDATE`)
	must(t, err)

	var browsers sync.WaitGroup
	for range 2 * pool.Config().MaxConns {
		browsers.Go(func() {
			if got := n.signIn(busy); got.status != 303 {
				t.Errorf("got %d (%v)", got.status, got.err)
			}
		})
	}
	eventually(t, patience, "a sign-in waits", func() bool { return pool.Stat().AcquiredConns() > 1 })
	for range 200 {
		if used := pool.Stat().AcquiredConns() - 1; used > 2 { // a clean-up may have one too
			t.Errorf("sign-ins hold %d connections", used)
			break
		}
		n.get(oneCode, other).want(t, 200)
	}
	must(t, slow.Rollback(t.Context()))
	browsers.Wait()
}
