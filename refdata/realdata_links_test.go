//go:build realdata

package refdata_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// loadFile imports a real list, into a new set unless the mapping is partial.
func (f fixture) loadFile(key, name string, mapping listfile.Mapping) {
	ctx := f.t.Context()
	if !mapping.Partial {
		must(f.CreateValueSet(ctx, steward, refdata.ValueSetInput{Key: key, Name: key, OverridePolicy: refdata.PolicyExtendAndOverride}))(f.t)
	}
	data := must(os.ReadFile(realdata.Path(f.t, name)))(f.t)
	file := listfile.File{Data: bytes.NewReader(data), Size: int64(len(data))}
	must(f.commitTo(key, must(listfile.DryRun(ctx, f.Service, steward, key, file, listfile.Options{Mapping: mapping}))(f.t)))(f.t)
}

func TestIndonesianListsLoadAsALinkedCascade(t *testing.T) {
	f := newFixture(t)
	linkedTo := func(above string) listfile.Mapping {
		return listfile.Mapping{Code: "code", Label: map[string]string{"en": "name"}, Link: map[string]string{above: above + "_code"}}
	}
	f.loadFile("province", "idn-provinces-v4.0.1.csv", listfile.Mapping{})
	f.loadFile("regency", "idn-regencies-v4.0.1.csv", linkedTo("province"))
	f.loadFile("district", "idn-districts-v4.0.1.csv", linkedTo("regency"))
	f.loadFile("village", "idn-villages-v4.0.1.csv", linkedTo("district"))

	villages := must(f.List(t.Context(), "acme", "village", refdata.ListQuery{Where: refdata.Where{"district": "31.71.01"}}))(t).Items
	equal(t, len(villages), 6)
	from := "village"
	code := villages[0].Code
	for _, above := range []struct{ set, code string }{{"district", "31.71.01"}, {"regency", "31.71"}, {"province", "31"}} {
		code = codesOf(must(f.Translate(t.Context(), "acme", from, refdata.TranslateQuery{Link: above.set, Code: code}))(t).Codes)
		equal(t, code, above.code)
		from = above.set
	}
}

func TestCountryIsFoundByItsAlpha3Code(t *testing.T) {
	f := newFixture(t)
	f.loadFile("country", "country-codes.csv", listfile.Mapping{
		Code: "ISO3166-1-Alpha-2", Label: map[string]string{"en": "official_name_en"}, Meta: map[string]string{"alpha3": "ISO3166-1-Alpha-3"},
	})
	equal(t, must(f.Lookup(t.Context(), "acme", "country", "alpha3", "IDN", refdata.Options{}))(t).Code, "ID")
}

func TestISICRevisionsMapToEachOther(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	list := listfile.Mapping{Code: "Code", Label: map[string]string{"en": "Description"}}
	f.loadFile("isic31", "isic31.txt", list)
	f.loadFile("isic4", "isic4.txt", list)
	f.loadFile("isic4", "isic4-to-isic31.txt", listfile.Mapping{Partial: true, Code: "ISIC4code", Link: map[string]string{"isic31": "ISIC31code"}})
	base := must(f.GetCode(ctx, refdata.CodeRef{ValueSet: "isic4", Code: "0113"}))(t)
	must(f.CreateTenantCode(ctx, acme, refdata.TenantCodeInput{ValueSet: "isic4", BaseCodeID: base.ID, Code: "0113", Metadata: `{"isic31":"0112"}`}))(t)

	translate := func(tenant, code string, reverse bool) []refdata.ResolvedCode {
		return must(f.Translate(ctx, tenant, "isic4", refdata.TranslateQuery{Link: "isic31", Code: code, Reverse: reverse}))(t).Codes
	}
	equal(t, codesOf(translate("globex", "0113", false)), "0111 0112")
	equal(t, codesOf(translate("acme", "0113", false)), "0112")
	equal(t, len(translate("globex", "0111", true)), 11)
	equal(t, len(translate("acme", "0111", true)), 10)
}
