package httpapi

import (
	"cmp"
	"mime"
	"net/http"

	"github.com/acuan/acuan/refdata/access"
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
	file := &download{w: c.w, format: cmp.Or(c.format, listfile.CSV), key: set.Key}
	if err = listfile.Write(file, file.format, set, codes); err == nil || !file.begun {
		return err
	}
	if !file.clientGone {
		c.logFailure(err)
	}
	panic(http.ErrAbortHandler) // so that no client takes part of a list for the whole
}

// download sends its headers with its first byte, so that a refusal before that is still an envelope.
type download struct {
	w                 http.ResponseWriter
	format            listfile.Format
	key               string
	begun, clientGone bool
}

func (d *download) Write(p []byte) (int, error) {
	if !d.begun {
		d.begun = true
		describeBody(d.w.Header(), d.format.ContentType(), noStore)
		d.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.format.FileName(d.key)}))
	}
	n, err := d.w.Write(p)
	d.clientGone = err != nil
	return n, err
}
