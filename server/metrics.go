package server

import (
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/refdata"
)

// metrics takes no label from a request's text: no tenant, path, key or code.
type metrics struct {
	registry    *prometheus.Registry
	requests    *prometheus.HistogramVec
	byKind      sync.Map // requestKind to its prometheus.Observer
	refusals    *prometheus.CounterVec
	refdata     *prometheus.HistogramVec
	idempotency *prometheus.CounterVec
	cacheErrors prometheus.Counter
	locks       *prometheus.HistogramVec
}

type requestKind struct {
	area   area
	route  string // the pattern that a router matched, if any
	method string
	status int
}

func kindOf(x *exchange) requestKind {
	kind := requestKind{area: x.area, route: x.request.Pattern, method: methodLabel(x.request.Method), status: x.response.status}
	if x.request.Method == http.MethodConnect {
		kind.route = "" // a ServeMux that redirects it gives the path as the pattern
	}
	return kind
}

func newMetrics(pool *pgxpool.Pool, a *admission) *metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.0001, 4, 11)
		return factory.NewHistogramVec(prometheus.HistogramOpts{Namespace: "acuan", Name: name, Help: help, Buckets: buckets}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Namespace: "acuan", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, value func() int) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "acuan", Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	gauge("http_requests_in_flight", "Requests that are running.", a.all.Inside)
	gauge("imports_in_flight", "Uploads, dry runs, commits and rollbacks that are running.", func() int { return a.uploads.Inside() + a.bulk.Inside() })
	gauge("pool_connections_in_use", "Connections of the pool that are in use.", func() int { return int(pool.Stat().AcquiredConns()) })
	gauge("pool_connections_max", "The size of the pool.", func() int { return int(pool.Stat().MaxConns()) })
	return &metrics{
		registry:    registry,
		requests:    seconds("http_request_duration_seconds", "Time to answer a request.", "area", "route", "method", "status"),
		refusals:    counter("http_refusals_total", "Requests that the server answered in place of a handler.", "reason"),
		refdata:     seconds("refdata_operation_duration_seconds", "Reference-data work on the database.", "operation", "result"),
		idempotency: counter("idempotency_requests_total", "Requests guarded by an idempotency key.", "outcome"),
		cacheErrors: counter("idempotency_cache_errors_total", "Failures of Redis in front of PostgreSQL.").WithLabelValues(),
		locks:       seconds("lock_duration_seconds", "Time that a lock was awaited or held, by how that ended.", "event"),
	}
}

func (m *metrics) observeRequest(kind requestKind, took time.Duration) {
	observer, ok := m.byKind.Load(kind)
	if !ok {
		observer = m.requests.WithLabelValues(string(kind.area), kind.route, kind.method, strconv.Itoa(kind.status))
		m.byKind.Store(kind, observer)
	}
	observer.(prometheus.Observer).Observe(took.Seconds())
}

func methodLabel(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodOptions:
		return method
	}
	return "other"
}

func (m *metrics) observeRefdata(op refdata.Operation, took time.Duration, err error) {
	result := "ok"
	if refusal, ok := errors.AsType[*refdata.Error](err); ok && refusal.Code != refdata.ErrUnavailable {
		result = "refused"
	} else if err != nil {
		result = "failed"
	}
	m.refdata.WithLabelValues(string(op), result).Observe(took.Seconds())
}

func (m *metrics) observeLock(e lock.Event) {
	m.locks.WithLabelValues(string(e.Outcome)).Observe(e.Duration.Seconds())
}
