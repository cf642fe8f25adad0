package admin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestARollbackThatNoLongerFitsSaysWhyInThePagesWords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name,valid_from\nt,Ton,1990-01-01\n").submit().follow()
	shortened := steward.check("code,name,valid_from,valid_to\nt,Ton,1990-01-01,1999-12-31\n", "validTo", "valid_to").submit().follow()
	s.add(refdata.CodeInput{Code: "t", Labels: english("Tonne"), ValidFrom: refdata.Day(2000, 1, 1)})
	shortened.click("Roll back").submit().is(http.StatusConflict).
		says("no longer fits", "from 1990-01-01 and from 2000-01-01").lacks("validFrom", ":00.000Z")
}

func TestARollbackAgainstANewSchemaNamesTheCodeAndTheKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name,si\nt,Ton,maybe\n", "meta", "si").submit().follow()
	mended := steward.check("code,name,si\nt,Ton,no\n", "meta", "si").submit().follow()
	schema := refdata.ValueSetPatch{ValidationSchema: patch.Value(refdata.JSON(`{"properties":{"si":{"enum":["yes","no"]}}}`))}
	must(s.service.UpdateValueSet(s.ctx, someone, "units", schema))(t)
	mended.click("Roll back").submit().is(http.StatusConflict).says("Metadata schema", `code "t"`, "'si'").lacks("validationSchema")
}

func TestAnImportOfPeriodsIsNotCountedAsCodes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	twoPeriods := "code,name,valid_from,valid_to\nt,Ton,,1999-12-31\nt,Tonne,2000-01-01,\n"
	s.as("acme steward").check(twoPeriods).submit().follow().click("Roll back").says("its 2 changes").lacks("2 codes")
}

func TestADatedImportSaysWhenItHoldsOnlyWhileItDoes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	committed := steward.check("code,name\nt,Ton\n", "effective", "2990-01-01T01:00:00Z").submit().follow()
	committed.says("takes effect on 2990-01-01T08:00:00+07:00").lacks("now sees")
	committed.click("Roll back").submit().follow().says("has been taken back", "was to take effect").lacks("It takes effect")

	steward.check("code,name\nt,Ton\n")
	checked := must(s.service.ListImports(s.ctx, "units", refdata.Paging{}))(t).Items[0].ID
	must(s.service.DiscardImport(s.ctx, someone, refdata.ImportRef{ValueSet: "units", ID: checked}))(t)
	steward.open(inUnits("/imports/view", "id", checked.String())).says("none of what it found has happened")
}

func TestATenantWithASelectionHasChangedSomething(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(s.service.SelectCodes(s.ctx, someone, "units", []string{"kg"}))(t)
	s.as("acme reader").open(inUnits("/tenant-codes", "show", "own")).says("no overrides and no codes of its own").lacks("as it is")
}

func TestATenantsOwnChangesAreSearchedByLabelToo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for code, label := range map[string]string{"s1": "Jute sack", "c1": "Crate"} {
		must(s.service.CreateTenantCode(s.ctx, someone, refdata.TenantCodeInput{ValueSet: "units", Code: code, Labels: english(label)}))(t)
	}
	reader := s.as("acme reader")
	reader.open(inUnits("/tenant-codes", "show", "own", "q", "SACK")).says("Jute sack").lacks("Crate")
	reader.open(inUnits("/tenant-codes", "show", "own", "q", "c1")).says("Crate").lacks("Jute sack")
}

func TestAnAuditorIsToldWhatTheTrailWithholds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const withheld = "Only a steward sees who changed the baseline"
	s.as("acme reader").open(base+"/audit?actor=someone").says("No record matches", withheld)
	s.as("acme reader").open(base + "/audit").says("not shown")
	s.as("acme steward").open(base + "/audit").lacks(withheld)
}

func TestAReviewIsSearchedWithoutAccentsLikeAList(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name\nA,Ångström\nm,Metre\n")
	id := must(s.service.ListImports(s.ctx, "units", refdata.Paging{}))(t).Items[0].ID.String()
	steward.open(inUnits("/imports/view", "id", id, "q", "angstrom")).says("1 created", "Ångström").lacks("Metre")
}

func TestAMassDeprecationCountsCodes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name,valid_from,valid_to\na,A,,\nb,B,,\nc,C,,\nd,D,,\nt,Ton,,1999-12-31\nt,Tonne,2000-01-01,\n").submit().follow()
	steward.check("code,name,valid_from,valid_to\na,A,,\n").says("I do mean to deprecate 4 codes")
}

func TestAFormNamesItsPeriodAndWhatADeprecationReaches(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	past := s.add(refdata.CodeInput{Code: "t", Labels: english("Tun"), ValidTo: refdata.Day(1899, 12, 31)})
	present := s.add(refdata.CodeInput{Code: "t", Labels: english("Ton"), ValidFrom: refdata.Day(1900, 1, 1), ValidTo: refdata.Day(2989, 12, 31)})
	planned := s.add(refdata.CodeInput{Code: "t", Labels: english("Tonne"), ValidFrom: refdata.Day(2990, 1, 1)})
	steward.open(periodPage("/codes/deprecate", present)).says("1900-01-01 to 2989-12-31", "from now on", "later period")
	steward.open(periodPage("/codes/deprecate", planned)).says("from 2990-01-01", "will not come into force").lacks("from now on").
		submit("reason", "called off").follow()
	steward.open(periodPage("/codes/deprecate", past)).says("stays as it is today").lacks("from now on", "later period").
		submit("reason", "obsolete").follow().says("in force")
	equal(t, "the label today", s.seenBy("acme", "t"), "Ton")
}

func TestAChangedSelectionIsNotShownAsItsDifferenceAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	codes := strings.Split("abcdefghijkl", "")
	for _, code := range codes {
		s.add(refdata.CodeInput{Code: code, Labels: english(code)})
	}
	for _, selected := range [][]string{{"a", "b"}, {"a", "c"}, codes[:11], codes[1:]} {
		must(s.service.SelectCodes(s.ctx, someone, "units", selected))(t)
	}
	s.as("acme reader").open(inUnits("/audit")).says("only a, b → only a, c", "11 codes → 11 codes: added l; removed a")
}

func TestATenantsFileHasTheLimitOfTheAPI(t *testing.T) {
	t.Parallel()
	editor := newSite(t).as("acme editor")
	editor.open(inUnits("/tenant-imports")).says("up to 16 MiB")
	for _, route := range []string{"/tenant-imports/preview", "/tenant-imports/check"} {
		editor.upload(route, strings.Repeat("x", 16<<20+1), nil).is(http.StatusRequestEntityTooLarge).says("larger than 16 MiB")
	}
}
