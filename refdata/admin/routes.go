package admin

import "github.com/acuan/acuan/refdata/access"

// A route is one page and, where it has a form, the saving of that form.
type route struct {
	permission  access.Permission
	cost        access.Cost // of a POST
	setOptional bool        // it works without the parameter valueSet
	setIsFilter bool        // that parameter is only a filter, which may be half typed
	takesFile   bool        // it takes only a POST, with a file
	isList      bool        // of codes: a place to return to
	returns     bool        // it keeps the way back to a list
	// show answers a GET. It also answers a POST that was refused, or that has nothing to save.
	show func(*visit) error
	// prepare does a form's slow work before its transaction begins. It is nil where nothing is saved.
	prepare func(*visit) (saver, error)
}

// A saver runs in the transaction of a form's key, and returns where to go next.
type saver func(*visit) (next string, err error)

func page(permission access.Permission, show func(*visit) error) route {
	return route{permission: permission, show: show}
}

func formPage(permission access.Permission, show func(*visit) error, save saver) route {
	return route{permission: permission, returns: true, show: show, prepare: func(*visit) (saver, error) { return save, nil }}
}

func upload(permission access.Permission, show func(*visit) error, prepare func(*visit) (saver, error)) route {
	return route{permission: permission, cost: access.CostUpload, takesFile: true, show: show, prepare: prepare}
}

func (r route) withoutSet() route {
	r.setOptional = true
	return r
}

func (r route) filteredBySet() route {
	r.setIsFilter = true
	return r.withoutSet()
}

func (r route) asList() route {
	r.isList = true
	return r
}

func (r route) returning() route {
	r.returns = true
	return r
}

func (r route) costs(cost access.Cost) route {
	r.cost = cost
	return r
}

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

func (r route) serve(v *visit) error {
	if err := v.allowMethods(!r.takesFile, r.takesFile || r.prepare != nil); err != nil {
		return err
	}
	if err := v.authorize(r.permission); err != nil {
		return err
	}
	if v.query.Get("valueSet") == "" && !r.setOptional {
		return goHome(v)
	}
	if !r.setIsFilter {
		if err := v.loadSet(); err != nil {
			return err
		}
	}
	if v.posted() {
		if err := v.readForm(r.takesFile); err != nil {
			return err
		}
	}
	if v.posted() && r.prepare != nil {
		next, err := r.save(v)
		if err == nil {
			return v.redirect(next)
		}
		// The form comes back with its input, on top of what is stored by now.
		v.refusal = v.explain(err)
		if err := v.loadSet(); err != nil {
			return err
		}
	}
	return r.show(v)
}

func (r route) save(v *visit) (next string, err error) {
	save, err := r.prepare(v)
	if err != nil {
		return "", err
	}
	return v.saveOnce(r.permission, save)
}
