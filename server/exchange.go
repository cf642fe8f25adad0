package server

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/acuan/acuan/internal/correlation"
	"github.com/acuan/acuan/internal/places"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server/internal/limit"
)

// An exchange is all that the server keeps of one request, in one allocation.
// It is also the request's context.
type exchange struct {
	context.Context
	server   *Server
	request  http.Request // a copy, for the handler
	url      url.URL
	response response

	began         time.Time
	path          string // as it arrived
	area          area
	correlationID [1]string
	who           access.Principal
	authErr       error
	heavy         bool
	waits         bool // for changes
	refused       bool
	gates         [4]*limit.Gate // those that it has entered
	poolGates     int            // how many of those, from the first, it needs only while it uses the pool
	aside         int            // how many of those it has left for now
}

type exchangeKey struct{}

func (x *exchange) Value(key any) any {
	if key == (exchangeKey{}) || key == (places.Key{}) {
		return x
	}
	return x.Context.Value(key)
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (s *Server) newExchange(w http.ResponseWriter, r *http.Request) *exchange {
	x := &exchange{Context: r.Context(), server: s, url: *r.URL, path: r.URL.Path, began: time.Now()}
	x.request = *r.WithContext(x)
	x.request.URL, x.request.Pattern = &x.url, ""

	patience := limit.Patience{Max: s.config.Limits.SlowClient}
	x.response = response{ResponseWriter: w, patience: patience, stream: r.ProtoMajor > 1}
	if r.Body != nil && r.Body != http.NoBody && r.ContentLength != 0 {
		body := &requestBody{ReadCloser: r.Body, conn: http.NewResponseController(w), patience: patience}
		body.setDeadline(x.began) // net/http reads what a handler leaves
		x.request.Body = body
	}

	x.correlationID[0] = correlation.ID(w, r)
	w.Header()[correlation.Header] = x.correlationID[:]
	return x
}

// strip removes a prefix that the path has, and that needs no escaping.
func (x *exchange) strip(prefix string) {
	x.url.Path = cmp.Or(x.url.Path[len(prefix):], "/")
	x.url.RawPath = strings.TrimPrefix(x.url.RawPath, prefix)
}

// StepAside implements [places.Places].
func (x *exchange) StepAside() {
	for ; x.aside < x.poolGates; x.aside++ {
		x.gates[x.aside].Leave()
	}
}

// StepBack implements [places.Places].
func (x *exchange) StepBack() bool {
	deadline := time.Now().Add(x.server.config.Limits.QueueWait)
	for i, gate := range x.gates[:x.aside] {
		if !gate.Enter(x, deadline) {
			for _, entered := range x.gates[:i] {
				entered.Leave()
			}
			return false
		}
	}
	x.aside = 0
	return true
}

func (x *exchange) leaveGates() {
	for _, gate := range x.gates[x.aside:] {
		if gate != nil {
			gate.Leave()
		}
	}
}

func (x *exchange) end(now time.Time) {
	x.response.status = cmp.Or(x.response.status, http.StatusOK)
	if x.response.status != http.StatusSwitchingProtocols {
		x.response.setDeadline(now, 0) // for what net/http has buffered
	}
	// net/http does this only for the request that it made.
	if form := x.request.MultipartForm; form != nil {
		_ = form.RemoveAll()
	}
}

func (x *exchange) loggedPath() string { return x.path[:min(len(x.path), 300)] }
