package admin

import (
	"cmp"
	"net/url"
	"strings"
)

// backParameter carries the visitor's place in a list through the pages and forms
// that are opened from it, so that returning keeps the search, language and page.
const backParameter = "back"

// placeParameters are those that choose what a list shows.
var placeParameters = []string{"q", "locale", "asOf", "inForce", "parent", "show", "attribute", "value", "page", "cursor"}

// A place is a list of codes with its filters.
type place struct {
	route string
	query url.Values
}

func (p place) String() string {
	if p.route == "/codes" && len(p.query) == 0 {
		return ""
	}
	return withQuery(p.route, p.query)
}

// findPlace returns this page if it is a list, and else the list that the address names.
func (v *visit) findPlace() place {
	route, rawQuery, _ := strings.Cut(v.query.Get(backParameter), "?")
	query, _ := url.ParseQuery(rawQuery) // what is garbled is left out
	if own := strings.TrimPrefix(v.path, section); v.routes[own].isList && !v.query.Has("depth") {
		route = own
		query = v.query
	}
	if !v.routes[route].isList {
		route = "/codes"
	}
	p := place{route, url.Values{}}
	for _, name := range placeParameters {
		if given := query[name]; len(given) > 0 && given[len(given)-1] != "" {
			p.query.Set(name, given[len(given)-1])
		}
	}
	return p
}

// backURL returns to the visitor's place, with a notice if done names one.
func (v *visit) backURL(done string) string {
	pairs := []string{doneParameter, done}
	for name := range v.place.query {
		pairs = append(pairs, name, v.place.query.Get(name))
	}
	return v.setURL(v.place.route, pairs...)
}

// locale is the language in which the visitor is reading the set.
func (v *visit) locale() string {
	return cmp.Or(v.query.Get("locale"), v.place.query.Get("locale"), v.set.DefaultLocale)
}

// url is the address of a route. Of the pairs of name and value, those without a value
// are left out, and the last of one name counts.
func (h *Handler) url(route string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return withQuery(h.root+section+route, query)
}

// setURL is url within the visit's value set. A list keeps the visitor's language, and
// a page that is opened from one keeps the way back.
func (v *visit) setURL(route string, pairs ...string) string {
	if v.set == nil {
		return v.url(route, pairs...)
	}
	kept := []string{"valueSet", v.set.Key}
	switch r := v.routes[route]; {
	case r.isList:
		kept = append(kept, "locale", v.place.query.Get("locale"))
	case r.returns:
		kept = append(kept, backParameter, v.place.String())
	}
	return v.url(route, append(kept, pairs...)...)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
