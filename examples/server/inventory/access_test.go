package inventory

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

func TestOnlyTheLocalDemoNeedsNoToken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, header := range []string{"Host: localhost:3080", "Host: [::1]:3080", "Host: 127.0.0.1", "Sec-Fetch-Site: same-origin"} {
		r.post("supplier/read", ``, header).is(200)
	}
	r.post("supplier/read", ``, "Host: localhost:3080", "Origin: http://localhost:3080").is(200)
	for _, header := range []string{
		"Host: shop.example", "Host: localhost.example", "Forwarded: for=192.0.2.1", "X-Forwarded-For: 127.0.0.1",
		"X-Forwarded-Host: a", "X-Real-IP: 192.0.2.1", "Via: 1.1 proxy", "Sec-Fetch-Site: cross-site",
		"Sec-Fetch-Site: same-site", "Origin: http://shop.example", "Origin: null", as("expired"),
	} {
		r.post("supplier/read", ``, header).is(401, "error=Unauthorized").hasHeader("WWW-Authenticate", "Bearer")
	}
	remote := httptest.NewRequest(http.MethodPost, "http://localhost/", nil)
	if isLocal(remote) {
		t.Errorf("the peer %s counts as local", remote.RemoteAddr)
	}

	proxied := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:3080/", nil)
	proxied.RemoteAddr = "127.0.0.1:40000"
	proxied.ProtoMinor = 0
	if isLocal(proxied) {
		t.Error("a request as nginx passes it on by default counts as local")
	}

	deployed := rigOn(t, r.Pool, func(c *Config) { c.LocalDemo = false })
	deployed.post("supplier/read", ``).is(401)
	deployed.post("supplier/read", ``, as("acme/reader")).is(200)
	deployed.post("supplier/read", ``, as("acme/reader"), "X-AWCMS-Mini-Tenant-ID: other").is(403)
	for _, path := range []string{
		"supplier/create", "supplier/update", "supplier/delete", "item-product/adjust",
		"stock-inbound/create-composite", "stock-inbound/update-composite", "lock/acquire", "lock/release",
	} {
		deployed.post(path, `{}`, as("acme/reader")).is(403)
	}

	rigOn(t, r.Pool, func(c *Config) {
		c.Authenticator = access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) { return access.Principal{}, http.ErrServerClosed })
	}).post("supplier/read", ``, as("acme/reader")).is(503).hasHeader("Retry-After", "1")
}

func TestTenantsShareNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	acme, other := as("acme/editor"), as("other/steward")
	r.addProduct(idA, 5, acme, "Idempotency-Key: k")
	r.post("item-product/read", `{"where":{"logic":"OR","conditions":[{"key":"stock","value":1},{"key":"stock","value":5}]}}`, other).is(200, "count=0")
	r.post("item-product/datatables", ``, other).is(200, "recordsTotal=0")
	r.post("item-product/lookup", ``, other, "X-Request-Mode: static").is(200, "count=0")
	r.post("item-product/adjust", adjustBy(idA, "1"), other).is(404)
	r.post("item-product/update", `{"item_product_id":"`+idA+`","stock":1}`, other).is(404)
	r.post("item-product/delete", `{"where":{"key":"stock","value":5}}`, other).is(404)
	r.post("stock-inbound/create-composite", receiptOf("I", `{"item_product_id":"`+idA+`","qty_received":1}`), other).is(400, "error=Foreign key constraint")
	r.addProduct(idA, 9, other, "Idempotency-Key: k")
	r.product(idA, acme).is(200, "data/0/stock=5", "data/0/created_by=editor")
}

func TestUnitsAreTheTenantsOwn(t *testing.T) {
	t.Parallel()
	var retired, down atomic.Bool
	r := newRig(t, func(c *Config) {
		c.Codes = codesFunc(func(_ context.Context, tenant string, check refdata.Check) (refdata.Verdict, error) {
			if down.Load() {
				return refdata.Verdict{}, refdata.ErrUnavailable
			}
			return refdata.Verdict{Valid: tenant == "acme" && check.ValueSet == "unit_of_measure" && check.Code == "crate" && !retired.Load()}, nil
		})
	})
	acme := as("acme/editor")
	const body = `{"item_product_id":"` + idA + `","product_code":"P","product_name":"P","uom":"crate"}`
	r.post("item-product/create", body).is(400, "errors~uom")
	first := r.post("item-product/create", body, acme, "Idempotency-Key: k").is(201)

	retired.Store(true)
	r.post("item-product/create", body, acme, "Idempotency-Key: k").replays(first)
	r.post("item-product/update", body, acme).is(400, "errors~uom")
	r.post("item-product/update", `{"item_product_id":"`+idA+`","product_name":"Q"}`, acme).is(200, "data/uom=crate")

	down.Store(true)
	r.post("item-product/update", body, acme).is(503, "errors=absent").hasHeader("Retry-After", "1")
}
