package httpapi

import (
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

const tenantImportBody = web.TenantFileBytes

// orForTenant lets a route of imports work, with view=tenant, on the caller's own
// layer. It then asks for permission, and for any others.
func (r route) orForTenant(permission access.Permission, others ...access.Permission) route {
	r = r.when("view=tenant", permission, access.CostDatabase)
	r.query = append(r.query, "view")
	// The layer follows from the permission that was checked, so the two cannot disagree.
	forTenant := func(c *call) bool { return c.demand.permission == permission }

	if prepare := r.prepare; prepare != nil {
		parsing := make(chan struct{}, web.TenantParses)
		r.prepare = func(c *call) (handler, error) {
			if !forTenant(c) {
				return prepare(c)
			}
			select {
			case parsing <- struct{}{}:
				defer func() { <-parsing }()
			case <-c.ctx().Done():
				return nil, c.ctx().Err()
			}
			c.service = c.service.ImportingFor(c.who.TenantID) // the transaction's Service is made from this one
			return prepare(c)
		}
		return r
	}
	handle := r.handle
	r.handle = func(c *call) error {
		if !forTenant(c) {
			return handle(c)
		}
		for _, other := range others {
			if err := c.authorize(other); err != nil {
				return err
			}
		}
		c.service = c.service.ImportingFor(c.who.TenantID)
		return handle(c)
	}
	return r
}

// orChangingTenant is orForTenant for a commit or a rollback, which can create, change and withdraw codes.
func (r route) orChangingTenant() route {
	return r.orForTenant(access.DeleteTenantCodes, access.CreateTenantCodes, access.UpdateTenantCodes)
}
