package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/rueidis"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// Config configures a [Server]. Only Pool is required.
type Config struct {
	// Pool is on a database that [Migrate] has prepared. It stays the caller's to close.
	Pool *pgxpool.Pool
	// Prefix is the path under which clients reach the server, such as "/lists".
	// Requests may arrive with it or, as after [net/http.StripPrefix], without.
	Prefix string

	// Authenticator is the host's own sign-in, for the API and the admin pages. It
	// is called once a request. Without it the server uses its own tokens.
	Authenticator access.Authenticator
	// OIDC adds a provider's tokens to the server's own.
	OIDC OIDC
	// SecondCheck can refuse what a role allows.
	SecondCheck access.SecondCheck
	// AllowedHosts are the names that a Host header may have, beside localhost and
	// IP addresses; "*" allows all. If it is empty, other names are refused only on
	// loopback connections, where they may be a web page's doing (DNS rebinding).
	AllowedHosts []string
	// AllowedOrigins are the web pages that may call the API from a browser (CORS), such as
	// "https://app.example.com" or "https://*.example.com"; "*" allows all. Default none.
	AllowedOrigins []string

	// Redis, if set, serves idempotent replays and keeps the locks. It stays the
	// caller's to close.
	Redis rueidis.Client
	// AllowEviction accepts a Redis that evicts keys, and may so drop a held lock.
	AllowEviction bool
	// DisableLocks leaves out the [Server.Locker], which only a host's routes use.
	DisableLocks bool

	// Refdata tunes the Service. Its MaxStaleness holds for tokens too.
	Refdata refdata.Config
	// Limits bound the load.
	Limits Limits
	// ServeMetrics serves /metrics, to anyone who can reach the server. Without it
	// they are still counted: see [Server.Metrics].
	ServeMetrics bool
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Limits bound the load on one node. A zero field has its default.
type Limits struct {
	// RequestsPerSecond is for each caller: a tenant's subject or, without
	// credentials, an IP address. Past it the answer is 429. Default 200,000.
	RequestsPerSecond int

	// InFlight is how many requests run at once. Default 1,024. A small request
	// without credentials to the API or the pages, such as a sign-in, is not counted.
	InFlight int
	// TenantInFlight is how many of them may be one tenant's. Default an eighth.
	TenantInFlight int
	// TenantConnections is how many of those may use the pool or have a large
	// body; resolving needs neither. Default half the pool's size.
	TenantConnections int
	// Imports is how many dry runs, with their uploads, run at once. As many commits
	// and rollbacks run beside them. Default 2.
	Imports int

	// Queue is how many requests may wait at each of those limits, and how many
	// of one tenant may wait for changes. Default 1,024.
	Queue int
	// QueueWait is how long a request waits in all. Then, or if a queue is full,
	// the answer is 503. Default 5 s.
	QueueWait time.Duration

	// SlowClient is how long a request's or response's body may stall, or fall
	// behind 16 KiB a second, before its connection is closed. Default 30 s.
	SlowClient time.Duration
}

func (c Config) withDefaults() (Config, error) {
	if c.Pool == nil {
		return c, errors.New("Config.Pool is required")
	}
	c.Logger = slog.New(correlatedHandler{cmp.Or(c.Logger, slog.Default()).Handler()})
	c.Refdata.Logger = cmp.Or(c.Refdata.Logger, c.Logger)
	c.Refdata.MaxStaleness = cmp.Or(c.Refdata.MaxStaleness, 30*time.Second)
	c.Prefix = strings.TrimSuffix(c.Prefix, "/")

	l := &c.Limits
	l.RequestsPerSecond = cmp.Or(l.RequestsPerSecond, 200_000)
	l.InFlight = cmp.Or(l.InFlight, 1024)
	l.TenantInFlight = cmp.Or(l.TenantInFlight, max(1, l.InFlight/8))
	l.TenantConnections = cmp.Or(l.TenantConnections, max(1, int(c.Pool.Config().MaxConns)/2))
	l.Imports = cmp.Or(l.Imports, 2)
	l.Queue = cmp.Or(l.Queue, 1024)
	l.QueueWait = cmp.Or(l.QueueWait, 5*time.Second)
	l.SlowClient = cmp.Or(l.SlowClient, 30*time.Second)
	return c, c.check()
}

func (c Config) check() error {
	l := c.Limits
	switch {
	case min(l.RequestsPerSecond, l.InFlight, l.TenantInFlight, l.TenantConnections, l.Imports, l.Queue) < 0,
		min(l.QueueWait, l.SlowClient) < 0:
		return fmt.Errorf("Config.Limits has a negative field: %+v", l)
	case c.Prefix != "" && (c.Prefix != path.Clean("/"+c.Prefix) || c.Prefix != (&url.URL{Path: c.Prefix}).EscapedPath()):
		return fmt.Errorf("Config.Prefix is %q, want a plain path such as /lists", c.Prefix)
	case c.OIDC.Issuer != "" && c.Authenticator != nil:
		return errors.New("Config.OIDC and Config.Authenticator exclude each other")
	case (c.OIDC.Issuer == "") != (c.OIDC.Audience == ""):
		return errors.New("Config.OIDC needs both an Issuer and an Audience")
	}
	return checkOrigins(c.AllowedOrigins)
}
