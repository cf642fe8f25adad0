package idempotency

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"strconv"
	"strings"
)

// Require guards next, and refuses a request that has no key.
// Requests with a safe method (GET, HEAD, OPTIONS, TRACE) pass unguarded.
//
// Authenticate and authorize outside it, so that a replay is checked like the first request.
func (e *Engine) Require(next http.Handler) http.Handler {
	return e.RequireIf(func(*http.Request) bool { return true })(next)
}

// RequireIf returns middleware that is [Engine.Require] for the requests that match, and
// passes the others on unguarded. It suits a whole router; see [IsWriteAction].
func (e *Engine) RequireIf(match func(*http.Request) bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler { return e.middleware(next, match, true) }
}

// Optional guards the requests to next that have a key, and passes the others on unguarded.
func (e *Engine) Optional(next http.Handler) http.Handler {
	return e.middleware(next, func(r *http.Request) bool { return e.config.Key != nil || len(r.Header[KeyHeader]) > 0 }, false)
}

// IsWriteAction matches the paths that end in /create, /create-composite, /adjust or
// /update-composite: the actions of a RESTForge-style API that are not safe to repeat.
func IsWriteAction(r *http.Request) bool {
	switch strings.ToLower(path.Base(r.URL.Path)) {
	case "create", "create-composite", "adjust", "update-composite":
		return true
	}
	return false
}

func isSafe(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

func (e *Engine) middleware(next http.Handler, match func(*http.Request) bool, required bool) http.Handler {
	if e == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isSafe(r.Method) || !match(r) {
			serveCopy(e.withEngine(r.Context()), next, w, r, nil)
			return
		}
		var c call
		if refusal := e.guard(w, r, next, &c, required); refusal != nil {
			e.writeError(w, r, e.refused(&c, refusal))
		}
	})
}

func (e *Engine) withEngine(ctx context.Context) context.Context {
	return context.WithValue(ctx, engineKey{}, e)
}

// guard answers a request by its handler or by a replay, or returns the reason not to.
func (e *Engine) guard(w http.ResponseWriter, r *http.Request, next http.Handler, c *call, required bool) (refusal *Error) {
	keyInHeader := e.config.Key == nil || len(r.Header[KeyHeader]) > 0
	if keyInHeader {
		c.key, refusal = headerKey(r.Header)
		if refusal != nil {
			return refusal
		}
	}
	body := &spool{memoryLimit: requestMemory, dir: e.config.TempDir}
	defer body.discard()
	if refusal := e.readBody(r, body); refusal != nil {
		return refusal
	}
	if !keyInHeader {
		c.key = e.findKey(r, body)
		if c.key == "" && !required {
			serveCopy(e.withEngine(r.Context()), next, w, r, body)
			return nil
		}
		if refusal := checkKey(c.key); refusal != nil {
			return refusal
		}
	}

	scope := e.config.Scope(r)
	if scope == "" {
		return newError(NoScope, nil)
	}
	c.id = recordID("http", scope, c.key)
	if outer := runFrom(r.Context()); outer != nil && outer.id == c.id {
		serveCopy(r.Context(), next, w, r, body) // wrapped twice: it must not wait for itself
		return nil
	}
	var err error
	c.fingerprint, err = fingerprint(r, body)
	if err != nil {
		return newError(Unavailable, err)
	}

	run, stored, refusal := e.begin(r.Context(), c)
	switch {
	case refusal != nil:
		return refusal
	case run != nil:
		e.execute(w, r, next, run, body)
	case bytes.Equal(stored, noResponseRecord):
		return newError(NoResponse, nil)
	default:
		if err := replay(w, stored); err != nil {
			return newError(NotReplayable, err)
		}
		e.observe(c, Replayed, nil)
	}
	return nil
}

// readBody takes in the whole body before a key is claimed, so that a slow client holds
// neither a claim nor a transaction.
func (e *Engine) readBody(r *http.Request, body *spool) *Error {
	limit := min(e.config.MaxRequestBytes, math.MaxInt64-1)
	if r.ContentLength > limit {
		return tooLarge(limit, nil)
	}
	if r.Body == nil || r.Body == http.NoBody {
		return nil
	}
	err := body.fill(r.Body, r.ContentLength, limit)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit, err)
	}
	switch {
	case body.size > limit:
		return tooLarge(limit, nil)
	case errors.Is(err, errSpool):
		e.config.Logger.ErrorContext(r.Context(), "idempotency: reading a request failed", "error", err)
		return newError(Unavailable, err)
	case body.size == 0 && hasParsedForm(r):
		return nil
	case err != nil:
		return newError(UnreadableBody, err)
	case body.size == 0 && r.ContentLength > 0:
		// Every such request would have the same fingerprint.
		return newError(UnreadableBody, errors.New("outer middleware has consumed the body"))
	}
	return nil
}

func tooLarge(limit int64, cause error) *Error {
	refusal := newError(TooLarge, cause)
	refusal.Detail += fmt.Sprintf(" of %d bytes", limit)
	return refusal
}

func (e *Engine) findKey(r *http.Request, body *spool) (key string) {
	find := func(_ http.ResponseWriter, r *http.Request) { key = e.config.Key(r) }
	serveCopy(r.Context(), http.HandlerFunc(find), nil, r, body)
	return key
}

// serveCopy hands next a copy of r with another context and, if one is given, a spooled body.
func serveCopy(ctx context.Context, next http.Handler, w http.ResponseWriter, r *http.Request, body *spool) {
	new(requestCopy).serve(ctx, next, w, r, body)
}

// A requestCopy is the room that serveCopy needs. A recorder has its own, which saves
// two of the allocations that row S10 of the benchmark counts.
type requestCopy struct {
	request http.Request
	body    spoolReader
}

func (c *requestCopy) serve(ctx context.Context, next http.Handler, w http.ResponseWriter, r *http.Request, body *spool) {
	c.request = *r.WithContext(ctx)
	inner := &c.request
	if body != nil {
		inner.Body = body.openWith(&c.body)
	}
	defer func() {
		// net/http removes the uploads of the original request only.
		if form := inner.MultipartForm; form != nil && form != r.MultipartForm {
			_ = form.RemoveAll()
		}
	}()
	next.ServeHTTP(w, inner)
}

func (e *Engine) writeError(w http.ResponseWriter, r *http.Request, refusal *Error) {
	if refusal.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	e.config.WriteError(w, r, refusal)
}
