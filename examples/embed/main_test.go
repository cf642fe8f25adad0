package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestTheHostAndTheAPIShareOneSignIn(t *testing.T) {
	mux := http.NewServeMux()
	lists, err := mount(t.Context(), mux, pgtest.New(t), signIn("secret"))
	if err != nil {
		t.Fatal(err)
	}
	defer lists.Close()
	for _, c := range []struct {
		path, password string
		status         int
		text           string
	}{
		{"/price-tag?currency=IDR", "secret", 200, "Prices are in Indonesian Rupiah"},
		{"/price-tag?currency=XXX", "secret", 404, "no such currency"},
		{"/price-tag?currency=IDR", "wrong", 401, "sign in"},
		{"/lists/api/v1/reference-data/value-sets", "secret", 200, "unit_of_measure"},
		{"/lists/api/v1/reference-data/value-sets", "wrong", 401, "AUTH_REQUIRED"},
	} {
		r, w := httptest.NewRequest(http.MethodGet, c.path, nil), httptest.NewRecorder()
		r.SetBasicAuth("demo", c.password)
		if mux.ServeHTTP(w, r); w.Code != c.status || !strings.Contains(w.Body.String(), c.text) {
			t.Errorf("%s: got %d %s, want %d %s", c.path, w.Code, w.Body, c.status, c.text)
		}
	}
}
