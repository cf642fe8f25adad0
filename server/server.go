package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/cors"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/idempotency/redisstore"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/lock/pglock"
	"github.com/acuan/acuan/lock/redislock"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/refdata/httpapi"
)

// Server is the API, the admin pages, health and metrics as one [http.Handler].
type Server struct {
	config    Config
	hosts     hostNames
	cors      *cors.Cors // nil if no origin is allowed
	admission *admission
	metrics   *metrics

	service       *refdata.Service
	store         idempotency.Store
	locker        *lock.Locker
	keyring       *keyring
	authenticator access.Authenticator
	sessions      *signIn // nil with the host's own sign-in

	api        *httpapi.Handler
	admin      *admin.Handler
	operations http.Handler
	routes     *http.ServeMux

	closers   []func() // in the order of opening
	closed    atomic.Bool
	closeOnce sync.Once
	closeErr  error
}

// New returns a Server, or an error if the database is not migrated or a store
// or provider does not answer. The context bounds only the start.
func New(ctx context.Context, config Config) (*Server, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("server: %w", err)
	}
	if err := CheckSchema(ctx, config.Pool); err != nil {
		return nil, err
	}
	s := &Server{config: config, hosts: newHostNames(config.AllowedHosts), admission: newAdmission(config.Limits), routes: http.NewServeMux()}
	s.cors = newCORS(config.AllowedOrigins)
	s.metrics = newMetrics(config.Pool, s.admission)
	for _, open := range []func(context.Context) error{s.openService, s.openStore, s.openLocker, s.openSignIn, s.openHandlers} {
		if err := open(ctx); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Server) openService(ctx context.Context) (err error) {
	config := s.config.Refdata
	config.Observe = func(op refdata.Operation, took time.Duration, err error) {
		s.metrics.observeRefdata(op, took, err)
		if observe := s.config.Refdata.Observe; observe != nil {
			observe(op, took, err)
		}
	}
	s.service, err = refdata.New(ctx, s.config.Pool, config)
	if err == nil {
		s.closers = append(s.closers, s.service.Close)
	}
	return err
}

func (s *Server) openStore(ctx context.Context) error {
	records, err := pgstore.New(s.config.Pool, pgstore.Config{Logger: s.config.Logger})
	if err != nil {
		return err
	}
	s.store = records
	s.closers = append(s.closers, records.Close)
	redis := s.config.Redis
	if redis == nil {
		return nil
	}
	if err := redis.Do(ctx, redis.B().Ping().Build()).Error(); err != nil {
		return fmt.Errorf("Redis does not answer: %w", err)
	}
	// A Redis that is shared, or outlives a database, must not replay another database's responses.
	var installation string
	if err := s.config.Pool.QueryRow(ctx, `SELECT id::text FROM acuan.installation`).Scan(&installation); err != nil {
		return err
	}
	s.store, err = redisstore.NewCache(redis, records, redisstore.CacheConfig{
		Prefix: redisstore.DefaultCachePrefix + installation + ":",
		Observe: func(e redisstore.CacheEvent) {
			if e.Err != nil {
				s.metrics.cacheErrors.Inc()
			}
		},
		Logger: s.config.Logger,
	})
	return err
}

func (s *Server) openLocker(ctx context.Context) (err error) {
	var store lock.Store
	switch {
	case s.config.DisableLocks:
		return nil
	case s.config.Redis != nil:
		store, err = redislock.New(ctx, s.config.Redis, redislock.Config{AllowEviction: s.config.AllowEviction, Logger: s.config.Logger})
		if err != nil {
			return err
		}
	default:
		rows, err := pglock.New(s.config.Pool, pglock.Config{Logger: s.config.Logger})
		if err != nil {
			return err
		}
		store = rows
		s.closers = append(s.closers, rows.Close)
	}
	s.locker, err = lock.New(store, lock.Config{Observe: s.metrics.observeLock, Logger: s.config.Logger})
	if err == nil {
		s.closers = append(s.closers, func() { s.closeErr = s.locker.Close() })
	}
	return err
}

func (s *Server) openSignIn(ctx context.Context) (err error) {
	// Readiness is the keyring's poll too, so it runs with any sign-in.
	s.keyring, err = openKeyring(ctx, s.config)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.keyring.close)
	s.authenticator = s.config.Authenticator
	if s.authenticator != nil {
		return nil
	}
	s.sessions = &signIn{pool: s.config.Pool, keyring: s.keyring, turn: make(chan struct{}, 1)}
	s.authenticator = s.sessions
	if s.config.OIDC.Issuer == "" {
		return nil
	}
	s.sessions.provider, err = openProvider(ctx, s.config.OIDC, s.config.Logger)
	if err == nil {
		s.closers = append(s.closers, s.sessions.provider.keys.close)
	}
	return err
}

func (s *Server) openHandlers(context.Context) (err error) {
	s.operations = s.operationRoutes()
	s.api, err = httpapi.New(httpapi.Config{
		Service: s.service, Store: s.store, Authenticator: s.Authenticator(),
		SecondCheck: s.config.SecondCheck, Observe: s.ObserveIdempotency, Logger: s.config.Logger,
	})
	if err != nil {
		return err
	}
	pages := admin.Config{
		Service: s.service, Store: s.store, Prefix: s.config.Prefix + adminPath,
		SecondCheck: s.config.SecondCheck, Observe: s.ObserveIdempotency, Logger: s.config.Logger,
	}
	if s.sessions != nil {
		pages.Sessions = s.sessions
	} else {
		pages.Authenticator = s.Authenticator()
	}
	s.admin, err = admin.New(pages)
	return err
}

// Close releases the Locker's leases and ends the server's goroutines and
// connections; later requests get a 503. Call it after [http.Server.Shutdown],
// which lets running requests finish, and before closing the pool.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		s.closed.Store(true)
		for _, closer := range slices.Backward(s.closers) {
			closer()
		}
	})
	return s.closeErr
}

// Service reads and changes reference data in Go, and is the [refdata.ReferenceDataPort].
func (s *Server) Service() *refdata.Service { return s.service }

// Routes takes the host's own routes, with paths below the Prefix. They run
// inside the server's limits, logging and metrics, and check their callers
// themselves, with [Server.Authenticator].
func (s *Server) Routes() *http.ServeMux { return s.routes }

// Authenticator recognises callers as the API does. For a request that came
// through the server it repeats the answer that the server got.
func (s *Server) Authenticator() access.Authenticator {
	return access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
		if x := exchangeOf(r.Context()); x != nil && x.server == s {
			return x.who, x.authErr
		}
		return s.authenticateOutsideAPI(r)
	})
}

// IdempotencyStore keeps records in PostgreSQL, behind Redis if there is one.
// An engine on it hands its handlers a transaction: see [pgstore.Tx].
func (s *Server) IdempotencyStore() idempotency.Store { return s.store }

// ObserveIdempotency counts an event in the metrics. It fits [idempotency.Config.Observe].
func (s *Server) ObserveIdempotency(e idempotency.Event) {
	s.metrics.idempotency.WithLabelValues(string(e.Outcome)).Inc()
}

// Locker takes locks in Redis if there is one, else in PostgreSQL. It is nil
// with [Config.DisableLocks].
func (s *Server) Locker() *lock.Locker { return s.locker }

// Metrics is what /metrics serves. Register further collectors with it, or
// register it with the host's own registry.
func (s *Server) Metrics() *prometheus.Registry { return s.metrics.registry }

// Logger adds the correlation id to each record that is logged with a request's context.
func (s *Server) Logger() *slog.Logger { return s.config.Logger }
