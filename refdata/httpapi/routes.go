package httpapi

import (
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/feed"
)

// routes is the API. Each row has its entry in openapi.yaml and its sample in the tests.
func routes() []route {
	const (
		set        = "/value-sets/{key}"
		code       = set + "/codes/{code}"
		anImport   = set + "/imports/{importId}"
		tenantCode = "/tenant-codes/{id}"
	)
	return []route{
		read("/resolve", access.ReadTenantCodes, resolveCode, "by").needs("valueSet", "code").resolving().costs(access.CostMemory),
		read("/search", access.ReadTenantCodes, search, "q", "parent", "where").needs("valueSet").resolving().paged().costs(access.CostMemory),
		ask("/resolve", access.ReadTenantCodes, resolveAll).costs(access.CostMemory),
		read("/translate", access.ReadTenantCodes, translate, "reverse").needs("valueSet", "link", "code").resolving().costs(access.CostMemory),
		ask("/validate", access.ReadTenantCodes, validate).costs(access.CostMemory),

		read("/tenant-codes", access.ReadTenantCodes, listTenantCodes, "mode", "search", "parent", "sort", "where").needs("valueSet").resolving().paged().shaped(fitsMode).
			when("mode=resolved", access.ReadTenantCodes, access.CostMemory),
		write("POST", "/tenant-codes", access.CreateTenantCodes, codeBody, createTenantCode).shaped(namesValueSet),
		read(tenantCode, access.ReadTenantCodes, getTenantCode),
		write("PATCH", tenantCode, access.UpdateTenantCodes, codeBody, updateTenantCode).shaped(parsesAs[refdata.CodePatch]).on(theTenantCode),
		write("DELETE", tenantCode, access.DeleteTenantCodes, smallBody, deprecateTenantCode).on(theTenantCode),
		write("POST", tenantCode+"/restore", access.RestoreTenantCodes, smallBody, restoreTenantCode).on(theTenantCode),

		read(set+"/selection", access.ReadTenantCodes, getSelection),
		write("PUT", set+"/selection", access.UpdateTenantCodes, listBody, selectCodes).on(theSelection),
		write("DELETE", set+"/selection", access.UpdateTenantCodes, smallBody, clearSelection).on(theSelection),

		read("/value-sets", access.ReadValueSets, listValueSets, "status", "scope").paged(),
		write("POST", "/value-sets", access.CreateValueSets, smallBody, createValueSet),
		read(set, access.ReadValueSets, getValueSet),
		write("PATCH", set, access.UpdateValueSets, smallBody, updateValueSet).shaped(parsesAs[refdata.ValueSetPatch]).on(theValueSet),
		write("DELETE", set, access.DeleteValueSets, smallBody, deprecateValueSet).on(theValueSet),
		write("POST", set+"/restore", access.RestoreValueSets, smallBody, restoreValueSet).on(theValueSet),
		read(set+"/diff", access.ReadCodes, withTenantRows(compareVersions), "to", "kind").needs("from").paged(),
		read(set+"/export", access.ReadCodes, export, "format", "view"),

		read(set+"/codes", access.ReadCodes, listCodes, "includeDeprecated", "search").paged(),
		write("POST", set+"/codes", access.CreateCodes, codeBody, createCode),
		read(code, access.ReadCodes, getCode, "code", "asOf"),
		write("PATCH", code, access.UpdateCodes, codeBody, updateCode, "code", "asOf").shaped(parsesAs[refdata.CodePatch]).on(theCode),
		write("DELETE", code, access.DeleteCodes, smallBody, deprecateCode, "code", "asOf").on(theCode),
		write("POST", code+"/restore", access.RestoreCodes, smallBody, restoreCode, "code", "asOf").on(theCode),
		write("POST", code+"/changes", access.UpdateCodes, codeBody, scheduleChange, "code").shaped(parsesAs[refdata.DatedChange]),
		write("DELETE", code+"/changes", access.UpdateCodes, smallBody, cancelChange, "code").needs("from"),
		read(code+"/periods", access.ReadCodes, getPeriods, "code"),
		read(code+"/history", access.ReadCodes, withTenantRows(codeHistory), "code").paged(),

		read(set+"/imports", access.ReadImports, listImports).paged().orForTenant(access.ReadTenantCodes),
		upload(set+"/imports", access.CreateImports, prepareDryRun).orForTenant(access.CreateTenantCodes),
		read(anImport, access.ReadImports, getImport).orForTenant(access.ReadTenantCodes),
		read(anImport+"/changes", access.ReadImports, importChanges, "kind").paged().orForTenant(access.ReadTenantCodes),
		write("POST", anImport+"/commit", access.CommitImports, smallBody, commitImport).shaped(hasChecksum).costs(access.CostBulk).orChangingTenant(),
		write("POST", anImport+"/discard", access.CreateImports, smallBody, discardImport).orForTenant(access.CreateTenantCodes),
		write("POST", anImport+"/rollback", access.RollbackImports, smallBody, rollbackImport).costs(access.CostBulk).orChangingTenant(),

		read("/events", access.ReadTenantCodes, listEvents, "valueSet").paged(),
		read("/audit", access.ReadTenantCodes, listAudit, "valueSet", "code", "actor").paged(),

		layers(feed.LayerPath, getLayer).costs(access.CostMemory),
		layers(feed.ChangesPath, awaitLayers).costs(access.CostWait),
		layers(feed.RevisionPath, getLayerRevision).costs(access.CostMemory),

		read("/openapi.yaml", public, describeInYAML).costs(access.CostMemory),
		read("/openapi.json", public, describeInJSON).costs(access.CostMemory),
	}
}
