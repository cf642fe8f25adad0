package httpapi

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/listfile"
)

// sample is a request that would succeed.
type sample struct{ target, body string }

// samples fills a database so that each route's sample succeeds, in any order.
func samples(c client) map[string]sample {
	const reason = `{"reason":"withdrawn"}`
	for _, key := range []string{"unit", "doomed", "retired", "pending", "loaded", "limited"} {
		c.createSet(key)
	}
	c.delete("/value-sets/retired").ok()
	base := c.createCode("unit", "KG", "Kilogram")
	for _, code := range []string{"G", "LB", "OZ"} {
		c.createCode("unit", code, code)
	}
	c.delete("/value-sets/unit/codes/OZ").ok()
	extend := func(code string) string {
		return "/tenant-codes/" + c.post("/tenant-codes", entry(code, code, `"valueSet":"unit"`)).ok().at("data.tenantCode.id")
	}
	kept := extend("BOX")
	doomed := extend("BAG")
	retired := extend("TIN")
	c.delete(retired).ok()
	c.post("/value-sets", `{"key":"supplier","name":"Supplier","links":{"unit":"unit"}}`).ok()
	c.createCode("supplier", "KILO", "Kilo", `"metadata":{"unit":"KG"}`)
	c.createCode("limited", "A", "A")
	c.createCode("limited", "B", "B")
	c.post("/value-sets/limited/codes/B/changes", `{"from":"2990-07-01","sortOrder":2}`).ok()
	c.do("PUT", "/value-sets/limited/selection", `{"codes":["A"]}`).ok()
	pending, commit := prepared("pending", c.post("/value-sets/pending/imports", entries(entry("A", "A"))))
	unwanted, _ := prepared("pending", c.post("/value-sets/pending/imports", entries(entry("B", "B"))))
	loaded := c.load("loaded", entry("A", "A"))

	const attributes = `"sortOrder":1,"metadata":{"a":1},"validFrom":"2020-01-01","validTo":"2999-01-01"`
	return map[string]sample{
		"GET /resolve":   {"/resolve?valueSet=unit&code=KG", ""},
		"POST /resolve":  {"/resolve", `{"items":[{"valueSet":"unit","code":"KG","locale":"id","asOf":"2026"},{"valueSet":"unit","code":"?"}]}`},
		"GET /translate": {"/translate?valueSet=supplier&link=unit&code=KILO", ""},
		"GET /search":    {"/search?valueSet=unit&q=kilo", ""},
		"POST /validate": {"/validate", `{"items":[{"valueSet":"unit","code":"KG","asOf":"2026"}]}`},

		"GET /tenant-codes":               {"/tenant-codes?valueSet=unit&mode=resolved", ""},
		"POST /tenant-codes":              {"/tenant-codes", entry("KG", "Kilo", `"valueSet":"unit","baseCodeId":"`+base+`"`, attributes)},
		"GET /tenant-codes/{id}":          {kept, ""},
		"PATCH /tenant-codes/{id}":        {kept, `{"parent":"KG","labels":[{"locale":"en","label":"Box","description":"Of 12"}],` + attributes + `}`},
		"DELETE /tenant-codes/{id}":       {doomed, reason},
		"POST /tenant-codes/{id}/restore": {retired + "/restore", ""},

		"GET /value-sets/{key}/selection":    {"/value-sets/limited/selection", ""},
		"PUT /value-sets/{key}/selection":    {"/value-sets/unit/selection", `{"codes":["KG","G"]}`},
		"DELETE /value-sets/{key}/selection": {"/value-sets/limited/selection", ""},

		"GET /value-sets": {"/value-sets", ""},
		"POST /value-sets": {"/value-sets", `{"key":"fresh","name":"Fresh","description":"New","overridePolicy":"none",` +
			`"validationSchema":{"type":"object"},"defaultLocale":"id","timeZone":"Asia/Jakarta"}`},
		"GET /value-sets/{key}":          {"/value-sets/unit", ""},
		"PATCH /value-sets/{key}":        {"/value-sets/unit", `{"name":"Units","description":"Of measure","overridePolicy":"tenant_extend_and_override","validationSchema":{"type":"object"}}`},
		"DELETE /value-sets/{key}":       {"/value-sets/doomed", reason},
		"POST /value-sets/{key}/restore": {"/value-sets/retired/restore", ""},
		"GET /value-sets/{key}/diff":     {"/value-sets/unit/diff?from=1", ""},
		"GET /value-sets/{key}/export":   {"/value-sets/unit/export", ""},

		"GET /value-sets/{key}/codes":                   {"/value-sets/unit/codes", ""},
		"POST /value-sets/{key}/codes":                  {"/value-sets/unit/codes", entry("MG", "Milligram", `"parent":"G"`, attributes)},
		"GET /value-sets/{key}/codes/{code}":            {"/value-sets/unit/codes/KG", ""},
		"PATCH /value-sets/{key}/codes/{code}":          {"/value-sets/unit/codes/G", `{"parent":"KG","labels":[{"locale":"en","label":"Gram"}],` + attributes + `}`},
		"DELETE /value-sets/{key}/codes/{code}":         {"/value-sets/unit/codes/LB", `{"reason":"metric","supersededByCodeId":"` + base + `"}`},
		"POST /value-sets/{key}/codes/{code}/restore":   {"/value-sets/unit/codes/OZ/restore", ""},
		"POST /value-sets/{key}/codes/{code}/changes":   {"/value-sets/limited/codes/A/changes", `{"from":"2990-07-01","sortOrder":2}`},
		"DELETE /value-sets/{key}/codes/{code}/changes": {"/value-sets/limited/codes/B/changes?from=2990-07-01", ""},
		"GET /value-sets/{key}/codes/{code}/periods":    {"/value-sets/unit/codes/KG/periods", ""},
		"GET /value-sets/{key}/codes/{code}/history":    {"/value-sets/unit/codes/KG/history", ""},

		"GET /value-sets/{key}/imports": {"/value-sets/loaded/imports", ""},
		"POST /value-sets/{key}/imports": {"/value-sets/unit/imports",
			`{"sourceProvenance":"SI","duplicates":"merge","partial":true,"overwrite":true,"effective":"2990-01-01","codes":[` + entry("M", "Metre", `"parent":"KG","replace":false,"deprecated":false`, attributes) + `]}`},
		"GET /value-sets/{key}/imports/{importId}":           {loaded, ""},
		"GET /value-sets/{key}/imports/{importId}/changes":   {pending + "/changes", ""},
		"POST /value-sets/{key}/imports/{importId}/commit":   {pending + "/commit", commit},
		"POST /value-sets/{key}/imports/{importId}/discard":  {unwanted + "/discard", ""},
		"POST /value-sets/{key}/imports/{importId}/rollback": {loaded + "/rollback", ""},

		"POST /layers":          {"/layers", `{"valueSet":"unit","tenant":"acme"}`},
		"POST /layers/changes":  {"/layers/changes", `{"held":{"unit":{"":[0,0],"acme":[0,0]}},"waitMillis":1}`},
		"POST /layers/revision": {"/layers/revision", `{"valueSet":"unit","tenant":"acme","knownAt":1}`},

		"GET /events":       {"/events", ""},
		"GET /audit":        {"/audit?valueSet=unit", ""},
		"GET /openapi.yaml": {"/openapi.yaml", ""},
		"GET /openapi.json": {"/openapi.json", ""},
	}
}

// eachRoute visits the table, and fails for a route that has no sample.
func eachRoute(c client, visit func(route, sample)) {
	c.t.Helper()
	all := samples(c)
	for _, r := range c.handler.router {
		s, ok := all[r.pattern]
		if !ok {
			c.t.Fatalf("%s has no sample", r.pattern)
		}
		visit(r, s)
	}
}

func TestEveryMutationNeedsAKeyAndIsAuditedOnce(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		before := c.state()
		audited := c.get("/audit").ok().at("data.records.#")
		if !r.mutation {
			c.key("").do(r.method, s.target, s.body).ok()
			if c.state() != before {
				t.Errorf("%s is not marked as a mutation, and wrote", r.pattern)
			}
			return
		}
		for _, none := range []string{"", " ", `""`} {
			c.key(none).do(r.method, s.target, s.body).refused(400, "IDEMPOTENCY_REQUIRED")
		}
		keyed := c.key(r.pattern)
		first := keyed.with(CorrelationHeader, "first "+r.pattern).do(r.method, s.target, s.body).ok().hasHeader("Idempotent-Replayed", "")
		after := c.state()
		if after.journal != before.journal+1 || after.keys != before.keys+1 {
			t.Errorf("%s: from %+v to %+v, want one audit record and one key", r.pattern, before, after)
		}
		c.get("/audit").has("data.records.0.correlationId", "first "+r.pattern, "data.records.0.actorTenantUserId", "steward",
			"data.records."+audited+".valueSet", "unit")

		keyed.with(CorrelationHeader, "retry").do(r.method, s.target, s.body).ok().
			has("data", first.at("data"), "meta.correlationId", "retry").
			hasHeader("Idempotent-Replayed", "true").hasHeader(CorrelationHeader, "retry").hasHeader("Content-Type", jsonType)
		keyed.as("acme/reader/steward").do(r.method, s.target, s.body).refused(403, "ACCESS_DENIED")
		keyed.post("/value-sets", `{"key":"other","name":"Other"}`).refused(422, "IDEMPOTENCY_CONFLICT")
		if c.state() != after {
			t.Errorf("%s: a retry wrote", r.pattern)
		}
	})
}

func TestEveryRouteRefusesRolesWithoutItsPermission(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	eachRoute(c, func(r route, s sample) {
		if r.permission == public {
			c.with("Authorization", "").get(s.target).ok()
			return
		}
		before := c.state()
		c.with("Authorization", "").do(r.method, s.target, s.body).refused(401, "AUTH_REQUIRED").hasHeader("WWW-Authenticate", "Bearer")
		c.as("forged").do(r.method, s.target, s.body).refused(401, "AUTH_REQUIRED")
		c.with(TenantHeader, "globex").do(r.method, s.target, s.body).refused(401, "AUTH_REQUIRED", "Tenant-ID")

		// What each role may do is stated here apart from the table, so that a slip in the table shows.
		least := access.Reader
		switch {
		case strings.Contains(r.path, "/imports"):
			least = access.Steward
		case r.method == "GET" || r.path == "/validate" || r.path == "/resolve":
		case strings.HasPrefix(r.path, "/layers"):
		case strings.HasPrefix(r.path, "/tenant-codes") || strings.HasSuffix(r.path, "/selection"):
			least = access.Editor
		default:
			least = access.Steward
		}
		roles := []access.Role{"guest", access.Reader, access.Editor, access.Steward}
		for _, role := range roles[:slices.Index(roles, least)] {
			c.as("acme/"+string(role)).do(r.method, s.target, s.body).refused(403, "ACCESS_DENIED", string(r.permission))
		}
		if c.state() != before {
			t.Errorf("%s: a refused request wrote", r.pattern)
		}
		c.as("acme/"+string(least)).with(TenantHeader, "acme").do(r.method, s.target, s.body).ok()
	})
}

func TestEveryRouteWorksOnOneConnection(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	config := c.pool.Config()
	config.MaxConns = 1
	pool := must(pgxpool.NewWithConfig(t.Context(), config))(t)
	t.Cleanup(pool.Close)
	c = c.node(pool)
	eachRoute(c, func(r route, s sample) {
		if r.mutation {
			c.do(r.method, s.target, `{"colour":1}`).invalid("colour")
		}
		c.do(r.method, s.target, s.body).ok()
	})
	c.upload("/value-sets/unit/imports", "file", "code,label\nS,Second\n").ok()
	c.get("/resolve?valueSet=unit&code=KG").has("data.code.label", "Kilo")
	c.as("globex/reader").get("/resolve?valueSet=unit&code=KG").has("data.code.label", "Kilogram")
}

func TestRoutesAreThoseDescribed(t *testing.T) {
	t.Parallel()
	spec := must(openapi3.NewLoader().LoadFromData(must(openAPIJSON())(t)))(t)
	if err := spec.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	summary := func(permission any, keyed bool, query, required []string) string {
		return fmt.Sprintf("permission %v, key %t, query %v, required %v", permission, keyed, slices.Sorted(slices.Values(query)), slices.Sorted(slices.Values(required)))
	}
	described := map[string]string{}
	for path, item := range spec.Paths.Map() {
		for method, op := range item.Operations() {
			var query, required []string
			for _, p := range slices.Concat(item.Parameters, op.Parameters) {
				if p.Value.In == openapi3.ParameterInQuery {
					query = append(query, p.Value.Name)
					if p.Value.Required {
						required = append(required, p.Value.Name)
					}
				}
			}
			permission, _ := op.Extensions["x-permission"].(string)
			described[method+" "+path] = summary(permission, op.Parameters.GetByInAndName("header", "Idempotency-Key") != nil, query, required)
		}
	}
	for _, r := range newRouter(routes()) {
		if got := summary(r.permission, r.mutation, r.query, r.required); got != described[r.pattern] {
			t.Errorf("%s\n  served:    %s\n  described: %s", r.pattern, got, described[r.pattern])
		}
		delete(described, r.pattern)
	}
	if len(described) > 0 {
		t.Errorf("described and not served: %v", slices.Sorted(maps.Keys(described)))
	}
}

// isWindowKey tells the keys that a dated change reads only to refuse them with a reason.
func isWindowKey(key string) bool { return key == "validFrom" || key == "validTo" }

func TestKeysOfBodiesAreThoseDescribed(t *testing.T) {
	t.Parallel()
	for name, keys := range map[string][]string{
		"ValueSetInput":   patch.KnownPatchFields[refdata.ValueSetInput](),
		"ValueSetPatch":   patch.KnownPatchFields[refdata.ValueSetPatch](),
		"Withdrawal":      patch.KnownPatchFields[withdrawal](),
		"Deprecation":     patch.KnownPatchFields[refdata.Deprecation](),
		"LabelInput":      patch.KnownPatchFields[refdata.Label](),
		"CodeInput":       patch.KnownPatchFields[refdata.CodeInput](),
		"TenantCodeInput": patch.KnownPatchFields[refdata.TenantCodeInput](),
		"CodePatch":       patch.KnownPatchFields[refdata.CodePatch](),
		"DatedChange":     slices.DeleteFunc(patch.KnownPatchFields[refdata.DatedChange](), isWindowKey),
		"Checks":          patch.KnownPatchFields[checks](),
		"Items":           patch.KnownPatchFields[batch](),
		"Item":            patch.KnownPatchFields[batchItem](),
		"Check":           patch.KnownPatchFields[refdata.Check](),
		"SelectionInput":  patch.KnownPatchFields[selectionInput](),
		"ImportInput":     patch.KnownPatchFields[refdata.ImportInput](),
		"Entry":           patch.KnownPatchFields[refdata.Entry](),
		"EntryLabel":      patch.KnownPatchFields[refdata.EntryLabel](),
		"Mapping":         patch.KnownPatchFields[listfile.Mapping](),
		"CommitInput":     patch.KnownPatchFields[refdata.CommitInput](),
	} {
		described := slices.Sorted(maps.Keys(must(description())(t).Components.Schemas[name].Value.Properties))
		slices.Sort(keys)
		if !slices.Equal(keys, described) {
			t.Errorf("%s takes %v and is described with %v", name, keys, described)
		}
	}
}

func TestSampleBodiesAreThoseDescribed(t *testing.T) {
	t.Parallel()
	eachRoute(newClient(t), func(r route, s sample) {
		body := must(description())(t).Paths.Value(r.path).GetOperation(r.method).RequestBody
		if (body == nil) != (s.body == "") {
			t.Fatalf("%s: the sample and the description disagree on whether it has a body", r.pattern)
		}
		if body != nil {
			if err := body.Value.Content.Get("application/json").Schema.Value.VisitJSON(decoded(t, s.body)); err != nil {
				t.Errorf("%s: %v", r.pattern, err)
			}
		}
	})
}

func TestUnknownRoutesAndMethodsAnswerInTheEnvelope(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	for _, target := range []string{"", "/", "/nothing", "/value-sets/", "//value-sets", "/value-sets//codes", "/a/b/c/d/e/f/g/h/i/j"} {
		c.get(target).refused(404, "NOT_FOUND", "no route")
	}
	c.do("PUT", "/value-sets/unit", "{}").refused(405, "METHOD_NOT_ALLOWED").hasHeader("Allow", "GET, PATCH, DELETE")
	if got := c.do(http.MethodHead, "/value-sets", "").ok(); got.pattern != "GET /value-sets" {
		t.Errorf("Pattern is %q", got.pattern)
	}
}
