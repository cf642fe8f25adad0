package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

func invalid(field, format string, args ...any) error {
	return web.Invalid(refdata.Fault{Field: field, Problem: fmt.Sprintf(format, args...)})
}

// refuse answers with an error, and logs it if it is not the caller's.
func (c *call) refuse(err error) {
	refusal := web.Classify(err)
	if refusal.Cause != nil && c.ctx().Err() == nil {
		c.logFailure(refusal.Cause)
	}
	if refusal.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if refusal.RetryAfter != "" {
		c.w.Header().Set("Retry-After", refusal.RetryAfter)
	}
	writeRefusal(c.w, c.correlation, refusal)
}

func (c *call) logFailure(err error) {
	c.config.Logger.ErrorContext(c.ctx(), "httpapi: a request failed", "route", c.route.pattern, "correlationId", c.correlation, "error", err)
}

// bodyError turns the parser's faults into the Service's kind, which lists a fault
// in an entry of an import by its row.
func bodyError(err error) error {
	e, ok := errors.AsType[*patch.Error](err)
	if !ok {
		return err
	}
	refusal := &refdata.Error{Code: refdata.ErrInvalid, Message: e.Error()}
	for _, f := range e.Faults {
		fault := refdata.Fault{Field: f.Field, Problem: f.Problem}
		if rest, inEntry := strings.CutPrefix(f.Field, "codes["); inEntry {
			place, field, _ := strings.Cut(rest, "].")
			if index, err := strconv.Atoi(place); err == nil {
				fault.Row = index + 1
				fault.Field = field
			}
		}
		refusal.Faults = append(refusal.Faults, fault)
	}
	return refusal
}
