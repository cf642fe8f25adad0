package admin

import (
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

// Handler is the pages. It is safe for concurrent use and needs no closing.
type Handler struct {
	config    Config
	root      string // the prefix without a final slash
	routes    map[string]route
	serves    map[string]func(*visit) error // by the path under root
	templates map[string]*template.Template
	assets    map[string]asset
	engine    *idempotency.Engine
	origins   http.CrossOriginProtection

	tenantParses *semaphore.Weighted
}

// duplicateWait lets a second click wait for the commit of the largest import.
const duplicateWait = 2 * time.Minute

// New returns the pages. Mount them on Config.Prefix and everything under it.
func New(config Config) (*Handler, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	h := &Handler{config: config, root: strings.TrimSuffix(config.Prefix, "/"), routes: routes()}
	h.tenantParses = semaphore.NewWeighted(web.TenantParses)
	var err error
	// Only Do is used, which is given the scope with each call.
	h.engine, err = idempotency.New(config.Store, idempotency.Config{
		Scope: idempotency.SingleCaller, Wait: duplicateWait, Observe: config.Observe, Logger: config.Logger,
	})
	if err == nil {
		h.assets, err = loadAssets()
	}
	if err == nil {
		h.templates, err = parseTemplates()
	}
	if err != nil {
		return nil, fmt.Errorf("admin: %w", err)
	}

	h.serves = map[string]func(*visit) error{"": goHome, section: goHome}
	for path, r := range h.routes {
		h.serves[section+path] = r.serve
	}
	for name, a := range h.assets {
		h.serves[assetsPath+name] = a.serve
	}
	if config.Sessions != nil {
		h.serves[loginPath] = signIn
		h.serves[logoutPath] = signOut
	}
	return h, nil
}

func goHome(v *visit) error { return v.redirect(v.url("/value-sets")) }

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// ServeHTTP answers a request, and sets its Pattern to the page's path under the
// prefix, such as "/reference-data/codes".
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v := h.newVisit(w, r)
	defer v.removeUploads()
	var serve func(*visit) error
	v.path, serve = h.find(r.URL.Path)
	r.Pattern = v.path
	v.place = v.findPlace()
	if h.origins.Check(r) != nil {
		serve = refuseOtherSite
	}
	if err := serve(v); err != nil {
		v.fail(err)
	}
}

// WriteError answers with a page that shows a message, for a host that refuses a request
// itself. Set other headers, such as Retry-After, before it.
func (h *Handler) WriteError(w http.ResponseWriter, r *http.Request, status int, message string) {
	h.newVisit(w, r).fail(pageError{status, sentence(message)})
}

func (h *Handler) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	// No path or query leaves in a Referer. "no-referrer" would also blank the Origin of our own posts.
	header.Set("Referrer-Policy", "strict-origin")
	header.Set("Cache-Control", "no-store")

	// The copy keeps the parsed form from the caller's request.
	return &visit{Handler: h, ctx: r.Context(), w: w, r: r.WithContext(r.Context()), query: r.URL.Query(), service: h.config.Service}
}

// Cost returns what a caller's request would take from the server, for a host that limits load.
func (h *Handler) Cost(r *http.Request, who access.Principal) access.Cost {
	path, _ := h.find(r.URL.Path)
	route, ok := h.routes[strings.TrimPrefix(path, section)]
	switch {
	case !ok || !who.Can(route.permission):
		return access.CostMemory
	case r.Method != http.MethodPost:
		return access.CostDatabase
	}
	return route.cost
}

// find returns a page's path under the prefix. A host may have stripped the prefix, or its first segments.
func (h *Handler) find(requested string) (path string, serve func(*visit) error) {
	for prefix := h.root; ; prefix = withoutFirstSegment(prefix) {
		if path, ok := strings.CutPrefix(requested, prefix); ok {
			path = strings.TrimSuffix(path, "/")
			if h.serves[path] != nil {
				return path, h.serves[path]
			}
		}
		if prefix == "" {
			return "", notFound
		}
	}
}

func notFound(*visit) error {
	return pageError{http.StatusNotFound, "There is no page at this address."}
}

func refuseOtherSite(*visit) error {
	return pageError{http.StatusForbidden, "This form was sent from another site, so nothing was changed."}
}

func withoutFirstSegment(path string) string {
	if i := strings.IndexByte(path[1:], '/'); i >= 0 {
		return path[i+1:]
	}
	return ""
}
