package admin_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestAReviewShowsWhatACommitWouldDoNow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	first := steward.check(list("code,name", 20)).submit().follow()
	same := steward.check(list("code,name", 20)).says("already matches")
	oneMore := steward.check(list("code,name", 21)).says("Commit 1 change").lacks("out of date")
	first.click("Roll back").submit().follow()

	oneMore = oneMore.submit().is(http.StatusConflict).says("Nothing was saved", "out of date", "Commit 21 changes")
	equal(t, "a code after the refusal", s.seenBy("", "c000"), "")
	same.click("0 created").says("out of date", "20 created").lacks("already matches")
	oneMore.submit().follow().says("Committed", "by steward@acme")

	renaming := steward.check(strings.Replace(list("code,name", 21), "Code 20", "Twenty", 1))
	steward.open(periodPage("/codes/edit", s.code("c020"))).submit("labels.en", "Edited").follow()
	renaming.click("1 updated").says("did not show: c020", "Check the file again").lacks("Commit 1")
}

func TestAReviewIsSearched(t *testing.T) {
	t.Parallel()
	review := newSite(t).as("acme steward").check(list("code,name", 526))
	search := func(text string) page {
		return review.open(inUnits("/imports/view", "id", review.fields().Get("id"), "q", text))
	}
	search("C525").says("1 created", "526 changes in all", "c525 Code 525", "Commit 526 changes").lacks("c000")
	search("code 1").says("111 created").click("Next").says("Page 2", "Code 150")
	search("zzz").says("No created code matches")
}

var discardForm = regexp.MustCompile(`action="([^"]*/discard[^"]*)"`)

func TestEditsAreKeptOrOverwrittenAndACheckIsDiscarded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	const file = "code,name\na,One\nb,Two\n"
	steward.check(file).submit().follow()
	steward.open(periodPage("/codes/edit", s.code("a"))).submit("labels.en", "Mine").follow()
	steward.check(file).says("Kept: 1 edit", "a Label (en) Mine One", "nothing to commit").lacks("already matches")
	review := steward.check(file, "overwrite", "on").says("Overwritten: 1 edit", "Mine → One")

	target := strings.ReplaceAll(discardForm.FindStringSubmatch(review.html)[1], "&amp;", "&")
	steward.post(target, url.Values{"_key": {"discard"}}).follow().says("Discarded.", "discarded")
	review.submit().is(http.StatusConflict).says("Discarded", "by steward@acme").lacks(review.fields().Get("id"), "Commit 1")
	equal(t, "the label", s.seenBy("", "a"), "Mine")
}

func TestPartialAndEffectiveImports(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.check("code,name\na,One\nb,Two\n").submit().follow()
	steward.check("code,label_id\na,Satu\n", "partial", "on").says("It is partial", "1 updated 0 deprecated", "Label (id) Satu").submit().follow()
	const next = "code,name\na,Uno\nb,Two\n"
	steward.upload("/imports/check", next, steward.upload("/imports/preview", next, nil).fields("effective", "soon")).says("Takes effect on", "not a date")
	steward.check(next, "effective", "2990-01-01").says("takes effect on 2990-01-01", "One → Uno").submit().follow()
	steward.open(inUnits("/codes")).says("One planned From 2990-01-01: Uno")
}

func TestATenantImportsItsOwnFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	editor := s.as("acme editor")
	editor.open(inUnits("/tenant-codes")).click("Import a file").says("for the tenant acme")
	const file = "code,name\nkg,Kilo\nsack,Sack\n"
	form := editor.upload("/tenant-imports/preview", file, nil).fields()
	address := editor.upload("/tenant-imports/check", file, form).is(http.StatusNoContent).Header().Get("HX-Redirect")
	s.as("globex steward").get(address).is(http.StatusNotFound)
	s.as("globex steward").open(inUnits("/imports")).says("No imports yet")
	done := editor.open(address).says("2 created", "Kilogram → Kilo", "Only the tenant acme").lacks("affects every tenant", "Sort order").submit().follow()
	equal(t, "the labels", [3]string{s.seenBy("acme", "kg"), s.seenBy("acme", "sack"), s.seenBy("globex", "kg")}, [3]string{"Kilo", "Sack", "Kilogram"})
	editor.open(inUnits("/audit", "code", "kg")).says("Import committed units this tenant Label (en) Kilogram → Kilo")
	done.click("Roll back").submit().follow()
	equal(t, "the label after the rollback", s.seenBy("acme", "kg"), "Kilogram")
	s.as("acme reader").upload("/tenant-imports/check", file, form).is(http.StatusForbidden)
}

func TestATenantsExportIsNotTakenForTheBaseline(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	must(s.service.CreateTenantCode(s.ctx, someone, refdata.TenantCodeInput{ValueSet: "units", Code: "sack", Labels: english("Sack")}))(t)
	for _, format := range []string{"CSV", "Excel workbook", "JSON"} {
		export := steward.open(inUnits("/tenant-codes")).click(format).html
		form := steward.upload("/imports/preview", export, nil).fields()
		steward.upload("/imports/check", export, form).is(http.StatusBadRequest).says(`tenant "acme"`)
		form.Set("_key", "own "+format)
		steward.open(steward.upload("/tenant-imports/check", export, form).is(http.StatusNoContent).Header().Get("HX-Redirect")).lacks("Not read")
	}
}

func TestATenantsFileTakesEffectOnADate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	editor := s.as("acme editor")
	const file = "code,name\nkg,Kilo\n"
	form := editor.upload("/tenant-imports/preview", file, nil).says("Takes effect on").fields("effective", "2990-01-01")
	review := editor.upload("/tenant-imports/check", file, form).is(http.StatusNoContent).Header().Get("HX-Redirect")
	editor.open(review).says("It takes effect on 2990-01-01").submit().follow()
	equal(t, "the label today", s.seenBy("acme", "kg"), "Kilogram")
	editor.open(inUnits("/tenant-codes", "q", "kg")).says("planned From 2990-01-01: Kilo ")
}
