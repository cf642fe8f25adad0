package admin_test

import (
	"net/http"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestARenameFromADateKeepsTheRestAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(refdata.CodeInput{Code: "t", Labels: english("Long ton"), ValidTo: refdata.Day(1999, 12, 31)})
	s.add(refdata.CodeInput{
		Code: "t", Parent: "mass", SortOrder: 7, Metadata: `{"kg":1000}`, ValidFrom: refdata.Day(2000, 1, 1),
		Labels: []refdata.Label{{Locale: "en", Label: "Ton", Description: "Metric"}, {Locale: "id", Label: "Ton metrik"}},
	})
	steward := s.as("acme steward")
	code := steward.open(inUnits("/codes/view", "code", "t")).click("Change from a date").
		submit("from", "2990-07-01").blames("from", "Nothing would change").
		submit("from", "1990", "labels.en", "Tonne").blames("from", "after 2000-01-01").
		submit("from", "2990-07-01").follow().says("Planned change, from 2990-07-01", "Label (en) Ton → Tonne")

	next := must(s.service.GetCode(s.ctx, refdata.CodeRef{ValueSet: "units", Code: "t", AsOf: refdata.Day(2990, 7, 1)}))(t)
	equal(t, "the new label", next.Labels[0], refdata.Label{Locale: "en", Label: "Tonne", Description: "Metric"})
	equal(t, "what carries over", [4]any{len(next.Labels), next.Parent, next.SortOrder, next.Metadata}, [4]any{2, "mass", int32(7), refdata.JSON(`{"kg":1000}`)})
	equal(t, "today's label", s.seenBy("", "t"), "Ton")
	steward.open(inUnits("/codes", "q", "ton")).says("Ton planned From 2990-07-01: Tonne")
	steward.open(inUnits("/tenant-codes", "q", "ton")).says("From 2990-07-01: Tonne")

	code.click("Cancel the change").submit().follow().says("cancelled", "from 2000-01-01").lacks("Planned change,")
	steward.open(inUnits("/codes", "q", "ton")).lacks("planned")
}

func TestAFurtherPeriodStartsFromTheLastOne(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(refdata.CodeInput{Code: "t", Labels: english("Long ton"), ValidTo: refdata.Day(1989, 12, 31)})
	s.add(refdata.CodeInput{Code: "t", Parent: "mass", SortOrder: 7, Labels: english("Ton"), ValidFrom: refdata.Day(1990, 1, 1), ValidTo: refdata.Day(1999, 12, 31)})
	s.as("acme steward").open(inUnits("/codes/view", "code", "t")).lacks("Change from a date").click("Add a period").submit("validFrom", "2010").follow()
	now := s.code("t")
	equal(t, "the new period", [3]any{now.Labels[0].Label, now.Parent, now.SortOrder}, [3]any{"Ton", "mass", int32(7)})
}

func TestAPolicyAndASchemaAreEditedWhereTheCodesAllow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	must(s.service.CreateTenantCode(s.ctx, someone, refdata.TenantCodeInput{ValueSet: "units", Code: "sack", Labels: english("Sack")}))(t)
	form := steward.open(inUnits("/value-sets/edit"))
	form.submit("overridePolicy", "none").is(http.StatusBadRequest).blames("overridePolicy", "to “Use as it is”")
	form.submit("validationSchema", `{"required":["symbol"]}`).blames("validationSchema", `"kg"`).lacks("validationSchema")
	form.submit("overridePolicy", "tenant_extend", "validationSchema", `{"properties":{"symbol":{"type":"string"}}}`).follow().says("Saved.", "Tenants may Add codes")
	steward.open(inUnits("/audit")).says("Tenants may Add and override → Add codes", "Metadata schema")
	steward.open(inUnits("/value-sets/edit")).submit("validationSchema", "").follow().lacks("Metadata schema")
}

func TestACodeBecomesAHeading(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.open(periodPage("/codes/edit", s.code("mass"))).submit("heading", "yes").follow().says("Heading yes")
	steward.open(inUnits("/codes")).says("Mass heading")
	must(s.service.UpdateCode(s.ctx, someone, ref("mass"), refdata.CodePatch{Heading: patch.Value(false)}))(t)
	steward.open(inUnits("/codes")).lacks("heading")
}
