package recipes

import (
	"html/template"
	"net/http"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/idempotency/pgstore"
)

var page = template.Must(template.New("").Parse(`<form method="post" action="/donate">
<input type="hidden" name="key" value="{{.}}"> <input name="amount"> <button>Donate</button></form>`))

func formRoutes(mux *http.ServeMux, store idempotency.Store, userOf func(*http.Request) string) error {
	engine, err := idempotency.New(store, idempotency.Config{
		Scope: userOf,
		Key:   func(r *http.Request) string { return r.PostFormValue("key") },
	})
	if err != nil {
		return err
	}
	mux.HandleFunc("GET /donate", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store") // each visit gets a new key
		_ = page.Execute(w, idempotency.GenerateKey("donate"))
	})
	mux.Handle("POST /donate", engine.Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tx, _ := pgstore.Tx(r.Context())
		if _, err := tx.Exec(r.Context(), "INSERT INTO payments (amount) VALUES ($1)", r.PostFormValue("amount")); err != nil {
			http.Error(w, "Please check the amount.", http.StatusUnprocessableEntity) // frees the key
			return
		}
		http.Redirect(w, r, "/thanks", http.StatusSeeOther) // commits
	})))
	return nil
}
