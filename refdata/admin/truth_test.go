package admin_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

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
	must(s.service.DeprecateCode(s.ctx, someone, ref("kilo"), refdata.Deprecation{Reason: "twice", SupersededByCodeID: s.code("kg").ID}))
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
	must(s.service.DeprecateValueSet(s.ctx, someone, "units", "gone"))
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
	must(s.service.SelectCodes(s.ctx, someone, "units", []string{"kg"}))
	must(s.service.ClearSelection(s.ctx, someone, "units"))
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
	super := must(pgx.ConnectConfig(s.ctx, settings))
	defer super.Close(context.Background())
	must(super.Exec(s.ctx, `ALTER DATABASE `+pgx.Identifier{name}.Sanitize()+` ALLOW_CONNECTIONS false`))
	s.pool.Reset()
	for _, p := range []page{steward.get(base + "/value-sets"), steward.get(inUnits("/codes")), form.submit("code", "g", "labels.en", "Gram")} {
		p.is(http.StatusServiceUnavailable).says("The database is not answering")
		equal(t, "Retry-After", p.Header().Get("Retry-After"), "30")
	}
}
