package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func Example() {
	ctx := context.Background()
	pool, drop := pgtest.Open() // your own *pgxpool.Pool
	defer drop()

	if err := server.Migrate(ctx, pool); err != nil {
		log.Fatal(err)
	}
	lists, err := server.New(ctx, server.Config{Pool: pool, Prefix: "/lists"})
	if err != nil {
		log.Fatal(err)
	}
	defer lists.Close()
	mux := http.NewServeMux()
	mux.Handle("/lists/", lists)

	_, token, err := server.CreateToken(ctx, pool, server.TokenInput{TenantID: "acme", Role: access.Reader})
	if err != nil {
		log.Fatal(err)
	}
	for _, authorization := range []string{"", "Bearer " + token} {
		r, w := httptest.NewRequest(http.MethodGet, "/lists/api/v1/reference-data/value-sets", nil), httptest.NewRecorder()
		r.Header.Set("Authorization", authorization)
		mux.ServeHTTP(w, r)
		fmt.Println(w.Code)
	}
	// Output:
	// 401
	// 200
}
