package httpapi

import (
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// route is one row of the API. Its handler runs only after the checks that the
// row asks for and, in a mutation, under the request's key in one transaction.
type route struct {
	method, path string
	permission   access.Permission
	mutation     bool
	limit        int64             // of the body, in bytes; 0 where none is read
	query        []string          // the parameters that it takes
	required     []string          // and those among them that it needs
	shape        func(*call) error // a check that comes before the token's validity
	handle       func(*call) error

	pattern  string
	segments []string
}

// public is the permission of a route that needs no token.
const public access.Permission = ""

func read(path string, permission access.Permission, handle func(*call) error, query ...string) route {
	return route{method: "GET", path: path, permission: permission, handle: handle, query: query}
}

func write(method, path string, permission access.Permission, limit int64, handle func(*call) error, query ...string) route {
	return route{method: method, path: path, permission: permission, mutation: true, limit: limit, handle: handle, query: query}
}

func (r route) needs(parameters ...string) route {
	r.required, r.query = parameters, append(r.query, parameters...)
	return r
}

func (r route) shaped(check func(*call) error) route {
	r.shape = check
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

// withTenantRows is for a baseline route whose answer has the tenant's rows too.
func withTenantRows(handle func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := c.authorize(access.ReadTenantCodes); err != nil {
			return err
		}
		return handle(c)
	}
}

func routes() []route {
	const (
		set        = "/value-sets/{key}"
		code       = set + "/codes/{code}"
		anImport   = set + "/imports/{importId}"
		tenantCode = "/tenant-codes/{id}"
	)
	return []route{
		read("/resolve", access.ReadTenantCodes, resolveCode).needs("valueSet", "code").resolving(),
		read("/search", access.ReadTenantCodes, search, "q", "parent").needs("valueSet").resolving().paged(),
		{method: "POST", path: "/validate", permission: access.ReadTenantCodes, limit: listBody, handle: validate},

		read("/tenant-codes", access.ReadTenantCodes, listTenantCodes, "mode", "search", "parent", "sort").needs("valueSet").resolving().paged().shaped(fitsMode),
		write("POST", "/tenant-codes", access.CreateTenantCodes, codeBody, createTenantCode).shaped(namesValueSet),
		read(tenantCode, access.ReadTenantCodes, getTenantCode),
		write("PATCH", tenantCode, access.UpdateTenantCodes, codeBody, updateTenantCode).shaped(parsesAs[refdata.CodePatch]),
		write("DELETE", tenantCode, access.DeleteTenantCodes, smallBody, deprecateTenantCode),
		write("POST", tenantCode+"/restore", access.RestoreTenantCodes, smallBody, restoreTenantCode),

		read(set+"/selection", access.ReadTenantCodes, getSelection),
		write("PUT", set+"/selection", access.UpdateTenantCodes, listBody, selectCodes),
		write("DELETE", set+"/selection", access.UpdateTenantCodes, smallBody, clearSelection),

		read("/value-sets", access.ReadValueSets, listValueSets, "status", "scope").paged(),
		write("POST", "/value-sets", access.CreateValueSets, smallBody, createValueSet),
		read(set, access.ReadValueSets, getValueSet),
		write("PATCH", set, access.UpdateValueSets, smallBody, updateValueSet).shaped(parsesAs[refdata.ValueSetPatch]),
		write("DELETE", set, access.DeleteValueSets, smallBody, deprecateValueSet),
		write("POST", set+"/restore", access.RestoreValueSets, smallBody, restoreValueSet),
		read(set+"/diff", access.ReadCodes, withTenantRows(compareVersions), "to", "kind").needs("from").paged(),
		read(set+"/export", access.ReadCodes, export, "format", "view"),

		read(set+"/codes", access.ReadCodes, listCodes, "includeDeprecated", "search").paged(),
		write("POST", set+"/codes", access.CreateCodes, codeBody, createCode),
		read(code, access.ReadCodes, getCode, "code", "asOf"),
		write("PATCH", code, access.UpdateCodes, codeBody, updateCode, "code", "asOf").shaped(parsesAs[refdata.CodePatch]),
		write("DELETE", code, access.DeleteCodes, smallBody, deprecateCode, "code", "asOf"),
		write("POST", code+"/restore", access.RestoreCodes, smallBody, restoreCode, "code", "asOf"),
		read(code+"/periods", access.ReadCodes, getPeriods, "code"),
		read(code+"/history", access.ReadCodes, withTenantRows(codeHistory), "code").paged(),

		read(set+"/imports", access.ReadImports, listImports).paged(),
		write("POST", set+"/imports", access.CreateImports, importBody, dryRunImport),
		read(anImport, access.ReadImports, getImport),
		read(anImport+"/changes", access.ReadImports, importChanges, "kind").paged(),
		write("POST", anImport+"/commit", access.CommitImports, smallBody, commitImport).shaped(hasChecksum),
		write("POST", anImport+"/rollback", access.RollbackImports, smallBody, rollbackImport),

		read("/events", access.ReadTenantCodes, listEvents, "valueSet").paged(),
		read("/audit", access.ReadTenantCodes, listAudit, "valueSet", "code", "actor").paged(),

		read("/openapi.yaml", public, describeInYAML),
		read("/openapi.json", public, describeInJSON),
	}
}
