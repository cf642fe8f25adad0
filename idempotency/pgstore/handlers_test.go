package pgstore_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

// charging is a handler that inserts a row, and then does the rest.
func (n node) charging(rest http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		tx, _ := pgstore.Tx(r.Context())
		if _, err := tx.Exec(r.Context(), "INSERT INTO charges VALUES (NULL)"); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		rest(w, r)
	}
}

func (n node) post(h http.Handler, key string, want int) *httptest.ResponseRecorder {
	n.Helper()
	r := httptest.NewRequest(http.MethodPost, "/charges", nil)
	r.Header.Set(idempotency.KeyHeader, key)
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	if w.Code != want {
		n.Errorf("got %d %q, want %d", w.Code, w.Body, want)
	}
	return w
}

func created(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) }

func TestHandlerThatGivesUpInSilenceIsRolledBack(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	n := newNode(t, pool, pgstore.Config{})
	silent := n.engine.Require(n.charging(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	n.post(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		silent.ServeHTTP(w, r.WithContext(ctx))
	}), "k", http.StatusInternalServerError)
	wantCharges(t, pool, 0)

	n.post(n.engine.Require(n.charging(created)), "k", http.StatusCreated)
	wantCharges(t, pool, 1)
}

func TestHandlerThatOutlivesItsTimeoutWritesNothing(t *testing.T) {
	t.Parallel()
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) { c.MaxConns = 1 })
	n := newNode(t, pool, pgstore.Config{})
	ended := make(chan error, 1)
	endless := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		tx, open := pgstore.Tx(r.Context())
		err := pgx.ErrTxClosed
		for open {
			_, err = tx.Exec(context.WithoutCancel(r.Context()), "INSERT INTO charges VALUES (NULL)")
			open = err == nil
		}
		ended <- err
	})
	n.post(n.engine.Require(http.TimeoutHandler(endless, 50*time.Millisecond, "")), "k", http.StatusServiceUnavailable)
	n.post(n.engine.Require(n.charging(created)), "k", http.StatusCreated)
	if err := <-ended; !errors.Is(err, pgx.ErrTxClosed) {
		t.Errorf("the handler's last statement gave %v, want a closed transaction", err)
	}
	wantCharges(t, pool, 1)
}

func TestRedirectCommits(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	n := newNode(t, pool, pgstore.Config{})
	h := n.engine.Require(n.charging(http.RedirectHandler("/thanks", http.StatusSeeOther).ServeHTTP))
	n.post(h, "k", http.StatusSeeOther)
	n.post(h, "k", http.StatusSeeOther)
	wantCharges(t, pool, 1)
}

func TestKeptFailureSurvivesABrokenTransaction(t *testing.T) {
	t.Parallel()
	pool := newPool(t)
	n := newNode(t, pool, pgstore.Config{})
	calls := 0
	h := n.engine.Require(n.charging(func(w http.ResponseWriter, r *http.Request) {
		idempotency.Keep(r.Context())
		calls++
		tx, _ := pgstore.Tx(r.Context())
		_, err := tx.Exec(r.Context(), "SELECT 1/0")
		http.Error(w, err.Error(), http.StatusBadGateway)
	}))
	n.post(h, "k", http.StatusBadGateway)
	n.post(h, "k", http.StatusBadGateway)
	if charges := count(t, pool, "charges"); calls != 1 || charges != 0 {
		t.Errorf("%d calls and %d charges, want 1 and 0", calls, charges)
	}
}

func TestHandlersMayUseASecondConnection(t *testing.T) {
	t.Parallel()
	const size = 4
	pool := connect(t, pgtest.URL(newPool(t)), func(c *pgxpool.Config) { c.MaxConns = size })
	n := newNode(t, pool, pgstore.Config{})
	h := n.engine.Require(n.charging(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(200 * time.Millisecond) // so that they overlap
		ctx, cancel := context.WithTimeout(r.Context(), 8*time.Second)
		defer cancel()
		if err := pool.Ping(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		created(w, r)
	}))
	var clients sync.WaitGroup
	for key := range size {
		clients.Go(func() { n.post(h, strconv.Itoa(key), http.StatusCreated) })
	}
	clients.Wait()
	wantCharges(t, pool, size)
}
