package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/refdata"
)

func TestNoFormClaimsWhatItDidNotSave(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	version := s.version()
	for _, blank := range [][]string{nil, {"labels.en", "  "}, {"newLocale", "fr"}} {
		steward.open(periodPage("/tenant-codes/override", s.code("kg"))).submit(blank...).blames("labels.en", "at least one field")
	}
	steward.open(periodPage("/codes/edit", s.code("mass"))).submit("parent", "mass").blames("parent", "its own parent")
	steward.open(inUnits("/codes/new")).submit("code", "g", "labels.en", "Gram", "parent", "g").blames("parent", "its own parent")
	steward.open(periodPage("/codes/edit", s.code("kg"))).submit("labels.en", " Kilogram ", "sortOrder", "00").follow().says("nothing was saved")
	steward.open(inUnits("/value-sets/edit")).submit("name", "Units ").follow().says("nothing was saved")
	equal(t, "the version", s.version(), version)
}

func TestASuccessorMustBeOfUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(refdata.CodeInput{Code: "kilo", Labels: english("Kilo")})
	s.add(refdata.CodeInput{Code: "lb", Labels: english("Pound")})
	must(s.service.DeprecateCode(s.ctx, someone, ref("kilo"), refdata.Deprecation{Reason: "twice", SupersededByCodeID: s.code("kg").ID}))(t)
	s.as("acme steward").open(periodPage("/codes/deprecate", s.code("lb"))).
		submit("reason", "metric", "successor", "kilo").blames("successor", "its own successor is “kg”")
}

func TestAFormThatCouldOnlyFailSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	for target, why := range map[string]string{
		periodPage("/codes/deprecate", s.code("kg")):         "deprecated already",
		periodPage("/tenant-codes/override", s.code("mass")): "its own version of this code already",
	} {
		second := steward.open(target)
		steward.open(target).submit("reason", "first", "labels.en", "First").follow()
		second.submit("reason", "second", "labels.en", "Second").is(http.StatusConflict).says("Nothing was saved", why).lacks("send the form again")
		steward.open(target).says(why)
	}
	must(s.service.DeprecateValueSet(s.ctx, someone, "units", "gone"))(t)
	steward.open(inUnits("/codes/new")).says("This set is deprecated").lacks("Create code")
}

func TestAChangeIsNeverCutOff(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	middle := strings.Repeat("long ", 200)
	for _, description := range []string{"one " + middle + "before", "two " + middle + "after"} {
		steward.open(periodPage("/codes/edit", s.code("kg"))).submit("descriptions.en", description).follow()
	}
	for _, metadata := range []string{`{"a":"3","b":"` + middle + `"}`, `{"a":3,"b":"` + middle + `"}`} {
		steward.open(periodPage("/codes/edit", s.code("kg"))).submit("metadata", metadata).follow()
	}
	steward.open(inUnits("/audit")).says("long before → two", "long after", `Metadata (a) "3" → 3`)
}

func TestAnAuditOfASelectionSaysWhatWasInUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(s.service.SelectCodes(s.ctx, someone, "units", []string{"kg"}))(t)
	must(s.service.ClearSelection(s.ctx, someone, "units"))(t)
	s.as("acme reader").open(inUnits("/audit")).says("all codes → only kg", "only kg → all codes")
}

func TestADatabaseThatRefusesConnectionsGetsAPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	form := steward.open(inUnits("/codes/new"))
	settings := pgtest.Super(t, s.database).Config().ConnConfig
	name := settings.Database
	settings.Database = "postgres"
	super := must(pgx.ConnectConfig(s.ctx, settings))(t)
	defer super.Close(context.Background())
	must(super.Exec(s.ctx, `ALTER DATABASE `+pgx.Identifier{name}.Sanitize()+` ALLOW_CONNECTIONS false`))(t)
	s.pool.Reset()
	for _, p := range []page{steward.get(base + "/value-sets"), steward.get(inUnits("/codes")), form.submit("code", "g", "labels.en", "Gram")} {
		p.is(http.StatusServiceUnavailable).says("The database is not answering")
		equal(t, "Retry-After", p.Header().Get("Retry-After"), "30")
	}
}

func TestCountsAreOfCodesAndStatesAreTheResolvers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	reader := s.as("acme reader")
	s.add(refdata.CodeInput{Code: "t", Labels: english("Ton"), ValidTo: refdata.Day(1999, 12, 31)})
	s.add(refdata.CodeInput{Code: "t", Labels: english("Tonne"), ValidFrom: refdata.Day(2000, 1, 1)})
	reader.open(inUnits("/codes")).says("Codes 3", "English 100%")
	reader.open(base + "/value-sets").says("Add and override 3")

	must(s.service.CreateTenantCode(s.ctx, someone, refdata.TenantCodeInput{ValueSet: "units", BaseCodeID: s.code("t").ID, Code: "t", Labels: english("Ours")}))(t)
	must(s.service.DeprecateCode(s.ctx, someone, ref("t"), refdata.Deprecation{Reason: "unused"}))(t)
	reader.open(inUnits("/codes/view", "code", "t")).says("t Tonne deprecated").lacks("in force")

	must(s.service.DeprecateValueSet(s.ctx, someone, "units", "gone"))(t)
	reader.open(inUnits("/codes/view", "code", "kg")).says("set deprecated").lacks("in force")
	reader.open(inUnits("/codes")).lacks("in force")
}

func TestSetsAreSearchedAndCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for i := range 60 {
		must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: fmt.Sprint("list_", i), Name: fmt.Sprint("Daftar ", i)}))(t)
	}
	reader := s.as("acme reader")
	reader.open(base + "/value-sets").says("61 value sets")
	reader.open(base+"/value-sets?q=DAFTAR+5").says("11 value sets found", "Daftar 59").lacks("Daftar 4")
	reader.open(base + "/tenant-codes?q=list_").says("60 value sets found").click("Next").says("Daftar 0").lacks("Units")
	reader.open(base + "/value-sets?q=%25").says("No value set matches")
}

func TestErrorsAreInThePagesOwnWords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	s.add(refdata.CodeInput{Code: "t", Labels: english("Ton"), ValidFrom: refdata.Day(1990, 1, 1), ValidTo: refdata.Day(1999, 12, 31)})
	later := s.add(refdata.CodeInput{Code: "t", Labels: english("Tonne"), ValidFrom: refdata.Day(2000, 1, 1)})
	must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: "money", Name: "Money", ValidationSchema: currencySchema}))(t)
	id := uuid.NewString()
	backwards := "code,name,from,to\na,A,2026-01-01,2025-01-01\n"
	for _, p := range []page{
		steward.open(inUnits("/codes/new")).submit("code", "t", "labels.en", "T", "validTo", "1995").blames("code", "from 1990-01-01 to 1999-12-31"),
		steward.open(periodPage("/codes/edit", later)).submit("validFrom", "1995").blames("validFrom", "from 1995-01-01;"),
		steward.open(base+"/codes/new?valueSet=money").submit("code", "IDR", "labels.en", "Rupiah", "metadata.minor", "-1", "metadata", `{"issuers":1}`).
			blames("metadata.minor", "Must be at least 0.").blames("metadata", "“issuers” must be a list."),
		steward.open(base+"/value-sets/new").submit("name", "N", "key", "n", "validationSchema", `{"required":1}`).blames("validationSchema", "'required' must be a list"),
		steward.upload("/imports/check", backwards, steward.upload("/imports/preview", backwards, nil).fields("validFrom", "from", "validTo", "to")).says("later than “Valid from”"),
		steward.get(inUnits("/imports/view", "id", id)).is(http.StatusNotFound),
		steward.get(inUnits("/tenant-codes/edit", "id", id)).is(http.StatusNotFound),
		steward.get(inUnits("/codes", "cursor", "x")).says("This page of the list"),
	} {
		p.lacks("validFrom", "validationSchema", ":00.000Z", id, "urn:", "at '/", "--", "mapping.")
	}
}

func TestTheAuditSaysWhatTheTenantAndTheCodeWentFromAndTo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	gram := s.add(refdata.CodeInput{Code: "g", Parent: "mass", SortOrder: 10, Labels: english("Gram"), Metadata: `{"si":true}`})
	steward.open(periodPage("/tenant-codes/override", gram)).submit("labels.en", "Gr", "validFrom", "2020").follow()
	steward.open(periodPage("/codes/edit", gram)).submit("labels.en", "Gramme").follow()
	steward.open(inUnits("/tenant-codes", "q", "g", "show", "own")).click("Withdraw").submit("reason", "done").follow()
	steward.open(inUnits("/audit", "code", "g")).says(
		"Override g created units this tenant From 2020-01-01 Label (en) Gram → Gr steward@acme",
		"Override g withdrawn units this tenant “ done ” From 2020-01-01 Label (en) Gr → Gramme steward@acme")

	steward.check("code,name\na,One\nb,Two\n").submit().follow()
	steward.check("code,name\na,Uno\nb,Dos\n").submit().follow()
	steward.open(inUnits("/audit", "code", "a")).says("Import committed units Label (en) One → Uno").lacks("Dos", "2 updated")

	steward.open(periodPage("/codes/change", s.code("kg"))).submit("from", "2990", "labels.en", "Kilo").follow().click("Cancel the change").submit().follow().says(
		"Code kg changed from a date From 2990-01-01 Label (en) Kilogram → Kilo steward@acme",
		"Planned change to kg cancelled From 2990-01-01 Label (en) Kilo → Kilogram steward@acme")
	steward.open(base + "/audit?valueSet=uni").says("No record matches")
}
