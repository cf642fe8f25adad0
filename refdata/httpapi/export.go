package httpapi

import (
	"cmp"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

func export(c *call) error {
	tenant := ""
	if c.tenantView {
		if err := c.authorize(access.ReadTenantCodes); err != nil {
			return err
		}
		tenant = c.who.TenantID
	}
	set, codes, err := c.service.ExportCodes(c.ctx(), tenant, c.valueSet)
	if err != nil {
		return err
	}
	format := cmp.Or(c.format, listfile.CSV)
	describeBody(c.w.Header(), format.ContentType(), noStore)
	return web.Download(c.w, format, set, codes, c.logFailure)
}
