package httpapi

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata/access"
)

func TestCostFollowsTheRouteAndTheCaller(t *testing.T) {
	t.Parallel()
	h := &Handler{router: newRouter(routes())}
	for _, each := range []struct {
		role    access.Role
		request string
		want    access.Cost
	}{
		{access.Reader, "GET /resolve?valueSet=a&code=b", access.CostMemory},
		{access.Reader, "GET /tenant-codes?valueSet=a", access.CostDatabase},
		{access.Reader, "GET /tenant-codes?valueSet=a&mode=re%73olved", access.CostMemory},
		{access.Reader, "POST /value-sets/a/imports", access.CostMemory},
		{access.Steward, "POST /value-sets/a/imports", access.CostUpload},
		{access.Steward, "POST /value-sets/a/imports/1/rollback", access.CostBulk},
		{access.Steward, "POST /value-sets/imports/codes", access.CostDatabase},
		{access.Steward, "POST /nothing", access.CostMemory},
	} {
		method, target, _ := strings.Cut(each.request, " ")
		got := h.Cost(httptest.NewRequest(method, target, nil), access.Principal{Roles: []access.Role{each.role}})
		if got != each.want {
			t.Errorf("%s by a %s costs %d, want %d", each.request, each.role, got, each.want)
		}
	}
}

type claimWatcher struct {
	idempotency.Store
	onClaim func()
}

func (s claimWatcher) Claim(ctx context.Context, a idempotency.Attempt) (idempotency.Answer, error) {
	s.onClaim()
	return s.Store.Claim(ctx, a)
}

func TestAFileIsParsedBeforeItsTransactionBegins(t *testing.T) {
	t.Parallel()
	var steps []string
	c := newClient(t, func(config *Config) {
		config.Store = claimWatcher{config.Store, func() { steps = append(steps, "claim") }}
	})
	c.createSet("unit")
	for i, r := range c.handler.router {
		if r.prepare != nil {
			c.handler.router[i].prepare = func(c *call) (handler, error) {
				defer func() { steps = append(steps, "parsed") }()
				return r.prepare(c)
			}
		}
	}
	steps = nil
	c.upload("/value-sets/unit/imports", "file", "code,label\nS,Second\n").ok()
	if len(steps) != 2 || steps[0] != "parsed" {
		t.Errorf("the steps were %q, want the parse before the claim", steps)
	}
}
