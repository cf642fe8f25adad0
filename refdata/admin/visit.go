package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

// A visit is one request, with what has been learnt about it.
type visit struct {
	*Handler
	w     http.ResponseWriter
	r     *http.Request
	path  string // under the prefix
	query url.Values

	// While a form is saved, these two are bound to its transaction.
	ctx     context.Context
	service *refdata.Service

	who      access.Principal
	set      *refdata.ValueSet // named by the parameter valueSet
	calendar calendar          // of that set
	input    input             // of a POST
	refusal  *refusal          // why the input was not saved
}

func (v *visit) posted() bool { return v.r.Method == http.MethodPost }

// partial reports whether htmx asks for a part of a page that is already shown.
func (v *visit) partial() bool { return v.r.Header.Get("HX-Request") == "true" }

func (v *visit) allowMethods(get, post bool) error {
	var allowed []string
	if get {
		allowed = append(allowed, http.MethodGet, http.MethodHead)
	}
	if post {
		allowed = append(allowed, http.MethodPost)
	}
	if slices.Contains(allowed, v.r.Method) {
		return nil
	}
	v.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return pageError{http.StatusMethodNotAllowed, "This address cannot be opened in that way."}
}

func (v *visit) authorize(permission access.Permission) (err error) {
	if v.who, err = v.authenticate(); err != nil {
		return err
	}
	return v.require(permission)
}

func (v *visit) require(permission access.Permission) error {
	return web.Authorize(v.r, v.who, permission, v.config.SecondCheck)
}

func (v *visit) redirect(to string) error {
	if v.partial() {
		v.w.Header().Set("HX-Redirect", to)
		v.w.WriteHeader(http.StatusNoContent)
	} else {
		v.w.Header().Set("Location", to)
		v.w.WriteHeader(http.StatusSeeOther)
	}
	return nil
}

// url is the address of a route. Of the pairs of name and value, those without a value are left out.
func (h *Handler) url(route string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return withQuery(h.root+section+route, query)
}

// setURL is url within the visit's value set.
func (v *visit) setURL(route string, pairs ...string) string {
	if v.set == nil {
		return v.url(route, pairs...)
	}
	return v.url(route, append([]string{"valueSet", v.set.Key}, pairs...)...)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// options reads the locale and date in which a list is shown.
func (v *visit) options() (opts refdata.Options, err error) {
	opts = refdata.Options{Locale: v.query.Get("locale"), IncludeDeprecated: v.query.Get("inForce") == ""}
	if text := v.query.Get("asOf"); text != "" {
		if opts.AsOf, err = refdata.ParseDate(text); err != nil {
			return opts, pageError{http.StatusBadRequest, sentence(err.Error())}
		}
	}
	return opts, nil
}

func (v *visit) searchText() string { return strings.TrimSpace(v.query.Get("q")) }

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

// id reads the parameter id. One that is garbled is nil, which nothing has.
func (v *visit) id() uuid.UUID {
	id, _ := uuid.Parse(v.query.Get("id"))
	return id
}
