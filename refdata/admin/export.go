package admin

import (
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

func exportBaseline(v *visit) error   { return v.export("") }
func exportTenantView(v *visit) error { return v.export(v.who.TenantID) }

func (v *visit) export(tenant string) error {
	format, err := listfile.ParseFormat(v.query.Get("format"))
	if err != nil {
		return err
	}
	set, codes, err := v.service.ExportCodes(v.ctx, tenant, v.set.Key)
	if err != nil {
		return err
	}
	return web.Download(v.w, format, set, codes, v.logFailure)
}
