// Package echoidem is the middleware of package idempotency for echo v4. For echo v5, import
// echoidem/v5. Each is a module of its own, so that other programs do not download echo.
//
//	e.POST("/payments", pay, authenticate, echoidem.Require(engine))
//
// A handler that returns an error has failed. Its work is rolled back, and the error goes on to
// outer middleware and the error handler, as it does without this one. After idempotency.Keep,
// the error handler runs at once instead, and its answer is committed and replayed.
package echoidem

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/internal/adapter"
)

// Require is [idempotency.Engine.Require]: it refuses a request that has no key.
func Require(engine *idempotency.Engine) echo.MiddlewareFunc { return adapt(engine.Require) }

// Optional is [idempotency.Engine.Optional]: a request that has no key runs unguarded.
func Optional(engine *idempotency.Engine) echo.MiddlewareFunc { return adapt(engine.Optional) }

// Context returns echo's context for a request that the engine has passed to a function of
// its Config. Scope needs it to read what authentication has stored with c.Set.
func Context(r *http.Request) echo.Context { return adapter.Framework[echo.Context](r) }

func adapt(middleware adapter.Middleware) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			request, response := c.Request(), c.Response()
			defer c.SetRequest(request)
			defer c.SetResponse(response)
			return adapter.Serve(middleware, response, adapter.WithFramework(request, c), adapter.Handler{
				Run: func(w http.ResponseWriter, r *http.Request) error {
					c.SetRequest(r)
					if _, guarded := w.(adapter.Recorder); guarded {
						c.SetResponse(echo.NewResponse(w, c.Echo()))
					}
					return next(c)
				},
				WriteError: c.Error,
			})
		}
	}
}
