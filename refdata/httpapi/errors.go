package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/listfile"
)

// The error codes that the API adds to the Service's.
const (
	codeTenantRequired   refdata.ErrorCode = "TENANT_REQUIRED"
	codeAuthRequired     refdata.ErrorCode = "AUTH_REQUIRED"
	codeAccessDenied     refdata.ErrorCode = "ACCESS_DENIED"
	codeMethodNotAllowed refdata.ErrorCode = "METHOD_NOT_ALLOWED"
	codeTooLarge         refdata.ErrorCode = "PAYLOAD_TOO_LARGE"
	codeKeyRequired      refdata.ErrorCode = "IDEMPOTENCY_REQUIRED"
	codeKeyConflict      refdata.ErrorCode = "IDEMPOTENCY_CONFLICT"
	codeKeyInProgress    refdata.ErrorCode = "IDEMPOTENCY_IN_PROGRESS"
	codeKeyNotReplayable refdata.ErrorCode = "IDEMPOTENCY_NOT_REPLAYABLE"
	codeInternal         refdata.ErrorCode = "INTERNAL_ERROR"
)

var (
	errUnauthenticated = refuse(http.StatusUnauthorized, codeAuthRequired, "%v", access.ErrUnauthenticated)
	errKeyRequired     = refuse(http.StatusBadRequest, codeKeyRequired, "this request needs an Idempotency-Key header")
)

// refusal is an error as the client gets it.
type refusal struct {
	status     int
	code       refdata.ErrorCode
	message    string
	faults     []refdata.Fault
	faultCount int
	cause      error // for the log
}

func (e *refusal) Error() string { return e.message }
func (e *refusal) Unwrap() error { return e.cause }

func refuse(status int, code refdata.ErrorCode, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) error {
	return invalidAll([]refdata.Fault{{Field: field, Problem: fmt.Sprintf(format, args...)}})
}

// invalidAll is nil if there are no faults.
func invalidAll(faults []refdata.Fault) error {
	if len(faults) == 0 {
		return nil
	}
	items := make([]string, len(faults))
	for i, fault := range faults {
		items[i] = fault.String()
	}
	return &refdata.Error{Code: refdata.ErrInvalid, Message: strings.Join(items, "; "), Faults: faults, FaultCount: len(faults)}
}

func (c *call) refuse(err error) {
	e := translate(err)
	if e.cause != nil && c.ctx().Err() == nil {
		c.logFailure(e.cause)
	}
	switch e.status {
	case http.StatusUnauthorized:
		c.w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		c.w.Header().Set("Retry-After", retryAfter(err))
	}
	writeRefusal(c.w, c.correlation, e)
}

// retryAfter is short for a database that is busy or has dropped one connection,
// and long for one that cannot be reached.
func retryAfter(err error) (seconds string) {
	const tooManyConnections = "53300"
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	if reply, ok := errors.AsType[*pgconn.PgError](err); !unreachable || ok && reply.Code == tooManyConnections {
		return "2"
	}
	return "30"
}

func (c *call) logFailure(err error) {
	c.config.Logger.ErrorContext(c.ctx(), "httpapi: a request failed", "route", c.route.pattern, "correlationId", c.correlation, "error", err)
}

// translate gives every error its status. What it does not know is internal, and is not shown.
func translate(err error) *refusal {
	if e, ok := errors.AsType[*refusal](err); ok {
		return e
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, codeTooLarge, "body: is over this route's limit of %d bytes", e.Limit)
	}
	if e, ok := errors.AsType[*idempotency.Error](err); ok {
		return keyRefusal(e)
	}
	if errors.Is(err, refdata.ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &refusal{status: http.StatusServiceUnavailable, code: refdata.ErrUnavailable, message: "the database is busy or unreachable; try again", cause: err}
	}
	if e, ok := errors.AsType[*patch.Error](err); ok {
		return bodyRefusal(e)
	}
	if e, ok := errors.AsType[*refdata.Error](err); ok {
		out := &refusal{status: http.StatusConflict, code: e.Code, message: e.Message, faults: e.Faults, faultCount: e.FaultCount}
		switch {
		case errors.Is(err, listfile.ErrTooLarge):
			out.status, out.code = http.StatusRequestEntityTooLarge, codeTooLarge
		case e.Code == refdata.ErrInvalid:
			out.status = http.StatusBadRequest
		case e.Code == refdata.ErrNotFound:
			out.status = http.StatusNotFound
		case e.Code == refdata.ErrPolicyForbids:
			out.status = http.StatusForbidden
		}
		return out
	}
	return &refusal{status: http.StatusInternalServerError, code: codeInternal, message: "the server failed; its log has the cause under this correlation id", cause: err}
}

// bodyRefusal lists a fault in an entry of an import by its row, as the Service does.
func bodyRefusal(e *patch.Error) *refusal {
	out := &refusal{status: http.StatusBadRequest, code: refdata.ErrInvalid, message: e.Error()}
	for _, f := range e.Faults {
		fault := refdata.Fault{Field: f.Field, Problem: f.Problem}
		if rest, inEntry := strings.CutPrefix(f.Field, "codes["); inEntry {
			place, field, _ := strings.Cut(rest, "].")
			if index, err := strconv.Atoi(place); err == nil {
				fault.Row, fault.Field = index+1, field
			}
		}
		out.faults = append(out.faults, fault)
	}
	return out
}

var keyCodes = map[idempotency.Kind]refdata.ErrorCode{
	idempotency.MissingKey:     codeKeyRequired,
	idempotency.InvalidKey:     refdata.ErrInvalid,
	idempotency.UnreadableBody: refdata.ErrInvalid,
	idempotency.NoScope:        codeAuthRequired,
	idempotency.InFlight:       codeKeyInProgress,
	idempotency.NotReplayable:  codeKeyNotReplayable,
	idempotency.TooLarge:       codeTooLarge,
	idempotency.Conflict:       codeKeyConflict,
	idempotency.Unavailable:    refdata.ErrUnavailable, // the engine has logged it
}

func keyRefusal(e *idempotency.Error) *refusal {
	if e.Kind == idempotency.Conflict {
		return refuse(e.Status(), codeKeyConflict, "this Idempotency-Key has been used for a different request")
	}
	return refuse(e.Status(), keyCodes[e.Kind], "%s", e.Detail)
}
