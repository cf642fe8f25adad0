package admin

import (
	"mime"
	"net/http"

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
	file := &download{w: v.w, contentType: format.ContentType(), name: format.FileName(set.Key)}
	if err = listfile.Write(file, format, set, codes); err != nil && file.begun {
		panic(http.ErrAbortHandler) // or half a file would pass for a whole one
	}
	return err
}

// A download sets its headers with its first byte, so that an early error can still be a page.
type download struct {
	w                 http.ResponseWriter
	contentType, name string
	begun             bool
}

func (d *download) Write(p []byte) (int, error) {
	if !d.begun {
		d.begun = true
		d.w.Header().Set("Content-Type", d.contentType)
		d.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.name}))
	}
	return d.w.Write(p)
}
