package recipes

import (
	"encoding/json"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/sqlstore"
)

func chiRoutes(router chi.Router, engine *idempotency.Engine, queries *Queries) {
	router.With(engine.Require).Post("/payments", func(w http.ResponseWriter, r *http.Request) {
		var wanted Payment
		if err := json.NewDecoder(r.Body).Decode(&wanted); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		tx, _ := sqlstore.Tx(r.Context())
		payment, err := queries.WithTx(tx).CreatePayment(r.Context(), wanted.Amount)
		if err != nil {
			http.Error(w, "the payment was not saved", http.StatusInternalServerError) // rolls back
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(payment)
	})
}
