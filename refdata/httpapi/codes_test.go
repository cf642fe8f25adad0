package httpapi

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
)

const units = "/value-sets/unit"

func withUnits(t *testing.T, adjust ...func(*Config)) client {
	t.Helper()
	t.Parallel()
	c := newClient(t, adjust...)
	c.createSet("unit")
	return c
}

// walk follows a list's cursors, and gathers what is at path on each page.
func (c client) walk(target, path string) (items []string) {
	c.t.Helper()
	for cursor := ""; cursor != "null"; {
		page := c.get(target + "&cursor=" + cursor).ok()
		items = append(items, page.at(path))
		cursor = page.at("meta.nextCursor")
	}
	return items
}

func TestCreateNamesWrongTypesAndUnknownKeys(t *testing.T) {
	c := withUnits(t)
	c.post(units+"/codes", entry("A", "A", `"sortOrder":"5"`, `"colour":"red"`)).invalid("sortOrder: ", "; colour: ").has("error.faults.*.field", "sortOrder,colour")
	c.post(units+"/codes", entry("A", "A", `"sortOrder":1.5`)).invalid("sortOrder")
	c.post(units+"/codes", entry("A", "A", `"sortOrder":2147483648`)).invalid("sortOrder")
	c.post(units+"/codes", "").invalid("code: ", "labels")
	c.post("/value-sets", `{"key":"k","name":"K","overridePolicy":7}`).invalid("overridePolicy")
	c.patch(units, `{"key":"other"}`).invalid("key")
	c.do("DELETE", units, `{"reason":"`+strings.Repeat("x", 2001)+`"}`).invalid("reason")
	c.do("DELETE", units, "").invalid("reason")
	c.get(units+"/codes").has("data.codes", "[]", "meta.nextCursor", "null")
}

func TestPatchKeepsResetsAndRefuses(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Kilogram", `"sortOrder":5,"metadata":{"n":9007199254740993},"validFrom":"2020-01-01","validTo":"2999"`)
	const kg = units + "/codes/KG"
	c.patch(kg, `{"sortOrder":6}`).ok().has("data.code.metadata.n", "9007199254740993",
		"data.code.validFrom", "2020-01-01T00:00:00.000Z", "data.code.validTo", "3000-01-01T00:00:00.000Z")
	reset := c.patch(kg, `{"sortOrder":null,"metadata":null,"validTo":null}`).ok().
		has("data.code.sortOrder", "0", "data.code.metadata", "{}", "data.code.validTo", "null", "data.code.labels.0.description", "null")
	c.patch(kg, `{"labels":null,"validFrom":null}`).invalid("labels", "validFrom")
	c.patch(kg, "").invalid("body")

	before := c.state().journal
	c.patch(kg, `{}`).ok().has("data", reset.at("data"))
	if c.state().journal != before {
		t.Error("an empty patch was recorded")
	}
}

func TestSchemaIsAppliedAndVersionRises(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.post("/value-sets", `{"key":"unit","name":"Units","overridePolicy":"tenant_extend",
		"validationSchema":{"properties":{"digits":{"type":"integer"}}}}`).ok().has("data.valueSet.version", "1")
	const bad = `"metadata":{"digits":"two"}`
	c.createCode("unit", "A", "A", `"metadata":{"digits":2,"hint":"select one from the list","name":"Basic salary"}`)
	c.post(units+"/codes", entry("B", "B", bad)).invalid("digits")
	c.patch(units+"/codes/A", "{"+bad+"}").invalid("digits")
	c.post("/tenant-codes", entry("B", "B", bad, `"valueSet":"unit"`)).invalid("digits")
	c.post(units+"/imports", entries(entry("B", "B", bad))).invalid("digits")
	c.get(units).has("data.valueSet.version", "2")
}

func TestListsArePagedAndNeverCutSilently(t *testing.T) {
	c := withUnits(t)
	var all, codes []string
	for i := range 501 {
		codes = append(codes, fmt.Sprintf("C%03d", i))
		all = append(all, entry(codes[i], "Label"))
	}
	c.load("unit", all...)
	for target, pages := range map[string]int{
		units + "/codes?": 2, "/tenant-codes?valueSet=unit&mode=resolved": 1, "/tenant-codes?valueSet=unit&mode=resolved&limit=200": 3,
	} {
		if got := c.walk(target, "data.codes.*.code"); len(got) != pages || strings.Join(got, ",") != strings.Join(codes, ",") {
			t.Errorf("%s: %d pages, want all codes on %d", target, len(got), pages)
		}
	}
	c.createSet("second")
	if got := c.walk("/value-sets?limit=1", "data.valueSets.*.key"); !slices.Equal(got, []string{"second", "unit"}) {
		t.Errorf("value sets: %v", got)
	}
	c.get(units + "/codes?cursor=" + c.get("/value-sets?limit=1").at("meta.nextCursor")).invalid("cursor")
	c.get(units+"/codes?limit=0&includeDeprecated=yes").invalid("limit", "includeDeprecated")
	c.get("/value-sets?status=gone&scope=all").invalid("status", "scope")
	c.get("/value-sets?status=deprecated").has("data.valueSets", "[]")
	c.get(units+"/codes?search=c50").has("data.codes.*.code", "C500")
}

func TestEveryCodeIsAddressable(t *testing.T) {
	c := withUnits(t)
	for _, code := range []string{"a/b", "/", "//", "a/", "%", "%2F", ".", "..", "../x", "a b", "a+b", "?#", "-", "restore", "x/restore", "é/漢", "a;b", "{code}"} {
		c.createCode("unit", code, "Label")
		path := units + "/codes/" + url.PathEscape(code)
		c.get(path).ok().has("data.code.code", code)
		c.delete(path).ok().has("data.code.code", code)
		c.post(units+"/codes/-/restore?code="+url.QueryEscape(code), "").ok().has("data.code.code", code)
		c.get(path+"/history").has("data.history.*.kind", "restored,deprecated,created")
		c.get("/resolve?valueSet=unit&code="+url.QueryEscape(code)).has("data.code.code", code)
	}
	c.get(units+"/codes/%2E%2E").has("data.code.code", "..")
	c.get(units+"/codes/é%2F漢").has("data.code.code", "é/漢")
	c.get(units + "/codes/a?code=b").invalid("code")
}

func TestStateRulesHaveTheirCodes(t *testing.T) {
	c := withUnits(t)
	c.post("/value-sets", `{"key":"unit","name":"Again"}`).refused(409, "DUPLICATE_KEY")
	c.post("/value-sets", `{"key":"closed","name":"Closed"}`).ok().has("data.valueSet.overridePolicy", "none")
	kg := c.createCode("unit", "KG", "Kilogram")
	foreign := c.createCode("closed", "X", "X")
	c.post(units+"/codes", entry("KG", "Again")).refused(409, "DUPLICATE_CODE")
	c.post(units+"/codes/KG/restore", "").refused(409, "NOT_DEPRECATED")
	for _, successor := range []string{uuid.NewString(), foreign, kg} {
		c.do("DELETE", units+"/codes/KG", `{"reason":"r","supersededByCodeId":"`+successor+`"}`).invalid("supersededByCodeId")
	}

	tenantCode := func(code, set, base string) response {
		return c.post("/tenant-codes", entry(code, "Own", `"valueSet":"`+set+`"`, `"baseCodeId":`+base))
	}
	tenantCode("Y", "closed", "null").refused(403, "POLICY_FORBIDS_KIND")
	tenantCode("X", "unit", `"`+foreign+`"`).notFound()
	tenantCode("G", "unit", `"`+kg+`"`).refused(409, "CODE_MISMATCH_WITH_BASE_CODE")
	tenantCode("KG", "unit", "null").refused(409, "CODE_COLLIDES_WITH_BASELINE")
	own := "/tenant-codes/" + tenantCode("BOX", "unit", "null").ok().at("data.tenantCode.id")
	tenantCode("BOX", "unit", "null").refused(409, "DUPLICATE_CODE")
	c.as("globex/steward").get(own).notFound()
	c.as("globex/steward").delete(own).notFound()
	c.delete(own).ok()
	c.delete(own).refused(409, "ALREADY_DEPRECATED")
	c.patch(own, `{}`).notFound()
	c.get("/tenant-codes?valueSet=unit").has("data.tenantCodes", "[]")
	c.get("/tenant-codes?valueSet=unit&mode=raw&includeDeprecated=true").has("data.tenantCodes.*.code", "BOX")

	c.delete(units).ok().has("data.valueSet.status", "deprecated")
	c.patch(units, `{"name":"New"}`).notFound()
	c.post(units+"/codes", entry("G", "Gram")).refused(409, "VALUE_SET_DEPRECATED")
	tenantCode("KG", "unit", `"`+kg+`"`).refused(409, "VALUE_SET_DEPRECATED")
}

func TestDeclaredCodesChangeOnlyThroughTheirDeclaration(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	declare := func(codes ...string) {
		d := refdata.Declaration{Module: "stock", ValueSetInput: refdata.ValueSetInput{Key: "unit", Name: "Units"}}
		for _, code := range codes {
			d.Codes = append(d.Codes, refdata.CodeInput{Code: code, Labels: []refdata.Label{{Locale: "en", Label: code}}})
		}
		must(c.handler.config.Service.Sync(t.Context(), refdata.Actor{Subject: "operator"}, d))(t)
	}
	declare("KG", "LB")
	c.patch(units+"/codes/KG", `{"sortOrder":1}`).refused(409, "DESCRIPTOR_MANAGED")
	c.delete(units+"/codes/KG").refused(409, "DESCRIPTOR_MANAGED")
	declare("KG")
	c.get(units+"/codes").has("data.codes.*.code", "KG", "data.codes.0.provenance", "module")
	c.get("/audit").has("data.records.*.action", "sync,sync")
}

func TestSimultaneousPatchesOfDifferentFieldsBothLast(t *testing.T) {
	c := withUnits(t)
	c.createCode("unit", "KG", "Kilogram")
	for path, name := range map[string]string{units + "/codes/KG": "data.code", c.override("unit", "KG", "Kilo"): "data.tenantCode"} {
		for i := range 5 {
			var both sync.WaitGroup
			both.Go(func() { c.patch(path, fmt.Sprintf(`{"sortOrder":%d}`, i)) })
			both.Go(func() { c.patch(path, fmt.Sprintf(`{"metadata":{"round":%d}}`, i)) })
			both.Wait()
			c.get(path).has(name+".sortOrder", fmt.Sprint(i), name+".metadata.round", fmt.Sprint(i))
		}
	}
}

func TestAsOfPicksThePeriod(t *testing.T) {
	c := withUnits(t)
	const cs = units + "/codes/CS"
	c.createCode("unit", "CS", "Czechoslovakia", `"validTo":"1993-06-15"`)
	c.createCode("unit", "CS", "Serbia and Montenegro", `"validFrom":"2003-07-23","validTo":"2006-09-26"`)
	c.post(units+"/codes", entry("CS", "Overlap", `"validFrom":"2005"`)).refused(409, "DUPLICATE_CODE")
	c.get(cs+"/periods").has("data.periods.*.labels.0.label", "Czechoslovakia,Serbia and Montenegro")
	c.get(cs).has("data.code.labels.0.label", "Serbia and Montenegro")
	c.patch(cs+"?asOf=1990", `{"sortOrder":9}`).ok()
	c.get(cs+"/periods").has("data.periods.*.sortOrder", "9,0")
	c.get(cs + "?asOf=1998").notFound()

	const resolve = "/resolve?valueSet=unit&code=CS&asOf="
	c.get(resolve+"1990").has("data.code.label", "Czechoslovakia")
	c.get(resolve + "1998").notFound()
	c.get(resolve+"2003-07-23T07:00:00+07:00").has("data.code.label", "Serbia and Montenegro")
	c.get(resolve + "2003-07-23T06:59:59%2B07:00").notFound()
	c.get(resolve + "2003-02-30").invalid("asOf")
}
