package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/server"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

type serveCommand struct {
	Access      accessSettings      `embed:"" group:"Access"`
	Idempotency idempotencySettings `embed:"" group:"Idempotency"`
	Redis       redisSettings       `embed:"" group:"Redis"`
	Locks       lockSettings        `embed:"" group:"Locks"`
	Limits      limitSettings       `embed:"" group:"Limits"`
}

func (c *serveCommand) check() error {
	if on := c.Idempotency.IdempotencyEnabled; on != nil && *on && !c.Redis.CacheEnabled {
		return errors.New("IDEMPOTENCY_ENABLED=true needs CACHE_ENABLED=true and a Redis; " +
			"leave IDEMPOTENCY_ENABLED unset to keep keys in PostgreSQL alone")
	}
	return cmp.Or(c.Access.check(), c.Locks.check())
}

func (c *serveCommand) Run(ctx context.Context, p *program) error {
	if err := cmp.Or(c.check(), contribution.Check(p.app.Contributions...)); err != nil {
		return err
	}
	redis, err := c.Redis.connect(p)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.settings.Addr)
	if err != nil {
		return fmt.Errorf("%w; ACUAN_ADDR sets the address", err)
	}
	defer listener.Close()
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}

	hosts := c.Access.AllowedHosts
	if len(hosts) == 0 && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		hosts = []string{"*"} // it is meant to be reached by any name, also through a proxy on this machine
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		// Otherwise the collector lets the heap grow to twice what is in use.
		const forRequests = 200 << 20
		previous := debug.SetMemoryLimit(int64(c.Limits.MemoryMB)<<20 + forRequests)
		defer debug.SetMemoryLimit(previous)
	}
	handler, err := server.New(ctx, server.Config{
		Pool: pool, OIDC: c.Access.oidc(), AllowedHosts: hosts, AllowedOrigins: c.Access.AllowedOrigins,
		Redis: redis, AllowEviction: c.Redis.RedisAllowEviction, DisableLocks: !c.Locks.LockEnabled || p.app.Mount == nil,
		Refdata: refdata.Config{
			MaxStaleness: c.Limits.MaxStaleness.duration(), MaxTenantCodes: int(c.Limits.MaxTenantCodes),
			CacheBytes: int64(c.Limits.MemoryMB) << 20,
		},
		Limits: c.Limits.limits(), ServeMetrics: c.Access.Metrics, Logger: p.logger,
	})
	if err != nil {
		return err
	}
	p.onExit(handler.Close)
	handler.Metrics().MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if err := p.syncOrWarn(ctx, handler.Service()); err != nil {
		return err
	}
	if err := c.mount(serving, p, pool, handler); err != nil {
		return err
	}
	if err := p.welcome(ctx, pool, baseURL(listener.Addr().String())); err != nil {
		return err
	}
	return c.serve(ctx, p, listener, &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return serving },
		ReadHeaderTimeout: min(headerTimeout, c.Limits.SlowClient.duration()),
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(p.logger.Handler(), slog.LevelWarn),
	})
}

func (c *serveCommand) mount(ctx context.Context, p *program, pool *pgxpool.Pool, s *server.Server) error {
	if p.app.Mount == nil {
		return nil
	}
	keys := Idempotency{TTL: c.Idempotency.IdempotencyTTL.duration(), Observe: s.ObserveIdempotency}
	if on := c.Idempotency.IdempotencyEnabled; on == nil || *on {
		keys.Store = s.IdempotencyStore()
	}
	return p.app.Mount(ctx, s.Routes(), Env{
		Pool: pool, Embedded: p.embedded(), Service: s.Service(), Authenticator: s.Authenticator(), Logger: s.Logger(),
		Idempotency: keys, Locks: c.Locks.locks(s.Locker()),
	})
}

// serve answers until ctx ends, and then lets running requests finish.
func (c *serveCommand) serve(ctx context.Context, p *program, listener net.Listener, web *http.Server) error {
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, web.Close())
	case <-ctx.Done():
	}
	p.logger.Info("shutting down")
	wait := c.Limits.ShutdownWait.duration()
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), wait)
	defer cancel()
	err := web.Shutdown(finishing)
	<-failed
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.Join(fmt.Errorf("requests still running after %s were cut off", wait), web.Close())
	}
	return err
}

// baseURL is where a client on this machine finds a server that listens on addr.
func baseURL(addr string) string {
	if host, port, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return "http://localhost:" + port
	}
	return "http://" + addr
}
