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
	place place // the list that the visitor is in, or came from

	// While a form is saved, these two are bound to its transaction.
	ctx     context.Context
	service *refdata.Service

	ownImports bool // service imports into the visitor's tenant
	who        access.Principal
	set        *refdata.ValueSet // named by the parameter valueSet
	calendar   calendar          // of that set
	input      input             // of a POST
	refusal    *refusal          // why the input was not saved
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

func (v *visit) authorize(permission access.Permission) error {
	who, err := v.authenticate()
	if err != nil {
		return err
	}
	v.who = who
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

// options reads the locale and date in which a list is shown.
func (v *visit) options() (refdata.Options, error) {
	opts := refdata.Options{Locale: v.query.Get("locale"), IncludeDeprecated: v.query.Get("inForce") == ""}
	text := v.query.Get("asOf")
	if text == "" {
		return opts, nil
	}
	asOf, err := refdata.ParseDate(text)
	if err != nil {
		return opts, pageError{http.StatusBadRequest, sentence(err.Error())}
	}
	opts.AsOf = asOf
	return opts, nil
}

func (v *visit) searchText() string { return strings.TrimSpace(v.query.Get("q")) }

func (v *visit) loadSet() error {
	key := v.query.Get("valueSet")
	if key == "" {
		return nil
	}
	set, err := v.service.GetValueSet(v.ctx, key)
	if err != nil {
		return err
	}
	v.set = &set
	v.calendar, err = calendarOf(set)
	return err
}

// id reads the parameter id. One that is garbled is nil, which nothing has.
func (v *visit) id() uuid.UUID {
	id, _ := uuid.Parse(v.query.Get("id"))
	return id
}
