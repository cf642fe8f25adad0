package httpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/httpapi"
	"github.com/acuan/acuan/refdata/migrations"
)

func ExampleNew() {
	pool, drop := pgtest.Open(migrations.Migrate, pgstore.Migrate)
	defer drop()
	service, err := refdata.New(context.Background(), pool, refdata.Config{})
	if err != nil {
		panic(err)
	}
	defer service.Close()
	store, err := pgstore.New(pool, pgstore.Config{})
	if err != nil {
		panic(err)
	}
	defer store.Close()

	signIn := access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
		if r.Header.Get("Authorization") != "Bearer secret" {
			return access.Principal{}, access.ErrUnauthenticated
		}
		return access.Principal{TenantID: "acme", Subject: "loader", Roles: []access.Role{access.Steward}}, nil
	})
	api, err := httpapi.New(httpapi.Config{Service: service, Store: store, Authenticator: signIn})
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/lists/", http.StripPrefix("/lists", api))

	for range 2 {
		r := httptest.NewRequest(http.MethodPost, "/lists/value-sets", strings.NewReader(`{"key":"currency","name":"Currencies"}`))
		r.Header.Set("Authorization", "Bearer secret")
		r.Header.Set("Idempotency-Key", "create-currency")
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, r)
		fmt.Println(w.Code, "replayed:", w.Header().Get("Idempotent-Replayed") == "true")
	}
	// Output:
	// 200 replayed: false
	// 200 replayed: true
}

func ExampleWriteError() {
	w := httptest.NewRecorder()
	r := httptest.NewRequest(http.MethodGet, "/resolve", nil)
	r.Header.Set(httpapi.CorrelationHeader, "order-42")

	w.Header().Set("Retry-After", "1")
	httpapi.WriteError(w, r, http.StatusTooManyRequests, "RATE_LIMITED", "too many requests")
	fmt.Println(w.Body)
	// Output:
	// {"success":false,"error":{"code":"RATE_LIMITED","message":"too many requests"},"meta":{"correlationId":"order-42"}}
}
