package admin

import "github.com/acuan/acuan/refdata/access"

// A route is one page and, where it has a form, the saving of that form.
type route struct {
	permission  access.Permission
	also        []access.Permission // further ones that it needs
	cost        access.Cost         // of a POST
	setOptional bool                // it works without the parameter valueSet
	setIsFilter bool                // that parameter is only a filter, which may be half typed
	takesFile   bool                // it takes only a POST, with a file
	isList      bool                // of codes: a place to return to
	ownImports  bool                // it works on the imports of the visitor's tenant
	returns     bool                // it keeps the way back to a list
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

// ofTenant takes its place among the tenant's own requests, so that no tenant fills those for imports.
func (r route) ofTenant() route {
	r.ownImports = true
	return r.costs(access.CostDatabase)
}

// tenantWrites is what a commit or a rollback may do besides withdrawing codes.
var tenantWrites = []access.Permission{access.CreateTenantCodes, access.UpdateTenantCodes}

func (r route) alsoNeeds(permissions []access.Permission) route {
	r.also = permissions
	return r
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

func (r route) serve(v *visit) error {
	if err := v.allowMethods(!r.takesFile, r.takesFile || r.prepare != nil); err != nil {
		return err
	}
	if err := v.authorize(r.permission); err != nil {
		return err
	}
	for _, permission := range r.also {
		if err := v.require(permission); err != nil {
			return err
		}
	}
	if v.query.Get("valueSet") == "" && !r.setOptional {
		return goHome(v)
	}
	if r.ownImports {
		v.ownImports = true
		v.service = v.service.ImportingFor(v.who.TenantID)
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
