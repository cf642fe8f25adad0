package admin

import (
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
)

type handler struct {
	config    Config
	root      string // the prefix without a final slash
	routes    map[string]route
	serves    map[string]func(*visit) error // by the path under root
	templates map[string]*template.Template
	assets    map[string]asset
	engine    *idempotency.Engine
	origins   http.CrossOriginProtection
}

// duplicateWait lets a second click wait for the commit of the largest import.
const duplicateWait = 2 * time.Minute

// New returns the pages. Mount them on Config.Prefix and everything under it.
func New(config Config) (http.Handler, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	h := &handler{config: config, root: strings.TrimSuffix(config.Prefix, "/"), routes: routes()}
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
		h.serves[loginPath], h.serves[logoutPath] = signIn, signOut
	}
	return h, nil
}

func goHome(v *visit) error { return v.redirect(v.url("/value-sets")) }

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	// No path or query leaves in a Referer. "no-referrer" would also blank the Origin of our own posts.
	header.Set("Referrer-Policy", "strict-origin")
	header.Set("Cache-Control", "no-store")

	// The copy keeps the parsed form from the caller's request.
	v := &visit{handler: h, ctx: r.Context(), w: w, r: r.WithContext(r.Context()), query: r.URL.Query(), service: h.config.Service}
	defer v.removeUploads()
	if err := v.dispatch(); err != nil {
		v.fail(err)
	}
}

func (v *visit) dispatch() error {
	if v.origins.Check(v.r) != nil {
		return pageError{http.StatusForbidden, "This form was sent from another site, so nothing was changed."}
	}
	// A host may have stripped the prefix, or its first segments.
	for prefix := v.root; ; prefix = withoutFirstSegment(prefix) {
		if path, ok := strings.CutPrefix(v.r.URL.Path, prefix); ok {
			if v.path = strings.TrimSuffix(path, "/"); v.serves[v.path] != nil {
				return v.serves[v.path](v)
			}
		}
		if prefix == "" {
			return pageError{http.StatusNotFound, "There is no page at this address."}
		}
	}
}

func withoutFirstSegment(path string) string {
	if i := strings.IndexByte(path[1:], '/'); i >= 0 {
		return path[i+1:]
	}
	return ""
}

func (r route) serve(v *visit) error {
	if err := v.allowMethods(r.needs != setAndFile, r.needs == setAndFile || r.save != nil); err != nil {
		return err
	}
	if err := v.authorize(r.permission); err != nil {
		return err
	}
	if v.query.Get("valueSet") == "" && r.needs != anySet {
		return goHome(v)
	}
	if err := v.loadSet(); err != nil {
		return err
	}
	if v.posted() {
		if err := v.readForm(r.needs == setAndFile); err != nil {
			return err
		}
	}
	if v.posted() && r.save != nil {
		next, err := v.saveOnce(r.save)
		if err == nil {
			return v.redirect(next)
		}
		// The form comes back with its input, on top of what is stored by now.
		v.refusal = v.explain(err)
		if err := v.loadSet(); err != nil {
			return err
		}
	}
	return r.show(v)
}

func (v *visit) loadSet() (err error) {
	if key := v.query.Get("valueSet"); key != "" {
		var set refdata.ValueSet
		if set, err = v.service.GetValueSet(v.ctx, key); err == nil {
			v.set = &set
			v.calendar, err = calendarOf(set)
		}
	}
	return err
}
