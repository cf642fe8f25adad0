package pgstore_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func ExampleTx() {
	pool, drop := pgtest.Open(pgstore.Migrate, createCharges) // your *pgxpool.Pool
	defer drop()

	store, err := pgstore.New(pool, pgstore.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	engine, err := idempotency.New(store, idempotency.Config{Scope: idempotency.SingleCaller})
	if err != nil {
		log.Fatal(err)
	}

	handler := engine.Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tx, _ := pgstore.Tx(r.Context())
		if _, err := tx.Exec(r.Context(), "INSERT INTO charges DEFAULT VALUES"); err != nil {
			http.Error(w, "could not charge", http.StatusInternalServerError) // rolls back
			return
		}
		w.WriteHeader(http.StatusCreated) // commits, with the record
	}))
	for range 3 {
		r := httptest.NewRequest(http.MethodPost, "/charges", nil)
		r.Header.Set("Idempotency-Key", "charge-001")
		handler.ServeHTTP(httptest.NewRecorder(), r)
	}

	var charges int
	err = pool.QueryRow(context.Background(), "SELECT count(*) FROM charges").Scan(&charges)
	fmt.Println(charges, err)
	// Output: 1 <nil>
}
