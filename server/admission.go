package server

import (
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server/internal/limit"
)

var (
	tooFast        = &refusal{"rate", http.StatusTooManyRequests, "RATE_LIMITED", "too many requests a second from this caller; slow down", "1"}
	tooManyImports = &refusal{"imports", http.StatusServiceUnavailable, "DATABASE_BUSY", "too many imports are running; try again", "5"}
	tenantBusy     = &refusal{"tenant", http.StatusServiceUnavailable, "DATABASE_BUSY", "too many of this tenant's requests are running; try again", "2"}
	overloaded     = &refusal{"overload", http.StatusServiceUnavailable, "DATABASE_BUSY", "the server is overloaded; try again", "2"}
)

// admission applies the [Limits].
type admission struct {
	wait         time.Duration
	rates        limit.Table[caller, *rate.Limiter]
	tenants      limit.Table[string, tenantGates]
	imports, all *limit.Gate
}

// A caller without credentials has no tenant, and its address as its subject.
// The heavy requests of all such callers together have the share of one tenant.
type caller struct{ tenant, subject string }

type tenantGates struct{ heavy, all *limit.Gate }

func newAdmission(l Limits) *admission {
	return &admission{
		wait:  l.QueueWait,
		rates: limit.NewRates[caller](l.RequestsPerSecond),
		tenants: limit.NewTable[string](func() tenantGates {
			return tenantGates{limit.NewGate(l.TenantConnections, l.Queue), limit.NewGate(l.TenantInFlight, l.Queue)}
		}),
		imports: limit.NewGate(l.Imports, l.Queue),
		all:     limit.NewGate(l.InFlight, l.Queue),
	}
}

// admit returns nil once the request may run. It passes the narrowest gate
// first, so that a waiting request takes no room that others could use.
func (a *admission) admit(x *exchange) *refusal {
	who := caller{x.who.TenantID, x.who.Subject}
	if x.authErr != nil {
		address, _, _ := net.SplitHostPort(x.request.RemoteAddr)
		who = caller{subject: address}
	}
	if !a.rates.Get(who).Allow() {
		return tooFast
	}

	// A stranger's light request costs no more than its connection does. If it took
	// a place, slow strangers could take them all, and nobody could sign in.
	if x.heavy = isHeavy(x); !x.heavy && x.authErr != nil {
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
	switch {
	case isImport(x) && !enter(a.imports):
		return tooManyImports
	case x.heavy && !enter(tenant.heavy), !enter(tenant.all):
		return tenantBusy
	case !enter(a.all):
		return overloaded
	}
	return nil
}

// isImport leaves out callers who may not import: their handler refuses them at once.
func isImport(x *exchange) bool {
	if isRead(x.request.Method) || x.area == areaHost || x.authErr != nil || !x.who.Can(access.CreateImports) {
		return false
	}
	if x.area == areaAdmin {
		return strings.Contains(x.url.Path, "/imports")
	}
	// A set or a code may be named imports too.
	_, inSet, _ := strings.Cut(strings.TrimPrefix(x.url.Path, apiPath+"/value-sets/"), "/")
	return under(inSet, "imports")
}

// smallBody is the largest body that need not wait for a tenant's few heavy places.
const smallBody = 64 << 10

// isHeavy is false for what is known to need neither the pool nor much memory.
func isHeavy(x *exchange) bool {
	switch size := x.request.ContentLength; {
	case x.area == areaHost, size < 0, size > smallBody:
		return true
	case x.authErr != nil: // it is refused, or it signs in: see [signIn.turn]
		return false
	case x.area == areaAdmin:
		return true
	}
	switch x.url.Path[len(apiPath):] {
	case "/resolve", "/validate", "/search":
		return false
	case "/tenant-codes":
		return !isRead(x.request.Method) || queryValue(x.url.RawQuery, "mode=") != "resolved"
	}
	return true
}

// queryValue returns the first value of a parameter, still escaped.
func queryValue(query, nameAndEquals string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if value, ok := strings.CutPrefix(pair, nameAndEquals); ok {
			return value
		}
	}
	return ""
}
