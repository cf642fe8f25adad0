package admin_test

import (
	"testing"

	"github.com/acuan/acuan/refdata"
)

const currencySchema = `{"type":"object","required":["minor"],"properties":{
	"minor":{"type":"integer","minimum":0,"title":"Minor units"},"symbol":{"type":"string"},"cash":{"type":"boolean"},
	"kind":{"enum":["fiat","fund",7]},"issuers":{"type":"array"}}}`

func TestAFlatSchemaGivesEachKeyAField(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: "money", Name: "Money", ValidationSchema: currencySchema}))(t)
	stored := func() refdata.JSON {
		return must(s.service.GetCode(s.ctx, refdata.CodeRef{ValueSet: "money", Code: "IDR"}))(t).Metadata
	}
	code := s.as("acme steward").open(base+"/codes/new?valueSet=money").says("Minor units (required)", "Other metadata").
		submit("code", "IDR", "labels.en", "Rupiah", "metadata.minor", "two").blames("metadata.minor", "a number").
		submit("metadata.minor", "2", "metadata.symbol", "007", "metadata.cash", "true", "metadata.kind", `"fiat"`,
			"metadata", `{"issuers":["ID"],"id":9007199254740993}`).follow()
	equal(t, "the new metadata", stored(), `{"cash":true,"id":9007199254740993,"issuers":["ID"],"kind":"fiat","minor":2,"symbol":"007"}`)

	code.click("Edit").submit().follow().says("nothing was saved")
	code.click("Edit").submit("metadata.symbol", "", "metadata.kind", "7").follow().says("Metadata (kind) fiat → 7")
	equal(t, "the edited metadata", stored(), `{"cash":true,"id":9007199254740993,"issuers":["ID"],"kind":7,"minor":2}`)
}
