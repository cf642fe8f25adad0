package browser

import (
	"net/http"
	"testing"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

func TestAReaderIsToldWhatOnlyOthersMayDo(t *testing.T) {
	s := newSite(t)
	s.load("goods", "goods.csv", goods)
	must(s.Service().SelectCodes(t.Context(), omar, "goods", []string{"20", "30"}))(t)
	must(s.Service().CreateValueSet(t.Context(), omar, refdata.ValueSetInput{Key: "fixed", Name: "Fixed", OverridePolicy: refdata.PolicyNone}))(t)
	b := s.signedIn(access.Reader)
	b.follow("goods")
	b.sees("As a reader you can look and export")
	b.loses("New code")
	b.look("reader-codes")

	b.follow("Tenant view")
	b.fill("q", "spices")
	b.sees("No code in the selection matches")
	b.look("reader-outside-selection")
	b.follow("Search the whole baseline")
	b.sees("Spices not selected")

	b.follow("Audit")
	b.sees("Only a steward sees who changed the baseline", "not shown")
	b.look("reader-audit")
	b.fill("actor", "nobody")
	b.sees("No record matches")
	b.look("audit-empty")

	b.openPage("/tenant-codes")
	b.look("tenant-sets")
	b.follow("Fixed")
	b.sees("Every tenant uses this set as it is")
	b.look("tenant-fixed")
	b.openPage("/codes/new?valueSet=goods")
	b.sees("Only a steward can do it")
	b.look("forbidden")
}

func TestAnEditorLooksAfterTheTenantsCodes(t *testing.T) {
	s := newSite(t)
	s.load("goods", "goods.csv", goods)
	b := s.signedIn(access.Editor)
	b.openPage("/tenant-codes?valueSet=goods&q=batik")
	b.follow("Override")
	b.follow("Create override")
	b.sees("An override needs at least one field")
	b.fill("labels.en", "Hand-drawn batik")
	b.follow("Create override")
	b.follow("Edit")
	b.look("override-edit")
	b.follow("Save")
	b.sees("Nothing differed, so nothing was saved.")

	b.follow("Withdraw")
	b.fill("reason", "Back to the common name")
	b.look("override-withdraw")
	b.follow("Withdraw override")
	b.sees("override withdrawn")
	b.follow("Restore")
	b.look("override-restore")
	b.follow("Restore override")
	b.follow("20.1")
	b.sees("This tenant's override", "Label (en) Batik → Hand-drawn batik")
	b.loses("Sort order")
	b.look("editor-code")

	b.follow("Tenant view")
	b.follow("Add a code")
	b.fill("code", "20", "labels.en", "Cloth")
	b.follow("Create code")
	b.until(`document.activeElement.name == "code"`)
	b.look("extension")
	b.fill("code", "sack")
	b.follow("Create code")
	b.sees("Cloth extension")
	b.look("tenant-own")
}

// signInByID is a host whose subjects are ids, as those of an OpenID Connect provider are.
func signInByID(config *server.Config) {
	config.Authenticator = access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) {
		return access.Principal{TenantID: "acme", Subject: "auth0|64f1c2", Name: "Ayu Lestari", Roles: []access.Role{access.Steward}}, nil
	})
}

func TestPeopleAndTimesAreInThePagesWords(t *testing.T) {
	s := newSite(t, signInByID)
	s.load("goods", "goods.csv", "code,name,valid_from\n20,Textiles,1990-01-01\n")
	b := s.newTab()
	b.openPage("/imports?valueSet=goods")
	b.check("ended.csv", "code,name,valid_from,valid_to\n20,Textiles,1990-01-01,1999-12-31\n")
	b.choose("validTo", "valid_to")
	b.press("Check the file")
	b.sees("by Ayu Lestari")
	b.follow("Commit 1 change")
	b.look("import-committed")

	again := refdata.CodeInput{Code: "20", Labels: []refdata.Label{{Locale: "en", Label: "Cloth"}}, ValidFrom: refdata.Day(2000, 1, 1)}
	must(s.Service().CreateCode(t.Context(), omar, "goods", again))(t)
	b.follow("Roll back")
	b.follow("Roll back")
	b.sees("no longer fits", "from 1990-01-01 and from 2000-01-01")
	b.loses("validFrom")
	b.look("rollback-refused")

	b.follow("Audit")
	b.fill("actor", "Ayu Lestari")
	b.loses("omar")
	b.sees("Import committed")
	b.loses("auth0")
}
