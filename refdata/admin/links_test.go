package admin_test

import (
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestLinksAreDeclaredChosenAndFollowedBothWays(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: "unece", Name: "UNECE"}))(t)
	for _, code := range []string{"KGM", "GRM"} {
		must(s.service.CreateCode(s.ctx, someone, "unece", refdata.CodeInput{Code: code, Labels: english("The " + code)}))(t)
	}
	steward.open(inUnits("/value-sets/edit")).submit("newLink", "un").blames("links", "Choose the set").
		submit("links", "unece").follow().says("Link un unece")
	code := steward.open(periodPage("/codes/edit", s.code("kg"))).submit("metadata.un", "XXX").blames("metadata.un", "XXX").
		submit("metadata.un", "KGM").follow().says("To unece (un) KGM The KGM")
	equal(t, "one link", s.code("kg").Metadata, `{"un":"KGM"}`)
	code.click("KGM The KGM").says("From units (un) kg Kilogram")
	code.click("Edit").submit("metadata.un", "KGM\r\nGRM").follow()
	equal(t, "two links", s.code("kg").Metadata, `{"un":["KGM","GRM"]}`)

	steward.open(inUnits("/codes")).click("Codes without a mapping").says("mass Mass").lacks("Kilogram")
	steward.open(inUnits("/codes", "attribute", "un", "value", "GRM")).says("kg Kilogram").lacks("mass Mass")
	steward.open(inUnits("/tenant-codes", "attribute", "un", "value", "GRM")).says("kg Kilogram").lacks("mass Mass")
	steward.open(inUnits("/value-sets/edit")).submit("links.un", "").follow().lacks("Link un")
}

func TestAFileDeclaresALinkAndAReviewListsThoseInTheWay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name\na,One\nb,Two\nc,Three\n").submit().follow()
	must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: "goods", Name: "Goods", Links: map[string]string{"unit": "units"}}))(t)
	must(s.service.CreateCode(s.ctx, someone, "goods", refdata.CodeInput{Code: "rice", Labels: english("Rice"), Metadata: `{"unit":"c"}`}))(t)
	steward.check("code,name\na,One\nb,Two\n").says("1 link to codes that it deprecates", "goods rice → c")
	steward.check("code,sold\nkg,rice\n", "partial", "on", "link", "sold", "linkKey", "goods").says("declares a link", "Metadata (goods)").submit().follow()
	steward.open(inUnits("/codes/view", "code", "kg")).says("To goods rice Rice")
}
