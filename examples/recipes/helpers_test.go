package recipes

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock/pglock"
)

func TestMain(m *testing.M) {
	gin.SetMode(gin.ReleaseMode)
	slog.SetDefault(slog.New(slog.DiscardHandler))
	pgtest.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createTables(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, `
		CREATE TABLE payments (id bigint GENERATED ALWAYS AS IDENTITY, amount bigint CHECK (amount > 0));
		CREATE TABLE attempts (approved boolean)`)
	return err
}

func newDatabase(t *testing.T) *pgxpool.Pool {
	return pgtest.New(t, pgstore.Migrate, pglock.Migrate, createTables)
}

func newStore(t *testing.T, pool *pgxpool.Pool) *pgstore.Store {
	store, err := pgstore.New(pool, pgstore.Config{})
	check(t, err)
	t.Cleanup(store.Close)
	return store
}

func newEngine(t *testing.T, store idempotency.Store) *idempotency.Engine {
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	check(t, err)
	return engine
}

func wantRows(t *testing.T, pool *pgxpool.Pool, table string, want int) {
	t.Helper()
	var got int
	check(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+table).Scan(&got))
	if got != want {
		t.Errorf("%s has %d rows, want %d", table, got, want)
	}
}

// A reply is what a client has received. A response that broke off is broken and nothing else.
type reply struct {
	status                      int
	contentType, location, body string
	replayed, broken            bool
}

// A client sends requests over a real connection.
type client func(method, path, key, body string) reply

func serve(t *testing.T, h http.Handler) client {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return func(method, path, key, body string) reply {
		r, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, strings.NewReader(body))
		check(t, err)
		r.Close = true // on a connection that it has used before, net/http would retry by itself
		r.Header.Set("Content-Type", "application/json")
		if key != "" {
			r.Header.Set(idempotency.KeyHeader, key)
		}
		if strings.HasPrefix(body, "key=") {
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		response, err := server.Client().Transport.RoundTrip(r)
		if err != nil {
			return reply{broken: true}
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil {
			return reply{broken: true}
		}
		return reply{
			status: response.StatusCode, contentType: response.Header.Get("Content-Type"), location: response.Header.Get("Location"),
			body: string(text), replayed: response.Header.Get(idempotency.ReplayedHeader) == "true",
		}
	}
}

// wantOnce sends a request twice, and wants the status and then its replay.
func (send client) wantOnce(t *testing.T, path, key, body string, status int) {
	t.Helper()
	first := send(http.MethodPost, path, key, body)
	if first.status != status || first.replayed {
		t.Errorf("got %+v, want a fresh %d", first, status)
	}
	first.replayed = true
	if retry := send(http.MethodPost, path, key, body); retry != first {
		t.Errorf("the retry got %+v, want %+v", retry, first)
	}
}
