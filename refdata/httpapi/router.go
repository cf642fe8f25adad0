package httpapi

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

// router matches paths as they were sent. http.ServeMux would redirect a code
// such as "..", miss the code "/" and answer its refusals in plain text.
type router []route

// maxSegments is more than any route has.
const maxSegments = 8

func newRouter(table []route) router {
	for i := range table {
		r := &table[i]
		r.pattern = r.method + " " + r.path
		r.segments = strings.Split(r.path[1:], "/")
	}
	return table
}

// find returns the request's route, and puts what its path names into p. Where there is
// none, it returns the methods that the path does take.
func (table router) find(r *http.Request, p *params) (found *route, allowed []string) {
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	segments := splitPath(make([]string, 0, maxSegments), r.URL)
	for i := range table {
		route := &table[i]
		if !route.matches(segments) {
			continue
		}
		if route.method == method {
			route.capture(segments, p)
			return route, nil
		}
		allowed = append(allowed, route.method)
	}
	return nil, allowed
}

// noRoute is the refusal of a request for which find found none.
func (c *call) noRoute(allowed []string) error {
	if allowed == nil {
		return web.Refuse(http.StatusNotFound, refdata.ErrNotFound, "there is no route %.200q", c.r.URL.Path)
	}
	allow := strings.Join(allowed, ", ")
	c.w.Header().Set("Allow", allow)
	return web.Refuse(http.StatusMethodNotAllowed, web.CodeMethodNotAllowed, "this route takes %s", allow)
}

// splitPath appends the decoded segments of a path, up to maxSegments.
func splitPath(segments []string, u *url.URL) []string {
	// URL.EscapedPath would forget a %2F beside a character that was left unescaped.
	path := u.Path
	escaped := false
	if decoded, err := url.PathUnescape(u.RawPath); err == nil && decoded == u.Path {
		path = u.RawPath
		escaped = true
	}
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		if escaped {
			segment, _ = url.PathUnescape(segment) // the whole path was decoded above
		}
		segments = append(segments, segment)
		if len(segments) == maxSegments {
			break
		}
	}
	return segments
}

func (r *route) matches(segments []string) bool {
	if len(segments) != len(r.segments) {
		return false
	}
	for i, want := range r.segments {
		if segments[i] != want && (want[0] != '{' || segments[i] == "") {
			return false
		}
	}
	return true
}

func (r *route) capture(segments []string, p *params) {
	for i, name := range r.segments {
		switch name {
		case "{key}":
			p.valueSet = segments[i]
		case "{code}":
			p.code = segments[i]
		case "{id}", "{importId}":
			p.id = segments[i]
		}
	}
}
