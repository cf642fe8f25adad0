package httpapi

import (
	"bytes"
	"context"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata"
)

const (
	resolveKG = "/resolve?valueSet=unit&code=KG"
	resolved  = "/tenant-codes?valueSet=unit&mode=resolved"
)

func TestResolvedCodeIsEncodedAsTheWireDoes(t *testing.T) {
	t.Parallel()
	custom := rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[time.Time]():      rapid.SampledFrom([]time.Time{{}, time.UnixMilli(1782898200123).In(time.FixedZone("", 7*3600))}).AsAny(),
		reflect.TypeFor[refdata.JSON]():   rapid.SampledFrom([]refdata.JSON{"", "{}", `{"a":["<é>",1.50]}`}).AsAny(),
		reflect.TypeFor[refdata.Reason](): rapid.SampledFrom([]refdata.Reason{"", refdata.ReasonExpired}).AsAny(),
	}}
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.MakeCustom[refdata.ResolvedCode](custom).Draw(t, "code")
		if got, want := appendResolved(nil, &code), must(wire.Marshal(code))(t); !bytes.Equal(got, want) {
			t.Fatalf("\n got %s\nwant %s", got, want)
		}
	})
}

func TestAnOverrideNeitherHidesNorRevivesItsBaseline(t *testing.T) {
	c := withUnits(t)
	c.post(units+"/codes", `{"code":"KG","labels":[{"locale":"en","label":"Kilogram"},{"locale":"id","label":"Kilogram (id)"}]}`).ok()
	own := c.override("unit", "KG", "Kilo", `"validFrom":"2999"`)
	c.get(resolveKG).has("data.code.label", "Kilogram", "data.code.isTenantOverride", "false").hasHeader("Cache-Control", "private, no-store")
	c.patch(own, `{"validFrom":"2020"}`).ok()
	c.get(resolveKG).has("data.code.label", "Kilo", "data.code.isTenantOverride", "true")
	c.get(resolveKG+"&locale=id-ID").has("data.code.label", "Kilogram (id)", "data.code.locale", "id")
	c.as("globex/reader").get(resolveKG).has("data.code.label", "Kilogram")
	c.delete(own).ok()
	c.get(resolveKG).has("data.code.label", "Kilogram")
	c.post(own+"/restore", "{}").ok()
	c.delete(units + "/codes/KG").ok()
	c.get(resolveKG).notFound()
	c.get(resolveKG+"&includeDeprecated=true").has("data.code.deprecated", "true", "data.code.reason", "deprecated")
	c.get("/resolve").invalid("valueSet: is required", "code: is required")
}

func TestOldAnswersComeBackByRevisionAndByInstant(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Kilogramme")
	then := c.get(resolveKG).ok()
	time.Sleep(2 * time.Millisecond) // instants have milliseconds
	knownAt := time.Now().In(time.FixedZone("", 7*3600)).Format(time.RFC3339Nano)
	time.Sleep(2 * time.Millisecond)
	c.patch(units+"/codes/KG", `{"labels":[{"locale":"en","label":"Kilogram"}]}`).ok()
	c.override("unit", "KG", "Kilo")

	for _, past := range []string{"&revision=" + then.at("data.code.revision"), "&knownAt=" + knownAt, "&knownAt=" + url.QueryEscape(knownAt)} {
		c.get(resolveKG+past).has("data", then.at("data"))
		c.get(resolved+past).has("data.codes.0", then.at("data.code"))
		c.get("/search?valueSet=unit&q=gramme"+past).has("data.codes.*.code", "KG")
	}
	c.get(resolved + "&revision=99.0").invalid("revision")
	c.get(resolved + "&revision=2.0&knownAt=" + knownAt).invalid("knownAt")
	c.get(resolved + "&knownAt=0001-01-01T00:00:00Z").invalid("knownAt")
	c.get(resolved + "&knownAt=2001-01-01T00:00:00Z").notFound()
	c.get(units+"/diff?from=2&to=3").has("data.changes.*.before.labels.0.label", "Kilogramme", "data.changes.*.after.labels.0.label", "Kilogram")
	c.get(units+"/diff?from=2.0").has("data.changes.*.tenant", "false,true")
	c.get(units+"/codes/KG/history").has("data.history.*.after.labels.0.label", "Kilo,Kilogram,Kilogramme")
	c.as("globex/reader").get(units+"/codes/KG/history").has("data.history.*.actor", "null,null")
}

func TestResolvedListsRevalidateAndStayWithTheirTenant(t *testing.T) {
	acme := withUnits(t)
	globex := acme.as("globex/editor")
	initech := acme.as("initech/reader")
	acme.createCode("unit", "KG", "Kilogram")
	tag := func(c client, target, labels string) string {
		t.Helper()
		etag := c.get(target).has("data.codes.*.label", labels).hasHeader("Cache-Control", "private, no-cache").Header().Get("ETag")
		if again := c.with("If-None-Match", `"other", `+etag).get(target).hasHeader("ETag", etag); again.Code != 304 || again.Body.Len() > 0 {
			t.Errorf("%s with its own ETag: %d %s", target, again.Code, again.Body)
		}
		return etag
	}
	plain := tag(acme, resolved, "Kilogram")
	if tag(initech, resolved, "Kilogram") != plain {
		t.Error("tenants that see the plain baseline do not share a list")
	}
	acme.as("forged").with("If-None-Match", plain).get(resolved).refused(401, "AUTH_REQUIRED")

	// Both tenants are now at the same revision, with different lists.
	acme.override("unit", "KG", "Acme's")
	globex.override("unit", "KG", "Globex's")
	tags := []string{plain, tag(acme, resolved, "Acme's"), tag(globex, resolved, "Globex's")}
	globex.with("If-None-Match", tags[1]).get(resolved).ok()
	initech.get(resolved + "&revision=2.1").invalid("revision")

	acme.createCode("unit", "G", "Gram")
	for _, variant := range []string{"", "&locale=fr", "&includeDeprecated=true", "&limit=5", "&parent=", "&sort=label"} {
		tags = append(tags, tag(initech, resolved+variant, "Gram,Kilogram"))
	}
	if tag(initech, resolved+"&asOf=2020", "Gram,Kilogram") != tags[3] {
		t.Error("dates with the same answers do not share a list")
	}
	acme.patch("/value-sets/unit/codes/G", `{"validFrom":"2021"}`).ok()
	tags = append(tags, tag(initech, resolved, "Gram,Kilogram"), tag(initech, resolved+"&asOf=2020", "Kilogram"))
	slices.Sort(tags)
	if len(slices.Compact(slices.Clone(tags))) != len(tags) {
		t.Errorf("different lists share an ETag: %v", tags)
	}
}

func TestAListChangesWhenADateArrives(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Kilogram", `"validTo":"`+time.Now().Add(700*time.Millisecond).Format(time.RFC3339Nano)+`"`)
	for deadline := time.Now().Add(20 * time.Second); c.get(resolved).ok().at("data.codes") != "[]"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("an expired code is still listed")
		}
	}
}

func TestAListLargerThanTheCacheIsStillSent(t *testing.T) {
	c := withUnits(t, func(config *Config) { config.CacheBytes = 1 })
	c.createCode("unit", "KG", "Kilogram")
	tag := c.get(resolved).has("data.codes.*.code", "KG").Header().Get("ETag")
	c.handler.cache.chunks.InvalidateAll()
	c.with("If-None-Match", `"other"`).get(resolved).has("data.codes.*.code", "KG")

	c.handler.cache.chunks.InvalidateAll()
	defer must(c.handler.cache.turns.Take(t.Context(), "acme"))(t)() // nothing can be encoded now
	if got := c.with("If-None-Match", tag).get(resolved); got.Code != 304 {
		t.Errorf("with its ETag: %d", got.Code)
	}
}

func TestATenantEncodesOneListAtATime(t *testing.T) {
	c := withUnits(t)
	c.get(resolved).ok()
	done := must(c.handler.cache.turns.Take(t.Context(), "acme"))(t)
	c.get(resolved).ok()
	c.as("other/reader").get(resolved + "&locale=fr").ok()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	c.send(httptest.NewRequestWithContext(ctx, "GET", mount+resolved+"&locale=de", nil)).refused(503, "DATABASE_BUSY")
	done()
	c.get(resolved + "&locale=de").ok()
}

func TestTreesSearchAndOrder(t *testing.T) {
	c := withUnits(t)
	c.load("unit", entry("EU", "Europe"), entry("AS", "Asia"), entry("AX", "Åland Islands", `"parent":"EU"`),
		entry("AL", "Albania", `"parent":"EU"`), entry("TR", "Türkiye", `"parent":"AS"`))
	c.get(resolved+"&parent=").has("data.codes.*.code", "AS,EU", "data.codes.0.parent", "null")
	c.get(resolved+"&parent=EU").has("data.codes.*.code", "AL,AX", "data.codes.0.parent", "EU")
	c.get(resolved + "&parent=XX").notFound()
	if got := strings.Join(c.walk(resolved+"&sort=label&limit=2", "data.codes.*.code"), " "); got != "AX,AL AS,EU TR" {
		t.Errorf("by label: %s", got)
	}
	c.get("/search?valueSet=unit&q=turkiye").has("data.codes.*.code", "TR", "data.codes.0.path.*.label", "Asia")
	if got := strings.Join(c.walk("/search?valueSet=unit&q=al&parent=EU&limit=1", "data.codes.*.code"), " "); got != "AL AX" {
		t.Errorf("found: %s", got)
	}
	for _, ignored := range []string{"locale=fr", "asOf=2020", "revision=1", "knownAt=2020-01-01T00:00:00Z", "parent=", "sort=label"} {
		name, _, _ := strings.Cut(ignored, "=")
		c.get("/tenant-codes?valueSet=unit&" + ignored).invalid(name + ": needs mode=resolved")
	}
	c.get(resolved + "&search=a").invalid("search")
}

func TestValidateGivesEachReason(t *testing.T) {
	c := withUnits(t)
	kg := c.createCode("unit", "KG", "Kilogram", `"validFrom":"2000","validTo":"2999"`)
	c.createCode("unit", "G", "Gram")
	c.createCode("unit", "LB", "Pound")
	c.do("DELETE", units+"/codes/LB", `{"reason":"metric","supersededByCodeId":"`+kg+`"}`).ok()
	c.do("PUT", units+"/selection", `{}`).invalid("codes: is required")
	c.do("PUT", units+"/selection", `{"codes":["KG"]}`).ok().has("data.selection.limited", "true")

	const items = `{"items":[{"valueSet":"unit","code":"KG"},{"valueSet":"none","code":"KG"},{"valueSet":"unit","code":"kg"},
		{"valueSet":"unit","code":"KG","asOf":"1999"},{"valueSet":"unit","code":"KG","asOf":"3000"},{"valueSet":"unit","code":"LB"},{"valueSet":"unit","code":"G","asOf":null}]}`
	c.key("").post("/validate", items).ok().has("data.results.0.valid", "true", "data.results.5.successor", "KG",
		"data.results.*.reason", "null,unknown_set,unknown_code,not_yet_valid,expired,deprecated,not_selected")
	c.post("/validate", `{}`).invalid("items")
	c.get(resolved).has("data.codes.*.code", "KG")
	c.get("/resolve?valueSet=unit&code=G").ok()
	c.as("globex/reader").get(resolved).has("data.codes.*.code", "G,KG")
	c.do("DELETE", units+"/selection", "").ok().has("data.selection.limited", "false")
	c.get(resolved).has("data.codes.*.code", "G,KG")
}

func TestEventsResumeAndStayWithTheirTenant(t *testing.T) {
	c := withUnits(t)
	const prefix = "awcms-mini.reference-data."
	cursor := c.get("/events").has("data.events.*.type", prefix+"value-set.created").at("meta.nextCursor")
	c.get("/events?cursor="+cursor).has("data.events", "[]")
	c.with(CorrelationHeader, "c-7").createCode("unit", "KG", "Kilogram")
	c.as("acme/editor/ana").override("unit", "KG", "Kilo")
	c.get("/events?valueSet=unit&cursor="+cursor).has("data.events.*.type", prefix+"code.created,"+prefix+"tenant-code.created",
		"data.events.0.correlationId", "c-7", "data.events.1.payload.kind", "override")
	c.as("globex/reader").get("/events?cursor="+cursor).has("data.events.*.type", prefix+"code.created", "data.events.0.actorTenantUserId", "null")
	c.get("/audit?actor=ana").has("data.records.*.after.labels.0.label", "Kilo")
	c.get("/audit?valueSet=unit&code=KG").has("data.records.#", "2")
	c.as("globex/steward").get("/audit?actor=ana").has("data.records", "[]")
	c.get("/events?cursor=nonsense").invalid("cursor")
}

// After a restore from a backup, a revision's number is given out again for another change.
func TestAnETagDoesNotOutliveItsDatabase(t *testing.T) {
	t.Parallel()
	lost := newClient(t)
	restored := newClient(t)
	for label, c := range map[string]client{"Lost": lost, "Restored": restored} {
		c.createSet("unit")
		c.createCode("unit", "KG", label)
	}
	tag := lost.get(resolved).ok().Header().Get("ETag")
	restored.with("If-None-Match", tag).get(resolved).ok().has("data.codes.0.label", "Restored")
	if got := lost.node(lost.pool).with("If-None-Match", tag).get(resolved); got.Code != 304 {
		t.Errorf("another node of the same database answers %d", got.Code)
	}
}
