package httpapi

import (
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata"
)

func TestLookupsAndLinksOverHTTP(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("district")
	c.load("district", entry("31.71", "Gambir"), entry("31.72", "Cakung"))
	c.post("/value-sets", `{"key":"village","name":"V","overridePolicy":"tenant_override","links":{"district":"district"}}`).ok().
		has("data.valueSet.links.district", "district")
	c.load("village",
		entry("A", "Cideng", `"metadata":{"district":"31.71","post":10150}`),
		entry("B", "Duri Pulo", `"metadata":{"district":["31.71","31.72"]}`),
		entry("C", "Nowhere"))
	c.override("village", "C", "Ours", `"metadata":{"district":"31.72"}`)
	other := c.as("globex/reader")

	c.get("/resolve?valueSet=village&by=post&code=10150").ok().has("data.code.code", "A")
	c.get("/resolve?valueSet=village&by=post&code=1").notFound()
	c.get("/resolve?valueSet=village&by=district&code=31.71").refused(409, "AMBIGUOUS", "A, B")

	const list = "/tenant-codes?valueSet=village&mode=resolved"
	other.get(list).ok().has("data.codes.#", "3")
	other.get(list+"&where.district=31.71").ok().has("data.codes.#", "2")
	other.get(list+"&where.district=31.72").ok().has("data.codes.#", "1")
	other.get(list+"&where.district=").ok().has("data.codes.#", "1", "data.codes.0.code", "C")
	c.get(list+"&where.district=31.72&where.post=").ok().has("data.codes.#", "2")
	c.get("/search?valueSet=village&q=i&where.district=31.72").ok().has("data.codes.#", "1", "data.codes.0.code", "B")
	c.get(list+"&where.a=1&where.a=2").invalid("where.a", "more than once")
	c.get(list + "&where=1").invalid("where.district=")
	c.get(list + "&where.=1").invalid("where")
	c.get("/tenant-codes?valueSet=village&where.a=1").invalid("mode=resolved")
	c.get("/resolve?valueSet=village&code=A&where.a=1").invalid("where.a")

	const translate = "/translate?valueSet=village&link=district&code="
	pinned := c.get(translate+"B").ok().has("data.codes.#", "2", "data.codes.1.label", "Cakung").at("data.revision")
	c.get(translate+"31.72&reverse=true").ok().has("data.codes.#", "2")
	other.get(translate+"C").ok().has("data.codes.#", "0")
	c.get(translate + "Z").notFound()
	c.get("/translate?valueSet=village&link=post&code=A").invalid("link", "it has district")
	c.patch("/value-sets/village/codes/B", `{"metadata":{"district":"99"}}`).invalid("metadata.district", "99")
	c.patch("/value-sets/village", `{"links":{"a\u0000b":"district"}}`).invalid("links")
	c.patch("/value-sets/village", `{"links":null}`).ok()
	c.get(translate + "B").invalid("has no links")
	c.get(translate+"B&revision="+pinned).ok().has("data.codes.#", "2")
}

func TestResolvingManyCodesOverHTTP(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	c.createCode("unit", "KG", "Kilogram", `"validFrom":"2020"`, `"metadata":{"note":"`+strings.Repeat("x", 4000)+`"}`)
	const kilogram = `{"valueSet":"unit","code":"KG"}`
	c.post("/resolve", `{"items":[`+kilogram+`,{"valueSet":"unit","code":"KG","asOf":"2019"},{"valueSet":"none","code":"KG","locale":null}]}`).ok().
		has("data.results.0.code.label", "Kilogram", "data.results.1.reason", "not_yet_valid", "data.results.2.reason", "unknown_set")
	c.post("/resolve", `{"items":[]}`).ok().has("data.results.#", "0")
	c.post("/resolve", `{}`).invalid("items")
	c.post("/resolve", `{"items":[`+kilogram+`,{"valueSet":"unit","code":"KG","revision":"x"}]}`).invalid("items[1].revision")
	c.post("/resolve", `{"items":[`+strings.Repeat(kilogram+",", 10_000)+kilogram+`]}`).invalid("items", "10000")
	c.post("/resolve", `{"items":[`+strings.Repeat(kilogram+",", 5000)+kilogram+`]}`).invalid("items", "16 MiB")
}

// BenchmarkResolvedJSON compares appendResolved with package wire, on the answer to a batch of 500.
func BenchmarkResolvedJSON(b *testing.B) {
	code := refdata.ResolvedCode{Code: "31.71.01.1001", Label: "Gambir", Locale: "id", Metadata: "{}", Revision: "12.3_1k9x2ab"}
	results := slices.Repeat([]refdata.Resolution{{Code: &code}}, 500)
	b.Run("by hand", func(b *testing.B) {
		for b.Loop() {
			data := make([]byte, 0, resolvedBytes*len(results))
			for _, result := range results {
				data = appendResolution(data, result)
			}
		}
	})
	b.Run("wire", func(b *testing.B) {
		for b.Loop() {
			must(wire.Marshal(results))(b)
		}
	})
}
