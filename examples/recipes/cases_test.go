package recipes

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	echo4 "github.com/labstack/echo/v4"
	echo4middleware "github.com/labstack/echo/v4/middleware"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/ginidem"
	"github.com/acuan/acuan/idempotency/pgstore"
)

func stream(x exchange) {
	_, _ = io.WriteString(x.w, "one\n")
	_ = http.NewResponseController(x.w).Flush()
	_, _ = io.WriteString(x.w, "two\n")
}

// inserting writes a row in the request's transaction, if it has one, and then answers.
func inserting(t *testing.T, answer func(exchange)) func(exchange) {
	return func(x exchange) {
		if tx, ok := pgstore.Tx(x.ctx); ok {
			if _, err := tx.Exec(x.ctx, "INSERT INTO payments (amount) VALUES (1)"); err != nil {
				t.Error(err)
			}
		}
		answer(x)
	}
}

var cases = map[string]struct {
	answer  func(exchange)
	commits bool
	// differs checks an answer that must not be what the stack gives without the middleware.
	differs func(reply) bool
}{
	"created":       {answer: func(x exchange) { x.text(http.StatusCreated, "paid") }, commits: true},
	"only a status": {answer: func(x exchange) { x.status(http.StatusNoContent) }, commits: true},
	"only a 200":    {answer: func(x exchange) { x.status(http.StatusOK) }, commits: true},
	"a stream":      {answer: stream, commits: true},
	"a refusal":     {answer: func(x exchange) { x.text(http.StatusConflict, "sold out") }},
	"an error":      {answer: func(x exchange) { x.fail() }},
	"an abort":      {answer: func(x exchange) { x.abort(http.StatusForbidden) }},
	"a panic":       {answer: func(exchange) { panic("broken") }},
	"a redirect": {commits: true, answer: func(x exchange) {
		x.w.Header().Set("Location", "/thanks")
		x.status(http.StatusSeeOther)
	}},
	"a kept refusal": {commits: true, answer: func(x exchange) {
		idempotency.Keep(x.ctx)
		x.text(http.StatusPaymentRequired, "declined")
	}},
	"nothing": {
		answer: func(exchange) {},
		differs: func(r reply) bool {
			return r.status == http.StatusInternalServerError && strings.Contains(r.body, "no_response")
		},
	},
	"a panic after a success": {
		answer: func(x exchange) {
			x.text(http.StatusCreated, "paid")
			panic("broken")
		},
		differs: func(r reply) bool { return r.broken || r.status == http.StatusInternalServerError },
	},
	"a panic in a stream": {
		answer: func(x exchange) {
			stream(x)
			panic("broken")
		},
		differs: func(r reply) bool { return r.broken },
	},
}

func TestEveryStackAnswersAsItDoesUnguarded(t *testing.T) {
	for stackName, stack := range stacks {
		t.Run(stackName, func(t *testing.T) {
			t.Parallel()
			pool := newDatabase(t)
			engine := newEngine(t, newStore(t, pool))
			for name, c := range cases {
				t.Run(name, func(t *testing.T) {
					_, err := pool.Exec(t.Context(), "DELETE FROM payments")
					check(t, err)
					handle := inserting(t, c.answer)
					unguarded := serve(t, stack(nil, false, handle))(http.MethodPost, "/", name, "")
					if got := serve(t, stack(engine, true, handle))(http.MethodPost, "/", "", ""); got != unguarded {
						t.Errorf("without a key, Optional gave %+v, want %+v", got, unguarded)
					}

					send := serve(t, stack(engine, false, handle))
					want := send(http.MethodPost, "/", name, "")
					if (c.differs == nil && want != unguarded) || (c.differs != nil && !c.differs(want)) {
						t.Errorf("got %+v; unguarded it is %+v", want, unguarded)
					}
					want.replayed = c.commits
					if got := send(http.MethodPost, "/", name, ""); got != want {
						t.Errorf("the retry got %+v, want %+v", got, want)
					}
					wantRows(t, pool, "payments", choose(c.commits, 1, 0))
				})
			}
		})
	}
}

func TestEveryStackSkipsTheHandlerOnARefusal(t *testing.T) {
	engine := newEngine(t, newStore(t, newDatabase(t)))
	for name, stack := range stacks {
		send := serve(t, stack(engine, false, func(exchange) { t.Errorf("%s ran the handler", name) }))
		if got := send(http.MethodPost, "/", "", ""); got.status != http.StatusBadRequest {
			t.Errorf("%s answered a request without a key with %+v", name, got)
		}
	}
}

func TestEveryStackReplaysAKeptAbort(t *testing.T) {
	for name, stack := range stacks {
		t.Run(name, func(t *testing.T) {
			pool := newDatabase(t)
			send := serve(t, stack(newEngine(t, newStore(t, pool)), false, inserting(t, func(x exchange) {
				idempotency.Keep(x.ctx)
				x.abort(http.StatusPaymentRequired)
			})))
			for _, replayed := range []bool{false, true} {
				if got := send(http.MethodPost, "/", "k", ""); got.status != http.StatusPaymentRequired || got.replayed != replayed {
					t.Errorf("got %+v, want a 402 with replayed %t", got, replayed)
				}
			}
			wantRows(t, pool, "payments", 1)
		})
	}
}

func TestErrorAfterASuccessIsRolledBack(t *testing.T) {
	for _, name := range []string{"echo v4", "echo v5"} {
		pool := newDatabase(t)
		send := serve(t, stacks[name](newEngine(t, newStore(t, pool)), false, inserting(t, func(x exchange) {
			x.text(http.StatusCreated, "paid")
			x.fail()
		})))
		if got := send(http.MethodPost, "/", "k", ""); got.status != http.StatusPaymentRequired {
			t.Errorf("%s gave %+v, want the error's answer", name, got)
		}
		wantRows(t, pool, "payments", 0)
	}
}

func TestGinErrorThatNobodyAnswersIsNoSuccess(t *testing.T) {
	pool, router := newDatabase(t), gin.New()
	router.POST("/", ginidem.Require(newEngine(t, newStore(t, pool))), ginHandler(inserting(t, func(x exchange) {
		x.status(http.StatusCreated)
		x.fail()
	})))
	if got := serve(t, router)(http.MethodPost, "/", "k", ""); got.status != http.StatusInternalServerError {
		t.Errorf("got %+v, want a 500", got)
	}
	wantRows(t, pool, "payments", 0)
}

func TestErrorUnderEchosOwnAdapterIsRolledBack(t *testing.T) {
	pool, e := newDatabase(t), echo4.New()
	e.Logger.SetOutput(io.Discard)
	e.Use(echo4.WrapMiddleware(newEngine(t, newStore(t, pool)).Require))
	e.POST("/", echo4Handler(inserting(t, func(x exchange) { x.abort(http.StatusPaymentRequired) })))
	send := serve(t, e)
	for range 2 {
		if got := send(http.MethodPost, "/", "k", ""); got.status < http.StatusBadRequest || got.replayed {
			t.Errorf("got %+v, want a fresh error", got)
		}
	}
	wantRows(t, pool, "payments", 0)
}

// These adapters leave the framework's own writer in place.
var naiveAdapters = map[string]func(*idempotency.Engine, func(exchange)) http.Handler{
	"gin": func(engine *idempotency.Engine, handle func(exchange)) http.Handler {
		router := gin.New()
		router.ContextWithFallback = true
		router.POST("/", gin.RecoveryWithWriter(nil), func(c *gin.Context) {
			engine.Require(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				c.Request = r
				c.Next()
			})).ServeHTTP(c.Writer, c.Request)
			c.Abort()
		}, ginHandler(handle))
		return router
	},
	"echo": func(engine *idempotency.Engine, handle func(exchange)) http.Handler {
		e := echo4.New()
		e.Logger.SetOutput(io.Discard)
		e.POST("/", func(c echo4.Context) (err error) {
			engine.Require(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				c.SetRequest(r)
				err = echo4Handler(handle)(c)
			})).ServeHTTP(c.Response(), c.Request())
			return err
		}, echo4middleware.Recover())
		return e
	},
}

func TestHandlerThatWritesPastTheMiddlewareFailsLoudly(t *testing.T) {
	for name, adapter := range naiveAdapters {
		for status, rows := range map[int]int{http.StatusCreated: 1, http.StatusPaymentRequired: 0} {
			pool := newDatabase(t)
			send := serve(t, adapter(newEngine(t, newStore(t, pool)), inserting(t, func(x exchange) { x.text(status, "answer") })))
			if got := send(http.MethodPost, "/", "k", ""); !got.broken {
				t.Errorf("%s: a %d gave %+v, want a broken connection", name, status, got)
			}
			if got := send(http.MethodPost, "/", "k", ""); !got.broken && got.status != http.StatusGone {
				t.Errorf("%s: the retry of a %d gave %+v", name, status, got)
			}
			wantRows(t, pool, "payments", rows)
		}
	}
}
