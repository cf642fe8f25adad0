package server

import (
	"net"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server/internal/limit"
)

var (
	tooFast = &refusal{
		reason: "rate", status: http.StatusTooManyRequests, code: "RATE_LIMITED",
		message: "too many requests a second from this caller; slow down", retryAfter: "1",
	}
	tooManyImports = &refusal{
		reason: "imports", status: http.StatusServiceUnavailable, code: "DATABASE_BUSY",
		message: "too many imports are running; try again", retryAfter: "5",
	}
	tenantBusy = &refusal{
		reason: "tenant", status: http.StatusServiceUnavailable, code: "DATABASE_BUSY",
		message: "too many of this tenant's requests are running; try again", retryAfter: "2",
	}
	overloaded = &refusal{
		reason: "overload", status: http.StatusServiceUnavailable, code: "DATABASE_BUSY",
		message: "the server is overloaded; try again", retryAfter: "2",
	}
)

// admission applies the [Limits].
type admission struct {
	wait               time.Duration
	rates              limit.Table[caller, *rate.Limiter]
	tenants            limit.Table[string, tenantGates]
	uploads, bulk, all *limit.Gate
}

// A caller without credentials has no tenant, and its address as its subject.
// The heavy requests of all such callers together have the share of one tenant.
type caller struct{ tenant, subject string }

type tenantGates struct{ heavy, all, waits *limit.Gate }

func newAdmission(l Limits) *admission {
	return &admission{
		wait:  l.QueueWait,
		rates: limit.NewRates[caller](l.RequestsPerSecond),
		tenants: limit.NewTable[string](func() tenantGates {
			return tenantGates{
				heavy: limit.NewGate(l.TenantConnections, l.Queue),
				all:   limit.NewGate(l.TenantInFlight, l.Queue),
				waits: limit.NewGate(l.Queue, 0),
			}
		}),
		uploads: limit.NewGate(l.Imports, l.Queue),
		bulk:    limit.NewGate(l.Imports, l.Queue),
		all:     limit.NewGate(l.InFlight, l.Queue),
	}
}

// admit returns nil once the request may run. It passes the narrowest gate
// first, so that a waiting request takes no room that others could use.
func (a *admission) admit(x *exchange) *refusal {
	who := caller{tenant: x.who.TenantID, subject: x.who.Subject}
	if x.authErr != nil {
		address, _, _ := net.SplitHostPort(x.request.RemoteAddr)
		who = caller{subject: address}
	}
	if !a.rates.Get(who).Allow() {
		return tooFast
	}

	// A stranger's light request costs no more than its connection does. If it took
	// a place, slow strangers could take them all, and nobody could sign in.
	cost := costOf(x)
	x.heavy = cost != access.CostMemory && cost != access.CostWait
	if !x.heavy && x.authErr != nil {
		return nil
	}

	deadline := x.began.Add(a.wait)
	entered := x.gates[:0]
	enter := func(gate *limit.Gate) bool {
		ok := gate.Enter(x, deadline)
		if ok {
			entered = append(entered, gate)
		}
		return ok
	}
	tenant := a.tenants.Get(who.tenant)
	if cost == access.CostWait {
		x.waits = true
		if !enter(tenant.waits) {
			return tenantBusy
		}
		return nil
	}
	// An upload spends most of its time arriving, so it keeps no commit or other write waiting.
	usesPool := cost == access.CostDatabase || cost == access.CostBulk
	switch {
	case cost == access.CostUpload && !enter(a.uploads), cost == access.CostBulk && !enter(a.bulk):
		return tooManyImports
	case usesPool && !enter(tenant.heavy):
		return tenantBusy
	}
	if usesPool {
		x.poolGates = len(entered)
	}
	switch {
	case !enter(tenant.all):
		return tenantBusy
	case !enter(a.all):
		return overloaded
	}
	return nil
}

// smallBody is the largest body that need not wait for a tenant's few heavy places.
const smallBody = 64 << 10

// costOf asks the handler that will serve the request. A host's routes declare nothing.
func costOf(x *exchange) access.Cost {
	var cost access.Cost
	switch {
	case x.area == areaHost:
		return access.CostDatabase
	case x.authErr != nil: // it is refused, or it signs in: see [signIn.turn]
		cost = access.CostMemory
	case x.area == areaAdmin:
		cost = x.server.admin.Cost(&x.request, x.who)
	default:
		cost = x.server.api.Cost(&x.request, x.who)
	}
	size := x.request.ContentLength
	if cost == access.CostMemory && (size < 0 || size > smallBody) {
		return access.CostDatabase // a large body takes as much as a connection does
	}
	return cost
}
