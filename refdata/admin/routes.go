package admin

import "github.com/acuan/acuan/refdata/access"

// section is the path, under the prefix, of all the routes.
const section = "/reference-data"

// routes also decides which controls are shown: see [frame.Link].
func routes() map[string]route {
	return map[string]route{
		"/value-sets":           page(access.ReadValueSets, showSets).withoutSet(),
		"/value-sets/suggest":   page(access.ReadValueSets, suggestSets).withoutSet(),
		"/value-sets/new":       formPage(access.CreateValueSets, showNewSet, createSet).withoutSet(),
		"/value-sets/edit":      formPage(access.UpdateValueSets, showEditSet, updateSet),
		"/value-sets/deprecate": formPage(access.DeleteValueSets, showDeprecateSet, deprecateSet),
		"/value-sets/restore":   formPage(access.RestoreValueSets, showRestoreSet, restoreSet),

		"/codes":           page(access.ReadCodes, showCodes).asList(),
		"/codes/export":    page(access.ReadCodes, exportBaseline),
		"/codes/view":      page(access.ReadCodes, showCode).returning(),
		"/codes/suggest":   page(access.ReadCodes, suggestCodes),
		"/codes/new":       formPage(access.CreateCodes, showNewCode, createCode),
		"/codes/edit":      formPage(access.UpdateCodes, showEditCode, updateCode),
		"/codes/change":    formPage(access.UpdateCodes, showChangeCode, changeCode),
		"/codes/cancel":    formPage(access.UpdateCodes, showCancelChange, cancelChange),
		"/codes/deprecate": formPage(access.DeleteCodes, showDeprecateCode, deprecateCode),
		"/codes/restore":   formPage(access.RestoreCodes, showRestoreCode, restoreCode),

		"/imports":          page(access.ReadImports, showImports),
		"/imports/view":     page(access.ReadImports, showImport),
		"/imports/preview":  upload(access.CreateImports, showPreview, nil),
		"/imports/check":    upload(access.CreateImports, showPreview, prepareCheck),
		"/imports/commit":   formPage(access.CommitImports, showImport, commitImport).costs(access.CostBulk),
		"/imports/rollback": formPage(access.RollbackImports, showRollback, rollbackImport).costs(access.CostBulk),
		"/imports/discard":  formPage(access.CreateImports, showImport, discardImport),

		"/tenant-imports":          page(access.ReadTenantCodes, showImports).ofTenant(),
		"/tenant-imports/view":     page(access.ReadTenantCodes, showImport).ofTenant(),
		"/tenant-imports/preview":  upload(access.CreateTenantCodes, showPreview, nil).ofTenant(),
		"/tenant-imports/check":    upload(access.CreateTenantCodes, showPreview, prepareCheck).ofTenant(),
		"/tenant-imports/commit":   formPage(access.DeleteTenantCodes, showImport, commitImport).ofTenant().alsoNeeds(tenantWrites),
		"/tenant-imports/rollback": formPage(access.DeleteTenantCodes, showRollback, rollbackImport).ofTenant().alsoNeeds(tenantWrites),
		"/tenant-imports/discard":  formPage(access.CreateTenantCodes, showImport, discardImport).ofTenant(),

		"/tenant-codes":           page(access.ReadTenantCodes, showTenantCodes).withoutSet().asList(),
		"/tenant-codes/export":    page(access.ReadTenantCodes, exportTenantView),
		"/tenant-codes/override":  formPage(access.CreateTenantCodes, showNewOverride, createOverride),
		"/tenant-codes/extend":    formPage(access.CreateTenantCodes, showNewExtension, createExtension),
		"/tenant-codes/edit":      formPage(access.UpdateTenantCodes, showEditTenantCode, updateTenantCode),
		"/tenant-codes/withdraw":  formPage(access.DeleteTenantCodes, showWithdraw, withdrawTenantCode),
		"/tenant-codes/restore":   formPage(access.RestoreTenantCodes, showRestoreTenantCode, restoreTenantCode),
		"/tenant-codes/selection": formPage(access.UpdateTenantCodes, showSelection, saveSelection),

		"/audit": page(access.ReadTenantCodes, showAudit).filteredBySet(),
	}
}
