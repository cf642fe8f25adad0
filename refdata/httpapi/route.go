package httpapi

import (
	"net/url"
	"strings"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/feed"
)

// A handler answers a request that has passed its route's checks.
type handler func(*call) error

// route is one row of the API. Its handler runs only after the checks that the
// row asks for and, in a mutation, under the request's key in one transaction.
type route struct {
	method, path string
	demand
	// variant replaces demand in a request whose query has variantQuery, such as "mode=resolved".
	variant      demand
	variantQuery string

	mutation  bool
	forRemote bool     // it gives layers to package remote
	limit     int64    // of the body, in bytes; 0 where none is read
	query     []string // the parameters that it takes
	required  []string // those among them that it needs
	shape     handler  // a check that comes before the token's validity
	handle    handler
	// prepare does a mutation's slow work before its transaction begins, and returns its handler.
	prepare func(*call) (handler, error)
	// target reads what a mutation changes, for If-Match and merge patches.
	target func(*call) (resource, error)

	pattern  string
	segments []string
}

// A demand is what a route asks of its caller and of the server.
type demand struct {
	permission access.Permission
	cost       access.Cost
}

// public is the permission of a route that needs no token.
const public access.Permission = ""

// read is a GET that uses the database.
func read(path string, permission access.Permission, handle handler, query ...string) route {
	return route{method: "GET", path: path, demand: demand{permission: permission}, handle: handle, query: query}
}

// ask is a POST that changes nothing, for a question too long for a query.
func ask(path string, permission access.Permission, handle handler) route {
	return route{method: "POST", path: path, demand: demand{permission: permission}, limit: listBody, handle: handle}
}

// layers is a route of package remote.
func layers(path string, handle handler) route {
	r := ask(path, access.ReadTenantCodes, handle)
	r.forRemote = true
	r.limit = feed.MaxRequestBytes
	return r
}

// write is a mutation with a body of at most limit bytes.
func write(method, path string, permission access.Permission, limit int64, handle handler, query ...string) route {
	return route{method: method, path: path, demand: demand{permission: permission}, mutation: true, limit: limit, handle: handle, query: query}
}

// upload is a mutation that brings a whole list, which prepare reads.
func upload(path string, permission access.Permission, prepare func(*call) (handler, error), query ...string) route {
	r := write("POST", path, permission, importBody, nil, query...).costs(access.CostUpload)
	r.prepare = prepare
	return r
}

func (r route) costs(cost access.Cost) route {
	r.cost = cost
	return r
}

// when gives the route another permission and cost for a query that has nameAndValue.
func (r route) when(nameAndValue string, permission access.Permission, cost access.Cost) route {
	r.variantQuery = nameAndValue
	r.variant = demand{permission, cost}
	return r
}

func (r route) needs(parameters ...string) route {
	r.required = parameters
	r.query = append(r.query, parameters...)
	return r
}

func (r route) shaped(check handler) route {
	r.shape = check
	return r
}

func (r route) on(target func(*call) (resource, error)) route {
	r.target = target
	return r
}

func (r route) paged() route {
	r.query = append(r.query, "limit", "cursor")
	return r
}

// resolving adds the parameters that make up [refdata.Options].
func (r route) resolving() route {
	r.query = append(r.query, "locale", "asOf", "includeDeprecated", "revision", "knownAt")
	return r
}

// demandOf returns what the route asks of a request with this query.
func (r *route) demandOf(rawQuery string) demand {
	if r.variantQuery == "" {
		return r.demand
	}
	for pair := range strings.SplitSeq(rawQuery, "&") {
		// It is decoded, so that no spelling of the parameter gets the other permission.
		if decoded, err := url.QueryUnescape(pair); err == nil && decoded == r.variantQuery {
			return r.variant
		}
	}
	return r.demand
}

// withTenantRows is for a baseline route whose answer has the tenant's rows too.
func withTenantRows(handle handler) handler {
	return func(c *call) error {
		if err := c.authorize(access.ReadTenantCodes); err != nil {
			return err
		}
		return handle(c)
	}
}
