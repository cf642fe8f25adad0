package admin

import "github.com/acuan/acuan/refdata/access"

// A route is one page and, where it has a form, the saving of that form.
type route struct {
	permission access.Permission
	needs      needs
	// show answers a GET. It also answers a POST that was refused, or that has nothing to save.
	show func(*visit) error
	// save runs in the transaction of the form's key, and returns where to go next.
	save func(*visit) (next string, err error)
}

type needs uint8

const (
	anySet     needs = iota // the parameter valueSet is optional
	oneSet                  // it is required
	setAndFile              // and so is a posted file
)

// section is the path, under the prefix, of all the routes.
const section = "/reference-data"

// routes also decides which controls are shown: see [frame.Link].
func routes() map[string]route {
	return map[string]route{
		"/value-sets":           {access.ReadValueSets, anySet, showSets, nil},
		"/value-sets/new":       {access.CreateValueSets, anySet, showNewSet, createSet},
		"/value-sets/edit":      {access.UpdateValueSets, oneSet, showEditSet, updateSet},
		"/value-sets/deprecate": {access.DeleteValueSets, oneSet, showDeprecateSet, deprecateSet},
		"/value-sets/restore":   {access.RestoreValueSets, oneSet, showRestoreSet, restoreSet},

		"/codes":           {access.ReadCodes, oneSet, showCodes, nil},
		"/codes/export":    {access.ReadCodes, oneSet, exportBaseline, nil},
		"/codes/view":      {access.ReadCodes, oneSet, showCode, nil},
		"/codes/new":       {access.CreateCodes, oneSet, showNewCode, createCode},
		"/codes/edit":      {access.UpdateCodes, oneSet, showEditCode, updateCode},
		"/codes/deprecate": {access.DeleteCodes, oneSet, showDeprecateCode, deprecateCode},
		"/codes/restore":   {access.RestoreCodes, oneSet, showRestoreCode, restoreCode},

		"/imports":          {access.ReadImports, oneSet, showImports, nil},
		"/imports/view":     {access.ReadImports, oneSet, showImport, nil},
		"/imports/preview":  {access.CreateImports, setAndFile, showPreview, nil},
		"/imports/check":    {access.CreateImports, setAndFile, showPreview, checkImport},
		"/imports/commit":   {access.CommitImports, oneSet, showImport, commitImport},
		"/imports/rollback": {access.RollbackImports, oneSet, showRollback, rollbackImport},

		"/tenant-codes":           {access.ReadTenantCodes, anySet, showTenantCodes, nil},
		"/tenant-codes/export":    {access.ReadTenantCodes, oneSet, exportTenantView, nil},
		"/tenant-codes/override":  {access.CreateTenantCodes, oneSet, showNewOverride, createOverride},
		"/tenant-codes/extend":    {access.CreateTenantCodes, oneSet, showNewExtension, createExtension},
		"/tenant-codes/edit":      {access.UpdateTenantCodes, oneSet, showEditTenantCode, updateTenantCode},
		"/tenant-codes/withdraw":  {access.DeleteTenantCodes, oneSet, showWithdraw, withdrawTenantCode},
		"/tenant-codes/restore":   {access.RestoreTenantCodes, oneSet, showRestoreTenantCode, restoreTenantCode},
		"/tenant-codes/selection": {access.UpdateTenantCodes, oneSet, showSelection, saveSelection},

		"/audit": {access.ReadTenantCodes, anySet, showAudit, nil},
	}
}

func (r route) serve(v *visit) error {
	if err := v.allowMethods(r.needs != setAndFile, r.needs == setAndFile || r.save != nil); err != nil {
		return err
	}
	if err := v.authorize(r.permission); err != nil {
		return err
	}
	if v.query.Get("valueSet") == "" && r.needs != anySet {
		return goHome(v)
	}
	if err := v.loadSet(); err != nil {
		return err
	}
	if v.posted() {
		if err := v.readForm(r.needs == setAndFile); err != nil {
			return err
		}
	}
	if v.posted() && r.save != nil {
		next, err := v.saveOnce(r.save)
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
