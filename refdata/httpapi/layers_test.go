package httpapi

import (
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/resolve"
)

const backEnd = "/" + string(access.AllTenantsReader)

func TestTheAllTenantsReaderWritesNothing(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	reader := c.as(backEnd).with(TenantHeader, "acme")
	eachRoute(c, func(r route, s sample) {
		before := c.state()
		got := reader.do(r.method, s.target, s.body)
		if r.mutation || strings.Contains(r.path, "/imports") {
			got.refused(403, "ACCESS_DENIED")
		} else {
			got.ok()
		}
		if c.state() != before {
			t.Errorf("%s wrote", r.pattern)
		}
	})
	const box = "/resolve?valueSet=unit&code=BOX"
	reader.get(box).has("data.code.label", "BOX")
	reader.with(TenantHeader, "globex").get(box).notFound()
	c.as(backEnd).get(box).refused(400, "TENANT_REQUIRED", TenantHeader)
}

func TestATenantsTokenFetchesNoOtherTenantsLayer(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	visited := 0
	eachRoute(c, func(r route, s sample) {
		if !r.forRemote {
			return
		}
		visited++
		// Each sample asks for a layer of acme.
		c.as("globex/steward").do(r.method, s.target, s.body).refused(403, "ACCESS_DENIED", "acme")
		c.as("globex/steward").with(TenantHeader, "acme").do(r.method, s.target, s.body).refused(401, "AUTH_REQUIRED")
		c.as(backEnd).do(r.method, s.target, s.body).ok()
	})
	if visited == 0 {
		t.Error("no route gives layers")
	}
}

func TestALayerOfNoPossibleSetIsNotKept(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.post("/layers", `{"valueSet":"`+strings.Repeat("x", 1<<20)+`","tenant":"acme"}`).ok()
	if held, _ := resolve.CacheOf(c.handler.config.Service.Resolver).Stamps(); len(held) > 0 {
		t.Errorf("the cache holds %d layers", len(held))
	}
}
