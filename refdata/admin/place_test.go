package admin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestThePlaceInAListOutlastsItsPagesAndForms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(refdata.CodeInput{Code: "g", Parent: "mass", Labels: append(english("Gram"), refdata.Label{Locale: "ar", Label: "غرام"})})
	steward := s.as("acme steward")
	code := steward.open(inUnits("/codes", "q", "غرام", "locale", "ar")).click("g").says("g غرام")
	for _, list := range []page{
		code.click("Back to the list"),
		code.click("Edit").click("Cancel").click("Back to the list"),
		code.click("Edit").submit("labels.ar", "غرامات").follow().says("Saved.", "g غرامات").click("Back to the list"),
	} {
		list.says("غرام").lacks("Kilogram")
		equal(t, "the search", list.fields().Get("q"), "غرام")
		equal(t, "the language", list.fields().Get("locale"), "ar")
	}

	override := steward.open(inUnits("/tenant-codes", "q", "غرام", "locale", "ar")).click("Override")
	equal(t, "the search after Cancel", override.click("Cancel").fields().Get("q"), "غرام")
	override.submit("labels.ar", "غرامنا").follow().says("Created.", "غرامنا override")
}

func TestTheWayBackLeadsOnlyToAList(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	for _, back := range []string{"//other.example", "/codes/deprecate?code=kg", "/codes?valueSet=other&done=saved", "%zz"} {
		steward.open(inUnits("/codes/view", "code", "kg", "back", back)).click("All codes").says("Mass").lacks("Saved.")
	}
}

func TestASearchGoesOnAfterSigningInAgain(t *testing.T) {
	t.Parallel()
	stranger := newSignInSite(t, sessions{"secret": true})
	ended := stranger.with("HX-Request", "true").with("HX-Current-URL", "http://example.com"+inUnits("/codes", "q", "kilo")).get(inUnits("/codes", "q", "kilog"))
	list := stranger.open(ended.Header().Get("HX-Redirect")).submit("token", "secret").signedIn()
	equal(t, "the search", list.fields().Get("q"), "kilo")
}

func TestEachPageSaysWhatTheRoleMayNotDo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(s.service.CreateValueSet(s.ctx, someone, refdata.ValueSetInput{Key: "open", Name: "Open", OverridePolicy: refdata.PolicyExtend}))(t)
	must(s.service.CreateCode(s.ctx, someone, "open", refdata.CodeInput{Code: "a", Labels: english("A")}))(t)
	reader := s.as("acme reader")
	editor := s.as("acme editor")
	reader.open(base + "/tenant-codes").lacks("to change it")
	reader.open(inUnits("/tenant-codes")).says("As a reader you can look").lacks("What you change")
	reader.open(inUnits("/codes/view", "code", "kg")).says("Only a steward changes the baseline")
	reader.get(inUnits("/tenant-codes/extend")).is(http.StatusForbidden).says("Only an editor or a steward").lacks("reference_data")
	for _, path := range []string{"/tenant-codes?valueSet=open", "/codes/view?valueSet=open&code=a", "/tenant-codes/selection?valueSet=open"} {
		editor.open(base + path).says("policy does not let a tenant override").lacks("Save")
	}
	editor.post(base+"/tenant-codes/selection?valueSet=open", map[string][]string{"_key": {"k"}, "codes": {"a"}}).is(http.StatusForbidden)

	must(s.service.SelectCodes(s.ctx, someone, "units", []string{"mass"}))(t)
	reader.open(inUnits("/tenant-codes", "q", "mass")).lacks("outside")
	reader.open(inUnits("/tenant-codes", "q", "kilo")).says("No code in the selection matches").click("Search the whole baseline").says("not selected")
}

func TestPickersSearchEveryLanguageAndLeadOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	s.add(refdata.CodeInput{Code: "g", Labels: append(english("Gram"), refdata.Label{Locale: "ar", Label: "غرام"})})
	steward.check(list("code,name", 150)).submit().follow()
	live := steward.with("HX-Request", "true")
	live.open(inUnits("/tenant-codes/selection", "q", "غرام")).says("Found in Arabic", "g غرام")
	live.open(inUnits("/codes/suggest", "q", "غرام")).says("g غرام")
	first := live.open(inUnits("/tenant-codes/selection")).says("c099", "Show more").lacks("c100")
	live.open(attribute(first.html, "hx-get")).says("c100", "c149").lacks("c099", "Show more")
}

func TestASelectionIsPastedAsPeopleWriteItAndLifted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, code := range []string{"ID", "MY", "SG", "a, b", "c d"} {
		s.add(refdata.CodeInput{Code: code, Labels: english(code)})
	}
	editor := s.as("acme editor")
	selected := func() string {
		return strings.Join(must(s.service.GetSelection(s.ctx, "acme", "units"))(t).Codes, "|")
	}
	for pasted, want := range map[string]string{"ID, MY, SG": "ID|MY|SG", "ID MY\tkg;": "ID|MY|kg", "a, b\r\nc d, SG": "SG|a, b|c d"} {
		editor.open(inUnits("/tenant-codes/selection")).submit("codes", pasted).follow().says("Saved.")
		equal(t, "the selection after "+pasted, selected(), want)
	}
	editor.open(inUnits("/tenant-codes/selection")).says("Use all codes").submit("_useAll", "1").follow().says("Saved.")
	equal(t, "the lifted selection", selected(), "")
}
