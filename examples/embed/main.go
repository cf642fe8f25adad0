// Command embed is a host program that mounts Acuan under /lists, on its own
// mux, pool and sign-in, and reads a list in a route of its own.
//
//	DATABASE_URL=postgres://... API_KEY=secret go run ./examples/embed
//	curl -u demo:secret localhost:8080/price-tag?currency=IDR
//	curl -u demo:secret localhost:8080/lists/api/v1/reference-data/value-sets
package main

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func main() {
	if err := run(os.Getenv("DATABASE_URL"), os.Getenv("API_KEY")); err != nil {
		log.Fatal(err)
	}
}

func run(databaseURL, apiKey string) error {
	if databaseURL == "" || apiKey == "" {
		return errors.New("set DATABASE_URL and API_KEY")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	pool, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer pool.Close()
	mux := http.NewServeMux()
	lists, err := mount(ctx, mux, pool, signIn(apiKey))
	if err != nil {
		return err
	}
	defer lists.Close()

	web := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- web.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return web.Shutdown(context.Background())
	}
}

// signIn stands for the host's own: a session cookie, a JWT, a gateway's header.
func signIn(apiKey string) access.AuthenticatorFunc {
	return func(r *http.Request) (access.Principal, error) {
		if _, password, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(apiKey)) != 1 {
			return access.Principal{}, access.ErrUnauthenticated
		}
		return access.Principal{TenantID: "acme", Subject: "demo", Roles: []access.Role{access.Steward}}, nil
	}
}

func mount(ctx context.Context, mux *http.ServeMux, pool *pgxpool.Pool, auth access.Authenticator) (*server.Server, error) {
	if err := server.Migrate(ctx, pool); err != nil {
		return nil, err
	}
	lists, err := server.New(ctx, server.Config{Pool: pool, Prefix: "/lists", Authenticator: auth})
	if err != nil {
		return nil, err
	}
	if _, err := contribution.Sync(ctx, lists.Service(), samples.Module()); err != nil {
		return nil, errors.Join(err, lists.Close())
	}
	mux.Handle("/lists/", lists)
	mux.Handle("GET /price-tag", priceTag(auth, lists.Service()))
	return lists, nil
}

// priceTag is the host's own route. It reads through the port, from memory.
func priceTag(auth access.Authenticator, port refdata.ReferenceDataPort) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := auth.Authenticate(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="embed"`)
			http.Error(w, "sign in first", http.StatusUnauthorized)
			return
		}
		currency, err := port.ResolveCode(r.Context(), who.TenantID, "currency", r.FormValue("currency"), refdata.Options{})
		switch {
		case errors.Is(err, refdata.ErrNotFound):
			http.Error(w, "no such currency", http.StatusNotFound)
		case err != nil:
			http.Error(w, "try again", http.StatusServiceUnavailable)
		default:
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprintln(w, "Prices are in", currency.Label)
		}
	}
}
