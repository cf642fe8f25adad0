package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v3"
	fiberidem "github.com/gofiber/fiber/v3/middleware/idempotency"
	"github.com/redis/rueidis"
	"github.com/valyala/fasthttp"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func init() {
	register("S8", idempotencyInProcess)
	register("S9", idempotencyOverHTTP)
	register("S10", idempotencyAllocations)
}

const (
	orderCallers = 64
	orderPath    = "/orders"
	orderRound   = 700 * time.Millisecond
	replayedKeys = 1000
)

var (
	orderRequest  = []byte(`{"supplier_code":"SUP-0001","supplier_name":"Sumber Makmur","lines":[{"sku":"A-100","qty":12},{"sku":"B-220","qty":3}]}`)
	orderResponse = []byte(`{"success":true,"data":{"order_id":"0194a3c2-7b1e-7c55-9d10-3f6a2b8c4e71","status":"received","total_qty":15}}`)
)

// A sendOrder posts the order under a key, on behalf of one caller, and checks the answer.
type sendOrder func(key []byte) error

// An orderService is one side's middleware around a handler that only counts and answers.
type orderService struct {
	runs   atomic.Int64
	keys   atomic.Int64
	caller func() sendOrder // in the process, without a socket
	serve  func(net.Listener)
}

// pipelinedClient has one connection, which is the fastest setting for both sides.
func pipelinedClient(b *B, server *redistest.Server) rueidis.Client {
	options := server.Options()
	options.PipelineMultiplex = -1
	return redistest.Connect(b, options)
}

func ourOrders(b *B, server *redistest.Server) *orderService {
	store, err := redisstore.New(b.Context(), pipelinedClient(b, server), redisstore.Config{})
	b.Must(err)
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	b.Must(err)

	s := new(orderService)
	handler := engine.Require(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.runs.Add(1)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(orderResponse)
	}))
	s.caller = func() sendOrder { return callHandler(b, handler) }
	s.serve = func(l net.Listener) {
		server := &http.Server{Handler: handler}
		b.Cleanup(func() { b.Must(server.Close()) })
		go server.Serve(l) //nolint:errcheck // returns when it is closed
	}
	return s
}

// fiberOrders gives Fiber its fastest settings, which promise less than ours: it compares
// no bodies, has no scopes, and with a nil locker locks within one process only.
func fiberOrders(b *B, client rueidis.Client, locker fiberidem.Locker) *orderService {
	storage := fiberStorage{client: client}
	s := new(orderService)
	app := fiber.New()
	app.Post(orderPath, fiberidem.New(fiberidem.Config{Storage: storage, Lock: locker, KeyHeader: idempotency.KeyHeader}), func(c fiber.Ctx) error {
		s.runs.Add(1)
		c.Set("Content-Type", "application/json")
		return c.Status(http.StatusCreated).Send(orderResponse)
	})
	handler := app.Handler()
	s.caller = func() sendOrder {
		var c fasthttp.RequestCtx
		c.Init(newOrder("localhost"), nil, nil)
		return func(key []byte) error {
			c.Request.Header.SetBytesV(idempotency.KeyHeader, key)
			c.Response.Reset()
			c.ResetUserValues()
			handler(&c)
			return checkOrder(c.Response.StatusCode(), c.Response.Body())
		}
	}
	s.serve = func(l net.Listener) {
		b.Cleanup(func() { b.Must(app.Server().Shutdown()) })
		go app.Server().Serve(l) //nolint:errcheck // returns when it is shut down
	}
	return s
}

func newOrder(host string) *fasthttp.Request {
	req := new(fasthttp.Request)
	req.SetRequestURI("http://" + host + orderPath)
	req.Header.SetMethod(http.MethodPost)
	req.Header.SetContentType("application/json")
	req.SetBody(orderRequest)
	return req
}

func checkOrder(status int, body []byte) error {
	if status != http.StatusCreated || !bytes.Equal(body, orderResponse) {
		return fmt.Errorf("got %d %s", status, body)
	}
	return nil
}

// callHandler reuses its request and response, as fasthttp does for Fiber.
// The request's context can be cancelled, as a server's can.
func callHandler(b *B, handler http.Handler) sendOrder {
	var body bytes.Reader
	key := make([]string, 1)
	r := &http.Request{
		Method: http.MethodPost, URL: &url.URL{Path: orderPath}, RequestURI: orderPath,
		Header: http.Header{"Content-Type": {"application/json"}, idempotency.KeyHeader: key},
		Body:   io.NopCloser(&body), ContentLength: int64(len(orderRequest)),
	}
	ctx, cancel := context.WithCancel(b.Context())
	b.Cleanup(cancel)
	r = r.WithContext(ctx)
	w := &orderWriter{header: make(http.Header)}
	return func(k []byte) error {
		key[0] = string(k)
		body.Reset(orderRequest)
		clear(w.header)
		w.Reset()
		handler.ServeHTTP(w, r)
		return checkOrder(w.status, w.Bytes())
	}
}

type orderWriter struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *orderWriter) Header() http.Header    { return w.header }
func (w *orderWriter) WriteHeader(status int) { w.status = status }

// overHTTP serves on loopback. Both sides get the same client, the cheapest there is.
func (s *orderService) overHTTP(b *B) *orderService {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	b.Must(err)
	s.serve(l)
	client := &fasthttp.HostClient{Addr: l.Addr().String(), MaxConns: orderCallers}
	b.Cleanup(client.CloseIdleConnections)
	s.caller = func() sendOrder {
		req, resp := newOrder(client.Addr), new(fasthttp.Response)
		return func(key []byte) error {
			req.Header.SetBytesV(idempotency.KeyHeader, key)
			if err := client.Do(req, resp); err != nil {
				return err
			}
			return checkOrder(resp.StatusCode(), resp.Body())
		}
	}
	return s
}

// rate has the callers send orders under the numbered keys that next gives.
func (s *orderService) rate(b *B, callers int, d time.Duration, next func() int64) float64 {
	sends, keys := make([]sendOrder, callers), make([][]byte, callers)
	for i := range sends {
		sends[i] = s.caller()
	}
	return b.Rate(callers, d, func(caller, _ int) error {
		keys[caller] = appendOrderKey(keys[caller][:0], next())
		return sends[caller](keys[caller])
	})
}

// appendOrderKey makes a key of 36 characters, as Fiber demands.
func appendOrderKey(dst []byte, n int64) []byte {
	return strconv.AppendInt(append(dst, "00000000-0000-4000-8000-"...), 1e11+n, 10)
}

// firstRequests starts from an empty Redis, so that no side pays for the other's keys.
func (s *orderService) firstRequests(b *B, server *redistest.Server, callers int) float64 {
	_, err := server.Command("FLUSHALL")
	b.Must(err)
	s.keys.Store(0)
	s.runs.Store(0)
	rate := s.rate(b, callers, orderRound, func() int64 { return s.keys.Add(1) })
	if runs, keys := s.runs.Load(), s.keys.Load(); runs != keys {
		b.Fatalf("%d runs for %d keys", runs, keys)
	}
	return rate
}

func (s *orderService) replays(b *B) float64 {
	send := s.caller()
	for n := range int64(replayedKeys) {
		b.Must(send(appendOrderKey(nil, n)))
	}
	s.runs.Store(0)
	rate := s.rate(b, orderCallers, orderRound, func() int64 { return s.keys.Add(1) % replayedKeys })
	if runs := s.runs.Load(); runs != 0 {
		b.Fatalf("%d replays ran the handler", runs)
	}
	return rate
}

// A comparison is the three services on one Redis.
type comparison struct {
	server *redistest.Server
	ours   *orderService
	// fiber locks in Redis, and so runs a request once across processes, as ours does.
	fiber           *orderService
	fiberOneProcess *orderService
}

func newComparison(b *B) comparison {
	server := redistest.New(b)
	if !server.Real() {
		b.Fatal("this row needs redis-server on PATH")
	}
	client := pipelinedClient(b, server)
	return comparison{
		server: server, ours: ourOrders(b, server),
		fiber: fiberOrders(b, client, newFiberRedisLock(client)), fiberOneProcess: fiberOrders(b, client, nil),
	}
}

func (c comparison) reportFirstRequests(b *B, measure string) {
	side := func(s *orderService) func() float64 {
		return func() float64 { return s.firstRequests(b, c.server, orderCallers) }
	}
	rates := b.Medians(5, side(c.ours), side(c.fiber), side(c.fiberOneProcess))
	b.AtLeast(measure+", against Fiber with a lock in Redis", rates[0], rates[1], 2)
	b.AtLeast("the same, against Fiber with its own lock, which guards one process only", rates[0], rates[2], 1)
}

func idempotencyInProcess(b *B) {
	c := newComparison(b)
	c.reportFirstRequests(b, "first requests/s on Redis, 64 callers")
	rates := b.Medians(5, func() float64 { return c.ours.replays(b) }, func() float64 { return c.fiberOneProcess.replays(b) })
	b.AtLeast("replays/s on Redis, 64 callers, against Fiber", rates[0], rates[1], 1.2)
}

func idempotencyOverHTTP(b *B) {
	c := newComparison(b)
	for _, s := range []*orderService{c.ours, c.fiber, c.fiberOneProcess} {
		s.overHTTP(b)
	}
	c.reportFirstRequests(b, "first requests/s over HTTP on Redis, 64 callers")
}

func idempotencyAllocations(b *B) {
	c := newComparison(b)
	allocations := func(s *orderService) float64 {
		s.firstRequests(b, c.server, orderCallers) // opens the connections
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.firstRequests(b, c.server, orderCallers)
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs-before.Mallocs) / float64(s.keys.Load())
	}
	b.TimesLess("allocations of a first request, 64 callers, against Fiber with a lock in Redis", allocations(c.ours), allocations(c.fiber), 3)
}
