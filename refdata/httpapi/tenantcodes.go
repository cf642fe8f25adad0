package httpapi

import (
	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata"
)

// fitsMode refuses a parameter that the list asked for would ignore.
func fitsMode(c *call) error {
	const needsMode = "needs mode=resolved"
	switch {
	case c.resolved && c.text != "":
		return invalid("search", "cannot be given with mode=resolved; use /search")
	case c.resolved:
		return nil
	case c.options.Locale != "":
		return invalid("locale", needsMode)
	case !c.options.AsOf.IsZero():
		return invalid("asOf", needsMode)
	case c.options.Revision != "":
		return invalid("revision", needsMode)
	case !c.options.KnownAt.IsZero():
		return invalid("knownAt", needsMode)
	case c.parent != "" || c.roots:
		return invalid("parent", needsMode)
	case c.where != nil:
		return invalid("where", needsMode)
	case c.sort != "":
		return invalid("sort", needsMode)
	}
	return nil
}

func listTenantCodes(c *call) error {
	if c.resolved {
		return listResolved(c)
	}
	page, err := c.service.ListTenantCodes(c.ctx(), c.who.TenantID, c.valueSet, c.codeQuery())
	return replyPage(c, "tenantCodes", page, err)
}

func createTenantCode(c *call) error {
	return replyTo(c, "tenantCode", func(in refdata.TenantCodeInput) (refdata.TenantCode, error) {
		return c.service.CreateTenantCode(c.ctx(), c.actor(), in)
	})
}

// onTenantCode is replyTo for a route that names a tenant code.
func onTenantCode[In any](c *call, act func(uuid.UUID, In) (refdata.TenantCode, error)) error {
	id, err := c.pathID("tenant code")
	if err != nil {
		return err
	}
	return replyTo(c, "tenantCode", func(in In) (refdata.TenantCode, error) { return act(id, in) })
}

func getTenantCode(c *call) error {
	return onTenantCode(c, func(id uuid.UUID, _ noInput) (refdata.TenantCode, error) {
		return c.service.GetTenantCode(c.ctx(), c.who.TenantID, id)
	})
}

func updateTenantCode(c *call) error {
	return onTenantCode(c, func(id uuid.UUID, p refdata.CodePatch) (refdata.TenantCode, error) {
		return c.service.UpdateTenantCode(c.ctx(), c.actor(), id, p)
	})
}

func deprecateTenantCode(c *call) error {
	return onTenantCode(c, func(id uuid.UUID, in withdrawal) (refdata.TenantCode, error) {
		return c.service.DeprecateTenantCode(c.ctx(), c.actor(), id, in.Reason)
	})
}

func restoreTenantCode(c *call) error {
	return onTenantCode(c, func(id uuid.UUID, _ noInput) (refdata.TenantCode, error) {
		return c.service.RestoreTenantCode(c.ctx(), c.actor(), id)
	})
}

func getSelection(c *call) error {
	selection, err := c.service.GetSelection(c.ctx(), c.who.TenantID, c.valueSet)
	return reply(c, "selection", selection, err)
}

type selectionInput struct {
	Codes []string `json:"codes"`
}

func selectCodes(c *call) error {
	return replyTo(c, "selection", func(in selectionInput) (refdata.Selection, error) {
		if in.Codes == nil {
			return refdata.Selection{}, invalid("codes", "is required")
		}
		return c.service.SelectCodes(c.ctx(), c.actor(), c.valueSet, in.Codes)
	})
}

func clearSelection(c *call) error {
	return replyTo(c, "selection", func(noInput) (refdata.Selection, error) {
		return c.service.ClearSelection(c.ctx(), c.actor(), c.valueSet)
	})
}
