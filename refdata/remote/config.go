package remote

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Config says where a [Port] gets its data. URL and Token are required.
type Config struct {
	// URL is the server's address, with its prefix if it has one: https://example.com/lists.
	URL string
	// Token is a bearer token of any role. It reads its own tenant, unless it was made for all tenants.
	Token string
	// CacheDir, if set, keeps copies for a restart while the server is down. It is made if need be.
	CacheDir string

	// Preload names the value sets that New fetches, with the overlay of the token's own tenant.
	Preload []string
	// PreloadTenants names the tenants whose overlays an all-tenants token fetches with them.
	PreloadTenants []string

	// MaxStaleness is how long after its last contact with the server the Port answers. Default 24 h.
	MaxStaleness time.Duration
	// CacheBytes bounds the estimated size of what is held in memory. Default 1 GiB.
	// CacheDir has all of that, and a quarter as much again of other tenants' overlays.
	CacheBytes int64
	// HTTPClient is for TLS settings or a proxy. It must allow a request to take a minute.
	HTTPClient *http.Client
	// Observe is told of each request to the server. It must be quick.
	Observe func(op Operation, took time.Duration, err error)
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Operation is a kind of request to the server.
type Operation string

// The operations that [Config.Observe] is told of.
const (
	OperationLoad  Operation = "load"  // a layer, or an old revision
	OperationWatch Operation = "watch" // a wait for changes
)

func (c Config) withDefaults() (Config, error) {
	address, err := url.Parse(c.URL)
	switch {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.RawQuery != "":
		return c, errors.New("remote: Config.URL must be the server's address, such as https://lists.example.com")
	case strings.TrimSpace(c.Token) == "":
		return c, errors.New("remote: Config.Token is required")
	case c.MaxStaleness < 0 || c.CacheBytes < 0:
		return c, fmt.Errorf("remote: Config.MaxStaleness (%s) and CacheBytes (%d) must not be negative", c.MaxStaleness, c.CacheBytes)
	}
	// The address of the API itself is as good as the server's.
	c.URL = strings.TrimSuffix(strings.TrimRight(c.URL, "/"), apiPath)
	c.Token = strings.TrimSpace(c.Token)
	c.MaxStaleness = cmp.Or(c.MaxStaleness, 24*time.Hour)
	c.CacheBytes = max(cmp.Or(c.CacheBytes, 1<<30), 1<<20)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Observe == nil {
		c.Observe = func(Operation, time.Duration, error) {}
	}
	return c, nil
}
