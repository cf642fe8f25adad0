package httpapi

import (
	"strings"
	"testing"
)

func TestAnEditorImportsIntoItsOwnTenantAlone(t *testing.T) {
	t.Parallel()
	c := newClient(t)
	c.createSet("unit")
	c.createCode("unit", "KG", "Kilogram")
	const imports, own = "/value-sets/unit/imports", "?view=tenant"
	const file = "code,label\nKG,Kilo\nBOX,Box\n"
	editor := c.as("acme/editor")

	c.as("acme/reader").upload(imports+own, "file", file).refused(403, "ACCESS_DENIED")
	editor.upload(imports+"?view=baseline", "file", file).refused(403, "ACCESS_DENIED")
	editor.upload(imports+own+"&view=baseline", "file", file).invalid("view")
	editor.upload(imports+own, "file", file+strings.Repeat("#", tenantImportBody)).refused(413, "PAYLOAD_TOO_LARGE")
	path, commit := prepared("unit", editor.upload(imports+own, "file", file).ok().has("data.diff.counts.created", "2"))

	for _, other := range []struct {
		client
		view string
	}{{c.as("globex/steward"), own}, {c.as("globex/steward"), ""}, {c.as("acme/steward"), ""}} {
		other.get(imports+other.view).ok().has("data.imports.#", "0")
		other.get(path + other.view).notFound()
		other.get(path + "/changes" + other.view).notFound()
		other.post(path+"/commit"+other.view, commit).notFound()
		other.post(path+"/discard"+other.view, "").notFound()
	}
	editor.get(imports+own).ok().has("data.imports.#", "1")
	editor.get(path+"/changes"+own).ok().has("data.changes.0.code", "BOX", "data.changes.0.tenant", "true")

	editor.post(path+"/commit"+own, commit).ok().has("data.import.status", "committed")
	editor.get("/resolve?valueSet=unit&code=KG").ok().has("data.code.label", "Kilo")
	c.as("globex/reader").get("/resolve?valueSet=unit&code=BOX").notFound()
	editor.get("/audit").ok().has("data.records.0.action", "commit", "data.records.0.tenant", "true")

	// The tenant's view comes back without pinning what it only repeats.
	c.createCode("unit", "G", "Gram", `"sortOrder":5,"metadata":{"si":true},"validFrom":"2020-01-01"`)
	for _, format := range []string{"csv", "json"} {
		view := editor.get("/value-sets/unit/export?view=tenant&format=" + format).Body.String()
		editor.upload(imports+own, "file", view).ok().has("data.diff.unchanged", "3")
	}

	editor.post(path+"/rollback"+own, "").ok()
	editor.get("/resolve?valueSet=unit&code=KG").ok().has("data.code.label", "Kilogram")
}
