//go:build realdata

package browser

import (
	"testing"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata/access"
)

func TestPublishersFormatsLoadThroughThePanel(t *testing.T) {
	s := newSite(t)
	b := s.newTab()
	token, _ := s.token("acme", "sari", access.Steward)
	b.signIn(token)
	for _, list := range []struct {
		key, file, created, code, label string
		columns                         map[string]string
	}{
		{"country", "eforms-country.gc", "246 created", "DEU", "Γερμανία", nil},
		{"act", "fhir-CodeSystem-v3-ActCode.json", "1,116 created", "ACUTE", "inpatient acute", nil},
		{"naics", "naics-2022.xlsx", "2,125 created", "31-33", "Manufacturing", map[string]string{"code": "2022 NAICS US   Code", "label": "2022 NAICS US Title"}},
	} {
		s.createSet(list.key)
		b.openPage("/imports?valueSet=" + list.key)
		b.pick(realdata.Path(t, list.file))
		b.sees("Check the file")
		for name, column := range list.columns {
			b.choose(name, column)
		}
		b.look(list.key + "-columns")
		b.press("Check the file")
		b.sees(list.created)
		b.look(list.key + "-review")
		b.follow("Commit")
		b.follow("Codes")
		b.look(list.key + "-codes")
		b.openPage("/codes/view?valueSet=" + list.key + "&code=" + list.code)
		b.sees(list.label)
		b.look(list.key + "-code")
	}

	b.openPage("/tenant-codes?valueSet=act&q=ActInvoiceDetail")
	b.look("act-tenant")
	b.follow("Override")
	b.look("act-override")
	b.openPage("/audit?valueSet=country&code=DEU")
	b.sees("Import committed")
	b.look("country-audit")
}
