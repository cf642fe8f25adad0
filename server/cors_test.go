package server_test

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func TestOnlyAllowedOriginsMayCallTheAPI(t *testing.T) {
	t.Parallel()
	const app, shop, sets = "https://app.example.com", "https://eu.shop.example", "/api/v1/reference-data/value-sets"
	allows := func(what string, got answer, origin string) {
		t.Helper()
		if allowed := got.header.Get("Access-Control-Allow-Origin"); allowed != origin {
			t.Errorf("%s allows %q, want %q", what, allowed, origin)
		}
	}
	preflight := func(n *node, origin string) answer {
		return n.send("OPTIONS", sets, "", nil, "Origin", origin, "Access-Control-Request-Method", "PATCH",
			"Access-Control-Request-Headers", "authorization,content-type,idempotency-key,if-match")
	}
	allows("the default", preflight(start(t, server.Config{}), app), "")

	n := start(t, server.Config{AllowedOrigins: []string{app, "https://*.shop.example"}})
	token := n.secret("acme", access.Steward)
	allows("a preflight", preflight(n, app).want(t, 204), app)
	allows("a stranger's preflight", preflight(n, "https://other.example"), "")
	allows("a refusal", n.get(sets, "", "Origin", app).want(t, 401), app)
	allows("an admin page", n.get("/admin/login", "", "Origin", app), "")
	for _, origin := range []string{app, shop} {
		body := strings.NewReader(`{"key":"unit","name":"Units"}`)
		created := n.send("POST", sets, token, body, "Origin", origin, "Idempotency-Key", "once").want(t, 200)
		allows("a write, and then its replay", created, origin)
		contains(t, created.header.Get("Access-Control-Expose-Headers"), "Etag", "Idempotent-Replayed")
	}
}

func TestOriginsThatCouldNotMatchAreRefused(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t)
	for _, origin := range []string{"app.example.com", "https://app.example.com/", "https://*example.com", "null", ""} {
		_, err := server.New(t.Context(), server.Config{Pool: pool, AllowedOrigins: []string{origin}})
		if err == nil || !strings.Contains(err.Error(), "AllowedOrigins") {
			t.Errorf("%q: got %v", origin, err)
		}
	}
}
