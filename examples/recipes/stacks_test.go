package recipes

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"
	"github.com/go-chi/chi/v5"
	chimiddleware "github.com/go-chi/chi/v5/middleware"
	echo4 "github.com/labstack/echo/v4"
	echo4middleware "github.com/labstack/echo/v4/middleware"
	echo5 "github.com/labstack/echo/v5"
	echo5middleware "github.com/labstack/echo/v5/middleware"

	"github.com/acuan/acuan/idempotency"
	echo4idem "github.com/acuan/acuan/idempotency/echoidem"
	echo5idem "github.com/acuan/acuan/idempotency/echoidem/v5"
	"github.com/acuan/acuan/idempotency/ginidem"
)

// An exchange is what a case can do, in the way that is usual on one framework.
type exchange struct {
	ctx    context.Context
	w      http.ResponseWriter
	text   func(status int, body string)
	status func(status int)
	// fail reports errDeclined, which outer middleware answers with 402.
	fail func()
	// abort ends the request with a status, by the framework's own means.
	abort func(status int)
}

var errDeclined = errors.New("declined")

// A stack serves one handler behind recovery and error middleware. A nil engine guards nothing.
type stack func(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler

var stacks = map[string]stack{"net/http": onNetHTTP, "chi": onChi, "gin": onGin, "echo v4": onEcho4, "echo v5": onEcho5}

func choose[M any](optional bool, ifOptional, otherwise M) M {
	if optional {
		return ifOptional
	}
	return otherwise
}

func plainHandler(handle func(exchange)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handle(exchange{
			ctx: r.Context(), w: w, status: w.WriteHeader, abort: w.WriteHeader,
			text: func(status int, body string) {
				w.WriteHeader(status)
				_, _ = io.WriteString(w, body)
			},
			fail: func() { http.Error(w, errDeclined.Error(), http.StatusPaymentRequired) },
		})
	}
}

func onNetHTTP(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler {
	return choose(optional, engine.Optional, engine.Require)(plainHandler(handle))
}

func onChi(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler {
	router := chi.NewRouter()
	silent := &chimiddleware.DefaultLogFormatter{Logger: discardLog{}}
	router.Use(chimiddleware.RequestLogger(silent), chimiddleware.Recoverer, choose(optional, engine.Optional, engine.Require))
	router.Handle("/", plainHandler(handle))
	return router
}

type discardLog struct{}

func (discardLog) Print(...any) {}

func ginHandler(handle func(exchange)) gin.HandlerFunc {
	return func(c *gin.Context) {
		handle(exchange{
			ctx: c, w: c.Writer, status: c.Status,
			text:  func(status int, body string) { c.String(status, body) },
			fail:  func() { _ = c.Error(errDeclined) },
			abort: func(status int) { _ = c.AbortWithError(status, errDeclined) },
		})
	}
}

func onGin(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler {
	router := gin.New()
	router.Use(gin.RecoveryWithWriter(nil), func(c *gin.Context) {
		c.Next()
		if len(c.Errors) > 0 {
			c.String(http.StatusPaymentRequired, c.Errors.Last().Error())
		}
	})
	router.Any("/", choose(optional, ginidem.Optional, ginidem.Require)(engine), ginHandler(handle))
	return router
}

func echo4Handler(handle func(exchange)) echo4.HandlerFunc {
	return func(c echo4.Context) (err error) {
		handle(exchange{
			ctx: c.Request().Context(), w: c.Response(),
			text:   func(status int, body string) { err = c.String(status, body) },
			status: func(status int) { err = c.NoContent(status) },
			fail:   func() { err = errDeclined },
			abort:  func(status int) { err = echo4.NewHTTPError(status) },
		})
		return err
	}
}

func onEcho4(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler {
	e := echo4.New()
	e.Logger.SetOutput(io.Discard)
	e.Use(echo4middleware.Recover(), func(next echo4.HandlerFunc) echo4.HandlerFunc {
		return func(c echo4.Context) error {
			err := next(c)
			if errors.Is(err, errDeclined) {
				return echo4.NewHTTPError(http.StatusPaymentRequired, err.Error())
			}
			return err
		}
	})
	e.Any("/", echo4Handler(handle), choose(optional, echo4idem.Optional, echo4idem.Require)(engine))
	return e
}

func onEcho5(engine *idempotency.Engine, optional bool, handle func(exchange)) http.Handler {
	e := echo5.New()
	e.Use(echo5middleware.Recover(), func(next echo5.HandlerFunc) echo5.HandlerFunc {
		return func(c *echo5.Context) error {
			err := next(c)
			if errors.Is(err, errDeclined) {
				return echo5.NewHTTPError(http.StatusPaymentRequired, err.Error())
			}
			return err
		}
	})
	e.Any("/", func(c *echo5.Context) (err error) {
		handle(exchange{
			ctx: c.Request().Context(), w: c.Response(),
			text:   func(status int, body string) { err = c.String(status, body) },
			status: func(status int) { err = c.NoContent(status) },
			fail:   func() { err = errDeclined },
			abort:  func(status int) { err = echo5.NewHTTPError(status, "aborted") },
		})
		return err
	}, choose(optional, echo5idem.Optional, echo5idem.Require)(engine))
	return e
}
