package idempotency

import (
	"encoding/json"
	"net/http"
	"time"
)

// A Kind is a reason to refuse a request. It is an error too, for use with [errors.Is].
type Kind string

// The reasons to refuse a request, with the status that [Error.Status] gives each.
const (
	MissingKey     Kind = "missing_key"     // 400: no key, or an empty one
	InvalidKey     Kind = "invalid_key"     // 400: too long, or malformed
	UnreadableBody Kind = "unreadable_body" // 400: the body broke off
	NoScope        Kind = "no_scope"        // 401: the scope function named no caller
	InFlight       Kind = "in_flight"       // 409: the first request outlasted Config.Wait
	NotReplayable  Kind = "not_replayable"  // 410: it was carried out before, but its response was not kept
	TooLarge       Kind = "too_large"       // 413: the body is over the limit
	Conflict       Kind = "conflict"        // 422: the key was used for a different request
	NoResponse     Kind = "no_response"     // 500: the handler returned without writing anything
	Unavailable    Kind = "unavailable"     // 503: the store failed; retry with the same key
)

func (k Kind) Error() string { return "idempotency: " + string(k) }

var kinds = map[Kind]struct {
	status        int
	title, detail string
}{
	MissingKey:     {http.StatusBadRequest, "Missing Idempotency-Key", "This request needs an Idempotency-Key header"},
	InvalidKey:     {http.StatusBadRequest, "Invalid Idempotency-Key", "An Idempotency-Key is one value of 1 to 255 printable characters, bare or in double quotes"},
	UnreadableBody: {http.StatusBadRequest, "Unreadable request body", "The request body could not be read to its end"},
	NoScope:        {http.StatusUnauthorized, "Unknown caller", "An Idempotency-Key belongs to a caller, and this request has none"},
	InFlight:       {http.StatusConflict, "Request in progress", "A request with this Idempotency-Key is still being processed"},
	NotReplayable:  {http.StatusGone, "Response not kept", "The request with this Idempotency-Key has already been carried out, but its response could not be kept"},
	TooLarge:       {http.StatusRequestEntityTooLarge, "Request body too large", "The request body is over the limit"},
	Conflict:       {http.StatusUnprocessableEntity, "Idempotency-Key conflict", "This Idempotency-Key has been used with a different request body"},
	NoResponse:     {http.StatusInternalServerError, "No response", "The handler ended without a response that could be sent, so the request has not succeeded"},
	Unavailable:    {http.StatusServiceUnavailable, "Idempotency store unavailable", "The request could not be recorded; retry it with the same Idempotency-Key"},
}

// An Error is a refusal. The middleware hands it to [Config.WriteError]; [Do] returns it.
type Error struct {
	Kind Kind
	// Title and Detail are fit to show to the client.
	Title, Detail string
	// RetryAfter is positive if the same request may succeed later.
	RetryAfter time.Duration
	// Err is the cause, if any. It is for logs, not for clients.
	Err error
}

func newError(kind Kind, cause error) *Error {
	e := &Error{Kind: kind, Title: kinds[kind].title, Detail: kinds[kind].detail, Err: cause}
	if kind == InFlight || kind == Unavailable {
		e.RetryAfter = time.Second
	}
	return e
}

// Status is the HTTP status for the refusal.
func (e *Error) Status() int { return kinds[e.Kind].status }

func (e *Error) Error() string {
	if e.Err != nil {
		return "idempotency: " + e.Title + ": " + e.Err.Error()
	}
	return "idempotency: " + e.Detail
}

// Is reports whether target is the error's [Kind].
func (e *Error) Is(target error) bool { return target == error(e.Kind) }

func (e *Error) Unwrap() error { return e.Err }

// WriteProblem writes e as application/problem+json (RFC 9457), with its kind as the
// member "code". It is the default [Config.WriteError].
func WriteProblem(w http.ResponseWriter, _ *http.Request, e *Error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(e.Status())
	_ = json.NewEncoder(w).Encode(struct { // fails only if the client has gone
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
		Code   Kind   `json:"code"`
	}{e.Title, e.Status(), e.Detail, e.Kind})
}
