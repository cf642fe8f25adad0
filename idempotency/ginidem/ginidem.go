// Package ginidem is the middleware of package idempotency for gin. It is a module of its own,
// so that other programs do not download gin.
//
//	router.POST("/payments", authenticate, ginidem.Require(engine), pay)
//
// The status decides the outcome, as with net/http. A handler that attaches an error with
// c.Error and writes nothing has failed: its work is rolled back, and outer middleware can
// answer the error. If none does, the status is 500.
//
// A *gin.Context can be given to idempotency.Keep, sqlstore.Tx and their like.
package ginidem

import (
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
)

// Require is [idempotency.Engine.Require]: it refuses a request that has no key.
func Require(engine *idempotency.Engine) gin.HandlerFunc { return adapt(engine.Require) }

// Optional is [idempotency.Engine.Optional]: a request that has no key runs unguarded.
func Optional(engine *idempotency.Engine) gin.HandlerFunc { return adapt(engine.Optional) }

// Context returns gin's context for a request that the engine has passed to a function of
// its Config. Scope needs it to read what authentication has stored with c.Set.
func Context(r *http.Request) *gin.Context { return adapter.Framework[*gin.Context](r) }

func adapt(middleware adapter.Middleware) gin.HandlerFunc {
	return func(c *gin.Context) {
		request := c.Request
		defer func() { c.Request = request }()
		ran, written := false, false
		guarded := middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			ran = true
			written = runHandlers(c, w, r)
		}))
		guarded.ServeHTTP(c.Writer, adapter.WithFramework(request, c))
		if !ran {
			c.Abort() // after a replay or a refusal, gin would go on to the handlers
		}
		if written {
			c.Writer.WriteHeaderNow() // outer middleware must not change the status, even of an empty body
		}
	}
}

// runHandlers runs the rest of gin's chain on the engine's writer, and reports whether it has written a response.
func runHandlers(c *gin.Context, w http.ResponseWriter, r *http.Request) (written bool) {
	c.Request = r
	c.Set(adapter.WorkKey, r.Context())
	recorder, guarded := w.(adapter.Recorder)
	if !guarded {
		c.Next()
		return c.Writer.Written()
	}
	outer, inner := c.Writer, &writer{ResponseWriter: c.Writer, recorder: recorder, size: notWritten}
	c.Writer = inner
	defer func() { c.Writer = outer }()
	earlierErrors := len(c.Errors)
	c.Next()

	switch {
	case inner.Written():
	case len(c.Errors) > earlierErrors && inner.status < http.StatusBadRequest:
		// gin sends a status only with the body, so outer middleware can still replace this one.
		recorder.WriteHeader(http.StatusInternalServerError)
	case inner.status != 0:
		recorder.WriteHeader(inner.status)
	}
	return inner.Written()
}
