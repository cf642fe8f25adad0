package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/listfile"
	"github.com/acuan/acuan/refdata/reftype"
)

// The error codes that HTTP adds to the Service's.
const (
	CodeTenantRequired     refdata.ErrorCode = "TENANT_REQUIRED"
	CodeAuthRequired       refdata.ErrorCode = "AUTH_REQUIRED"
	CodeAccessDenied       refdata.ErrorCode = "ACCESS_DENIED"
	CodeMethodNotAllowed   refdata.ErrorCode = "METHOD_NOT_ALLOWED"
	CodeTooLarge           refdata.ErrorCode = "PAYLOAD_TOO_LARGE"
	CodePreconditionFailed refdata.ErrorCode = "PRECONDITION_FAILED"
	CodeKeyRequired        refdata.ErrorCode = "IDEMPOTENCY_REQUIRED"
	CodeKeyConflict        refdata.ErrorCode = "IDEMPOTENCY_CONFLICT"
	CodeKeyInProgress      refdata.ErrorCode = "IDEMPOTENCY_IN_PROGRESS"
	CodeKeyNotReplayable   refdata.ErrorCode = "IDEMPOTENCY_NOT_REPLAYABLE"
	CodeInternal           refdata.ErrorCode = "INTERNAL_ERROR"
)

// A Refusal is an error with its status. Message is the API's wording; the pages
// word the other fields themselves.
type Refusal struct {
	Status     int
	Code       refdata.ErrorCode
	Message    string
	Phrase     *reftype.Phrase // Message in parts, or nil
	Faults     []refdata.Fault
	FaultCount int

	// Lacks is the permission that the caller's roles do not grant.
	Lacks access.Permission
	// ByHost says that Message is the text of the host's second check.
	ByHost bool
	// RetryAfter is the value of that header, with a 503.
	RetryAfter string
	// Cause is a failure that is not the caller's. It is for the log alone.
	Cause error
}

func (r *Refusal) Error() string { return r.Message }
func (r *Refusal) Unwrap() error { return r.Cause }

// Refuse returns a refusal with a formatted message.
func Refuse(status int, code refdata.ErrorCode, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the error for faults in a request, or nil if there are none.
func Invalid(faults ...refdata.Fault) error {
	if len(faults) == 0 {
		return nil
	}
	items := make([]string, len(faults))
	for i, fault := range faults {
		items[i] = fault.String()
	}
	return &refdata.Error{Code: refdata.ErrInvalid, Message: strings.Join(items, "; "), Faults: faults, FaultCount: len(faults)}
}

// Classify gives every error its status. One that it does not know is internal, and is not shown.
func Classify(err error) *Refusal {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal
	}
	if errors.Is(err, access.ErrUnauthenticated) {
		return Refuse(http.StatusUnauthorized, CodeAuthRequired, "%v", access.ErrUnauthenticated)
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Refuse(http.StatusRequestEntityTooLarge, CodeTooLarge, "body: is over this route's limit of %d bytes", e.Limit)
	}
	if e, ok := errors.AsType[*idempotency.Error](err); ok {
		return keyRefusal(e)
	}
	_, noConnection := errors.AsType[*pgconn.ConnectError](err)
	if noConnection || errors.Is(err, refdata.ErrUnavailable) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return unavailable("the database is busy or unreachable; try again", err)
	}
	if e, ok := errors.AsType[*refdata.Error](err); ok {
		return serviceRefusal(e, errors.Is(err, listfile.ErrTooLarge))
	}
	refusal := Refuse(http.StatusInternalServerError, CodeInternal, "the server failed; its log has the cause under this correlation id")
	refusal.Cause = err
	return refusal
}

func serviceRefusal(e *refdata.Error, tooLarge bool) *Refusal {
	refusal := &Refusal{Status: http.StatusConflict, Code: e.Code, Message: e.Message, Phrase: e.Phrase, Faults: e.Faults, FaultCount: e.FaultCount}
	switch {
	case tooLarge:
		refusal.Status = http.StatusRequestEntityTooLarge
		refusal.Code = CodeTooLarge
	case e.Code == refdata.ErrInvalid:
		refusal.Status = http.StatusBadRequest
	case e.Code == refdata.ErrNotFound:
		refusal.Status = http.StatusNotFound
	case e.Code == refdata.ErrPolicyForbids:
		refusal.Status = http.StatusForbidden
	}
	return refusal
}

func unavailable(message string, cause error) *Refusal {
	return &Refusal{
		Status: http.StatusServiceUnavailable, Code: refdata.ErrUnavailable, Message: message,
		RetryAfter: retryAfter(cause), Cause: cause,
	}
}

// retryAfter is short for a database that is busy or has dropped one connection,
// and long for one that cannot be reached.
func retryAfter(err error) string {
	const (
		tooManyConnections = "53300"
		soon, later        = 2, 30
	)
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	reply, replied := errors.AsType[*pgconn.PgError](err)
	if !unreachable || replied && reply.Code == tooManyConnections {
		return strconv.Itoa(soon)
	}
	return strconv.Itoa(later)
}

var keyCodes = map[idempotency.Kind]refdata.ErrorCode{
	idempotency.MissingKey:     CodeKeyRequired,
	idempotency.InvalidKey:     refdata.ErrInvalid,
	idempotency.UnreadableBody: refdata.ErrInvalid,
	idempotency.NoScope:        CodeAuthRequired,
	idempotency.InFlight:       CodeKeyInProgress,
	idempotency.NotReplayable:  CodeKeyNotReplayable,
	idempotency.TooLarge:       CodeTooLarge,
	idempotency.Conflict:       CodeKeyConflict,
	idempotency.Unavailable:    refdata.ErrUnavailable,
}

// keyRefusal has no Cause, because the engine logs its own failures.
func keyRefusal(e *idempotency.Error) *Refusal {
	code, known := keyCodes[e.Kind]
	if !known {
		code = CodeInternal
	}
	refusal := Refuse(e.Status(), code, "%s", e.Detail)
	switch e.Kind {
	case idempotency.Conflict:
		refusal.Message = "this Idempotency-Key has been used for a different request"
	case idempotency.Unavailable:
		refusal.RetryAfter = retryAfter(e)
	}
	return refusal
}
