package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/feed"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/resolve"
)

const (
	// TenantHeader is optional in a request, and must name the caller's own tenant.
	TenantHeader = "X-Awcms-Mini-Tenant-Id"
	// CorrelationHeader ties a request to its response, events and audit records.
	// Where the host has already set it on the response, that value is used.
	CorrelationHeader = "X-Correlation-Id"
)

// Config configures a [Handler]. Service, Store and Authenticator are required.
type Config struct {
	Service *refdata.Service
	// Store keeps idempotency records. It must give the work a transaction on the
	// Service's database: a pgstore.Store, alone or behind a redisstore cache.
	// With any other, mutations are refused.
	Store         idempotency.Store
	Authenticator access.Authenticator
	// SecondCheck is asked on every request that the caller's roles allow. Its error
	// is a 403 with the code ACCESS_DENIED, or with that of a [*refdata.Error].
	SecondCheck access.SecondCheck

	// CacheBytes bounds the resolved lists that are kept encoded. Default 128 MiB.
	CacheBytes int64
	// TempDir holds uploads while they are read. Default [os.TempDir].
	TempDir string
	// Observe is told how each mutation's key fared. It must be quick.
	Observe func(idempotency.Event)
	// Logger gets failures that are not the caller's. Default [slog.Default].
	Logger *slog.Logger
}

// Handler is the HTTP API. It is safe for concurrent use and needs no closing.
type Handler struct {
	config    Config
	router    router
	guarded   http.Handler // runs a mutation under its key
	cache     *listCache
	compress  compressor
	unsent    unsent
	feed      *feed.Server
	shutdowns shutdowns
}

// New returns the API for paths relative to its mount.
func New(config Config) (*Handler, error) {
	switch {
	case config.Service == nil:
		return nil, errors.New("httpapi: Config.Service is required")
	case config.Store == nil:
		return nil, errors.New("httpapi: Config.Store is required")
	case config.Authenticator == nil:
		return nil, errors.New("httpapi: Config.Authenticator is required")
	case config.CacheBytes < 0:
		return nil, fmt.Errorf("httpapi: Config.CacheBytes is %d, want a positive size", config.CacheBytes)
	}
	config.CacheBytes = cmp.Or(config.CacheBytes, 128<<20)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	guarded, err := guardMutations(config)
	if err != nil {
		return nil, fmt.Errorf("httpapi: %w", err)
	}
	compress, err := newCompressor()
	if err != nil {
		return nil, fmt.Errorf("httpapi: %w", err)
	}
	return &Handler{
		config: config, compress: compress, router: newRouter(routes()), guarded: guarded, cache: newListCache(config.CacheBytes),
		feed:      feed.NewServer(resolve.CacheOf(config.Service.Resolver)),
		shutdowns: shutdowns{byServer: map[*http.Server]context.Context{}},
	}, nil
}

// call is one request on its way through the checks to its route.
type call struct {
	*Handler
	w           http.ResponseWriter
	r           *http.Request
	route       *route
	demand      demand
	correlation string
	who         access.Principal
	service     *refdata.Service // in a mutation, bound to its transaction
	params
	body    []byte // once it has been read
	arrived bool   // the body is on disk, so its length is known to be true
}

func (c *call) ctx() context.Context { return c.r.Context() }
func (c *call) actor() refdata.Actor { return c.who.Actor(c.correlation) }

// ServeHTTP answers a request, and sets its Pattern to that of the route, such
// as "GET /value-sets/{key}".
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Handler: h, w: w, r: r, correlation: correlate(w, r), service: h.config.Service}
	if err := c.serve(); err != nil {
		c.refuse(err)
	}
}

// Cost returns what a caller's request would take from the server, for a host that
// limits load. The request's path is relative to the mount, as for ServeHTTP.
func (h *Handler) Cost(r *http.Request, who access.Principal) access.Cost {
	route, _ := h.router.find(r, &params{})
	if route == nil {
		return access.CostMemory
	}
	demand := route.demandOf(r.URL.RawQuery)
	if !who.Can(demand.permission) {
		return access.CostMemory
	}
	return demand.cost
}

func (c *call) serve() error {
	route, allowed := c.router.find(c.r, &c.params)
	if route == nil {
		return c.noRoute(allowed)
	}
	c.route = route
	c.demand = route.demandOf(c.r.URL.RawQuery)
	c.r.Pattern = c.route.pattern
	if c.route.permission == public {
		c.answer(c.route.handle)
		return nil
	}
	if err := c.admit(); err != nil {
		return err
	}
	if c.route.mutation {
		c.answer((*call).mutate)
	} else {
		c.answer(c.route.handle)
	}
	return nil
}

// admit makes the checks that come before a route's own, in the order that
// clients rely on: credentials present, key present, size, shape, credentials
// valid, permission.
func (c *call) admit() error {
	unrecognised := c.authenticate()
	if unrecognised != nil && c.r.Header.Get("Authorization") == "" {
		return unrecognised
	}
	if c.route.mutation && strings.TrimSpace(c.r.Header.Get(idempotency.KeyHeader)) == "" {
		return web.Refuse(http.StatusBadRequest, web.CodeKeyRequired, "this request needs an Idempotency-Key header")
	}
	if err := c.limitBody(); err != nil {
		return err
	}
	if err := c.parseQuery(c.r.URL.RawQuery, c.route); err != nil {
		return err
	}
	if c.route.shape != nil {
		if err := c.route.shape(c); err != nil {
			return err
		}
	}
	if unrecognised != nil {
		return unrecognised
	}
	return c.authorize(c.demand.permission)
}

func (c *call) authenticate() (err error) {
	c.who, err = c.config.Authenticator.Authenticate(c.r)
	if err := web.CheckCaller(c.who, err); err != nil {
		return err
	}
	if c.who.ReadsAllTenants() {
		c.who.TenantID = c.r.Header.Get(TenantHeader)
		if c.route.forRemote {
			return nil // its body names the tenants
		}
		if c.who.TenantID == "" {
			return web.Refuse(http.StatusBadRequest, web.CodeTenantRequired, "an all-tenants token must name a tenant in %s", TenantHeader)
		}
	}
	if c.who.TenantID == "" {
		return web.Refuse(http.StatusBadRequest, web.CodeTenantRequired, "the token names no tenant")
	}
	for _, named := range c.r.Header[TenantHeader] {
		if named != "" && !sameTenant(named, c.who.TenantID) {
			return web.Refuse(http.StatusUnauthorized, web.CodeAuthRequired, "X-AWCMS-Mini-Tenant-ID: is not the token's tenant")
		}
	}
	return nil
}

// sameTenant lets a UUID, and no other id, be written in either case.
func sameTenant(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && uuid.Validate(a) == nil
}

func (c *call) authorize(permission access.Permission) error {
	return web.Authorize(c.r, c.who, permission, c.config.SecondCheck)
}
