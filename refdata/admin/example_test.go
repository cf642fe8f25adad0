package admin_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/refdata/migrations"
)

// A host mounts the pages behind its own sign-in.
func ExampleNew() {
	pool, drop := pgtest.Open(migrations.Migrate, pgstore.Migrate)
	defer drop()
	service, err := refdata.New(context.Background(), pool, refdata.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer service.Close()
	store, err := pgstore.New(pool, pgstore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()

	pages, err := admin.New(admin.Config{
		Service: service, Store: store, Prefix: "/office/lists",
		Authenticator: access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) {
			// A real host reads its own session here.
			return access.Principal{TenantID: "acme", Subject: "user-17", Roles: []access.Role{access.Steward}}, nil
		}),
	})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/office/lists/", pages)

	answer := httptest.NewRecorder()
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/office/lists/", nil))
	fmt.Println(answer.Code, answer.Header().Get("Location"))
	// Output: 303 /office/lists/reference-data/value-sets
}
