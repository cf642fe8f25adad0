package inventory

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// An object is the body of a response, or a part of one.
type object map[string]any

func success(message string, data record) object {
	return object{"success": true, "message": message, "data": data, "timestamp": now()}
}

func now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

// encode is for this package's own values, all of which have a JSON form.
func encode[T any](value T) jsontext.Value {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

func send[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // fails only if the client has gone
}

// A refusal is an error as the client sees it.
type refusal struct {
	status    int
	retry     bool                // the same request may succeed later
	Success   bool                `json:"success"`
	Title     string              `json:"error"`
	Message   string              `json:"message,omitempty"`
	Errors    map[string][]string `json:"errors,omitempty"`
	Details   map[string][]string `json:"details,omitempty"`
	Data      object              `json:"data,omitempty"`
	Timestamp string              `json:"timestamp,omitempty"`
}

func (r *refusal) Error() string { return r.Title + ": " + r.Message }

func refuse(status int, title, message string) *refusal {
	return &refusal{status: status, retry: status == http.StatusServiceUnavailable, Title: title, Message: message, Timestamp: now()}
}

func badRequest(title, message string) *refusal { return refuse(http.StatusBadRequest, title, message) }

// retitle gives bad input the words that one action has for it. An empty message keeps its own.
func retitle(err error, title, message string) error {
	if r := refusalFor(err); r.status == http.StatusBadRequest {
		r.Title = title
		r.Message = cmp.Or(message, r.Message)
		return r
	}
	return err
}

func (s *service) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusalFor(err)
	if refused.status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		s.Logger.ErrorContext(r.Context(), "mini-inventory: a request failed", "path", r.URL.Path, "error", err)
	}
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if refused.retry {
		w.Header().Set("Retry-After", "1")
	}
	send(w, refused.status, refused)
}

// refusalFor is the one place where errors become statuses.
func refusalFor(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	if bad, ok := errors.AsType[*patch.Error](err); ok {
		r := badRequest("Validation failed", "Invalid data")
		r.Errors = map[string][]string{}
		for _, fault := range bad.Faults {
			r.Errors[fault.Field] = append(r.Errors[fault.Field], fault.Problem)
		}
		return r
	}
	if isOutage(err) {
		return refuse(http.StatusServiceUnavailable, "Service Unavailable", "A store that this request needs did not answer; try again")
	}
	if errors.Is(err, lock.ErrInvalid) {
		return badRequest("Validation failed", err.Error())
	}
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		_, field, _ := strings.Cut(pg.ConstraintName, "__")
		blame := func(r *refusal, problem string) *refusal {
			r.Details = map[string][]string{field: {problem}}
			return r
		}
		switch {
		case pg.Code == uniqueViolation:
			return blame(refuse(http.StatusConflict, "Duplicate entry", "A record with this value already exists"), "is already in use")
		case pg.Code == foreignKeyViolation:
			return blame(badRequest("Foreign key constraint", "Referenced data not found"), "names no record")
		case pg.Code == checkViolation:
			return blame(refuse(http.StatusConflict, "Constraint violation", field+" cannot go below 0"), "cannot go below 0")
		case strings.HasPrefix(pg.Code, dataException): // all other input is checked before it reaches SQL
			return refusalFor(invalid("where", "has a value that does not fit its field: %.200s", pg.Message))
		}
	}
	return refuse(http.StatusInternalServerError, "Internal Server Error", "The request could not be completed")
}

// PostgreSQL's error codes.
const (
	dataException       = "22" // a class of codes
	foreignKeyViolation = "23503"
	uniqueViolation     = "23505"
	checkViolation      = "23514"
)

func isOutage(err error) bool {
	// A lost connection, a deadlock, no resources, a shutdown.
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{"08", "40", "53", "57"}, pg.Code[:2]) {
		return true
	}
	_, network := errors.AsType[net.Error](err) // deadlines too
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || slices.ContainsFunc([]error{
		lock.ErrUnavailable, lock.ErrClosed, refdata.ErrUnavailable,
		pgconn.ErrConnClosed, io.ErrUnexpectedEOF, context.Canceled,
	}, func(outage error) bool { return errors.Is(err, outage) })
}
