package admin

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

//go:embed templates
var templateFiles embed.FS

// parseTemplates gives each page the layout and the shared parts. A page
// defines "main" and, if htmx asks for a piece of it, "partial".
func parseTemplates() (map[string]*template.Template, error) {
	pages, err := fs.Glob(templateFiles, "templates/pages/*.html")
	if err != nil {
		return nil, err
	}
	shared, err := template.New("").Funcs(wording).ParseFS(templateFiles, "templates/*.html")
	if err != nil {
		return nil, err
	}
	parsed := map[string]*template.Template{}
	for _, page := range pages {
		name := strings.TrimSuffix(path.Base(page), ".html")
		parsed[name], err = template.Must(shared.Clone()).ParseFS(templateFiles, page)
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func (v *visit) render(page string, data any) error {
	t := v.templates[page]
	part := "layout"
	if v.partial() && t.Lookup("partial") != nil {
		part = "partial"
	}
	var body bytes.Buffer
	if err := t.ExecuteTemplate(&body, part, data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	status := http.StatusOK
	if v.refusal != nil {
		status = v.refusal.Status
	}
	if status == http.StatusServiceUnavailable && v.w.Header().Get("Retry-After") == "" {
		v.w.Header().Set("Retry-After", cmp.Or(v.refusal.retryAfter, "2"))
	}
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w) // fails only if the browser has gone
	return nil
}

// here is the address of this page, without its notice.
func (v *visit) here() string {
	query := maps.Clone(v.query)
	query.Del(doneParameter)
	return withQuery(v.root+v.path, query)
}

// A frame is what every page has.
type frame struct {
	v       *visit
	Title   string
	Tab     string // the route that the navigation marks
	Who     access.Principal
	Set     *refdata.ValueSet
	Notice  string
	Refusal *refusal
}

func (v *visit) frame(title, tab string) frame {
	return frame{v, title, tab, v.who, v.set, notices[v.query.Get(doneParameter)], v.refusal}
}

// Link is the address of a route within the page's set, or "" if the role may not use it.
func (f frame) Link(route string, pairs ...string) (string, error) {
	r, ok := f.v.routes[route]
	if !ok {
		return "", fmt.Errorf("no route %q", route)
	}
	if !f.Who.Can(r.permission) {
		return "", nil
	}
	return f.v.setURL(route, pairs...), nil
}

// Action is Link for a change within the set, which a deprecated set does not take.
func (f frame) Action(route string, pairs ...string) (string, error) {
	if f.Set.Status == refdata.StatusDeprecated {
		return "", nil
	}
	return f.Link(route, pairs...)
}

// Size is the number of a set's codes.
func (f frame) Size(set refdata.ValueSet) (int, error) {
	return f.v.service.NumberOfCodes(f.v.ctx, set)
}

// Back is the address of the list that the visitor came from.
func (f frame) Back() string { return f.v.backURL("") }

// Again is the address of a page that was refused for a cause that may pass, or else "".
func (f frame) Again() string {
	r, isRoute := f.v.routes[f.route()]
	if !isRoute || r.takesFile || !f.Refusal.mayPass {
		return ""
	}
	return f.v.here()
}

// Place is the value of the parameter back, in links from this page.
func (f frame) Place() string { return f.v.place.String() }

// Other is the address of a route in another set.
func (f frame) Other(valueSet, route string, pairs ...string) string {
	return f.v.url(route, append(pairs, "valueSet", valueSet)...)
}

// Top is the address of a route outside any set.
func (f frame) Top(route string) string { return f.v.url(route) }

func (f frame) Asset(name string) string {
	return f.v.root + assetsPath + name + "?v=" + f.v.assets[name].version
}

// Logout is empty where the host signs people in.
func (f frame) Logout() string {
	if f.v.config.Sessions == nil {
		return ""
	}
	return f.v.root + logoutPath
}

func (f frame) Query(name string) string { return f.v.query.Get(name) }

// NewKey is the idempotency key of one rendered form.
func (frame) NewKey() string { return uuid.NewString() }

func (f frame) Window(from, to time.Time) string { return f.v.calendar.window(from, to) }

// MaxFileMiB is the size of the largest file to import.
func (f frame) MaxFileMiB() int64 { return f.v.maxFileBytes() >> 20 }
