package admin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

// A pageError is a refusal in the pages' own words.
type pageError struct {
	status  int
	message string
}

func (e pageError) Error() string { return e.message }

// A refusal is any error, made fit to show.
type refusal struct {
	Status     int
	Message    string
	Faults     []refdata.Fault
	FaultCount int
	code       refdata.ErrorCode
	mayPass    bool // the same request may succeed later
	retryAfter string
}

// Outcome heads the refusal of a form. After a failure, a commit may have gone through unheard.
func (r *refusal) Outcome() string {
	if r.code == web.CodeKeyInProgress || r.Status >= http.StatusInternalServerError {
		return "It is not known whether this was saved."
	}
	return "Nothing was saved."
}

// errStale is for a form whose record has no version of its own.
var errStale = &refdata.Error{Code: refdata.ErrStaleEdit}

// explain words an error for the page, and logs it if it is not the visitor's.
func (v *visit) explain(err error) *refusal {
	if own, ok := errors.AsType[pageError](err); ok {
		return &refusal{Status: own.status, Message: own.message, mayPass: own.status == http.StatusUnauthorized || own.status >= http.StatusTooManyRequests}
	}
	e := web.Classify(err)
	if e.Cause != nil {
		v.logFailure(e.Cause)
	}
	faults := v.wordFaults(e.Faults)
	return &refusal{
		Status: e.Status, Message: v.wordRefusal(err, e, faults), Faults: faults, FaultCount: max(e.FaultCount, len(faults)),
		code: e.Code, retryAfter: e.RetryAfter, mayPass: e.ByHost || e.Code == refdata.ErrUnavailable,
	}
}

func (v *visit) logFailure(err error) {
	if v.ctx.Err() == nil {
		v.config.Logger.ErrorContext(v.ctx, "admin: a request failed", "path", v.path, "error", err)
	}
}

var errorTitles = map[int]string{
	http.StatusUnauthorized:       "Not signed in",
	http.StatusForbidden:          "Not allowed",
	http.StatusNotFound:           "Not found",
	http.StatusServiceUnavailable: "Not available just now",
}

// fail answers a request that has no page of its own to show.
func (v *visit) fail(err error) {
	if errors.Is(err, access.ErrUnauthenticated) {
		if v.config.Sessions != nil {
			_ = v.redirect(v.loginURL())
			return
		}
		err = pageError{http.StatusUnauthorized, "You are not signed in. Sign in to the application, and open this page again."}
	}
	v.refusal = v.explain(err)
	if v.posted() && !v.partial() && v.refusal.Status == http.StatusServiceUnavailable {
		v.refusal.Message += " Reloading this page sends the form again."
	}
	if v.partial() {
		v.w.Header().Set("HX-Retarget", "#alerts")
		v.w.Header().Set("HX-Reswap", "innerHTML show:top")
	}
	v.set = nil // its header would need the database, which may be what failed
	if err := v.render("error", v.frame(cmp.Or(errorTitles[v.refusal.Status], "That did not work"), "")); err != nil {
		http.Error(v.w, v.explain(err).Message, http.StatusInternalServerError)
	}
}

// sentence gives an error's text a capital and a full stop.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
