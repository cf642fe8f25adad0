package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/refdata/httpapi"
)

const (
	apiPath   = "/api/v1/reference-data"
	adminPath = "/admin"
)

// An area is a part of the server's paths. It labels metrics.
type area string

const (
	areaAPI        area = "api"
	areaAdmin      area = "admin"
	areaOperations area = "operations"
	areaHost       area = "host"
)

func under(path, root string) bool {
	return strings.HasPrefix(path, root) && (len(path) == len(root) || path[len(root)] == '/')
}

func areaOf(path string) area {
	switch {
	case under(path, apiPath):
		return areaAPI
	case under(path, adminPath):
		return areaAdmin
	case path == "/healthz", path == "/readyz", path == "/metrics":
		return areaOperations
	}
	return areaHost
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := s.newExchange(w, r)
	defer s.finish(x)

	// A prefix such as /api also begins paths from which it has been stripped.
	x.area = areaOf(x.url.Path)
	if prefix := s.config.Prefix; prefix != "" && under(x.url.Path, prefix) {
		if inner := areaOf(x.url.Path[len(prefix):]); inner != areaHost || x.area == areaHost {
			x.area = inner
			x.strip(prefix)
		}
	}

	switch {
	case !s.hosts.allow(r):
		s.refuse(x, foreignHost)
		return
	case s.answerOrigin(x):
		return
	case s.closed.Load():
		s.refuse(x, shuttingDown)
		return
	case x.area == areaOperations:
		s.operations.ServeHTTP(&x.response, &x.request)
		return
	}

	unrevoked := s.keyring.untilRevocation() // before the token is checked
	x.who, x.authErr = s.identify(x, r)
	if x.area == areaAPI {
		x.strip(apiPath)
	}
	if refusal := s.admission.admit(x); refusal != nil {
		s.refuse(x, refusal)
		return
	}
	if x.waits {
		// Its client then asks again, and so has its token checked again.
		var cancel context.CancelFunc
		x.Context, cancel = context.WithCancel(x.Context)
		defer cancel()
		defer context.AfterFunc(unrevoked, cancel)()
	}
	s.handlerFor(x).ServeHTTP(&x.response, &x.request)
}

// identify gives a host's Authenticator the request as the host passed it.
func (s *Server) identify(x *exchange, r *http.Request) (access.Principal, error) {
	if x.area == areaAPI {
		return s.authenticator.Authenticate(r)
	}
	if x.area != areaAdmin || s.sessions == nil {
		return s.authenticateOutsideAPI(r)
	}
	cookie, err := r.Cookie(admin.SessionCookie)
	if err != nil {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return s.sessions.Lookup(x, cookie.Value)
}

// authenticateOutsideAPI does not know the all-tenants reader, so that a host's route cannot let it write.
func (s *Server) authenticateOutsideAPI(r *http.Request) (access.Principal, error) {
	who, err := s.authenticator.Authenticate(r)
	if who.ReadsAllTenants() {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return who, err
}

func (s *Server) handlerFor(x *exchange) http.Handler {
	switch {
	case x.area == areaAPI:
		return s.api
	case x.area == areaAdmin:
		return s.admin
	case x.url.Path == "/":
		if _, pattern := s.routes.Handler(&x.request); pattern == "" {
			return http.RedirectHandler(s.config.Prefix+adminPath+"/", http.StatusSeeOther)
		}
	}
	return s.routes
}

// A refusal is an answer that the server gives before any handler runs.
type refusal struct {
	reason     string // labels a metric
	status     int
	code       string
	message    string
	retryAfter string
}

var (
	foreignHost = &refusal{
		reason: "host", status: http.StatusForbidden, code: "HOST_NOT_ALLOWED",
		message: "this server does not answer to that host name; its operator can add it to the allowed hosts",
	}
	shuttingDown = &refusal{
		reason: "closed", status: http.StatusServiceUnavailable, code: "DATABASE_BUSY",
		message: "the server is shutting down; try again", retryAfter: "2",
	}
	panicked = &refusal{
		reason: "panic", status: http.StatusInternalServerError, code: "INTERNAL_ERROR",
		message: "the server failed; its log has the correlation id",
	}
)

func (s *Server) refuse(x *exchange, why *refusal) {
	x.refused = true
	s.metrics.refusals.WithLabelValues(why.reason).Inc()
	if why.retryAfter != "" {
		x.response.Header().Set("Retry-After", why.retryAfter)
	}
	if x.area == areaAdmin {
		s.admin.WriteError(&x.response, &x.request, why.status, why.message)
		return
	}
	httpapi.WriteError(&x.response, &x.request, why.status, why.code, why.message)
}

// finish is deferred: it ends every exchange, also one that panics.
func (s *Server) finish(x *exchange) {
	cause := recover()
	x.leaveGates()
	abort := cause == http.ErrAbortHandler //nolint:errorlint // net/http compares it so
	if cause != nil && !abort {
		s.config.Logger.ErrorContext(x, "panic", "path", x.loggedPath(), "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
		// Half a response must not pass for a whole one.
		abort = x.response.status != 0
		if !abort {
			header := x.response.Header()
			clear(header)
			header[httpapi.CorrelationHeader] = x.correlationID[:]
			s.refuse(x, panicked)
		}
	}
	now := time.Now()
	x.end(now)
	took := now.Sub(x.began)
	s.metrics.observeRequest(kindOf(x), took)
	s.logRequest(x, took)
	if abort {
		panic(http.ErrAbortHandler)
	}
}

// logRequest never logs a query or a header, which is where secrets travel.
func (s *Server) logRequest(x *exchange, took time.Duration) {
	status, level := x.response.status, slog.LevelDebug
	switch {
	case x.refused: // a flood must not become a flood of log lines
	case status >= 500:
		level = slog.LevelWarn
	case x.heavy && !isRead(x.request.Method) && (x.authErr == nil || status < 400):
		level = slog.LevelInfo
	}
	if s.config.Logger.Enabled(x, level) {
		s.config.Logger.LogAttrs(x, level, "request",
			slog.String("method", methodLabel(x.request.Method)), slog.String("path", x.loggedPath()), slog.Int("status", status),
			slog.Duration("took", took), slog.String("tenant", x.who.TenantID), slog.String("subject", x.who.Subject))
	}
}

func isRead(method string) bool { return method == http.MethodGet || method == http.MethodHead }
