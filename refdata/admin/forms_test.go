package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

func TestValueSetFromCreationToRestoring(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	form := s.as("acme steward").open(base + "/value-sets").click("New value set").says("affects every tenant")
	form = form.submit("name", "Ports", "key", "Bad Key", "timeZone", "Mars").is(http.StatusBadRequest).
		blames("key", "lower-case").blames("timeZone", "IANA").lacks("Someone else")
	form = form.submit("key", "units", "timeZone", "UTC").is(http.StatusConflict).blames("key", "units")
	codes := form.submit("key", "ports").follow().says("Created.", "Ports", "No codes yet")
	codes = codes.click("Edit").submit("name", "Harbours").follow().says("Saved.", "Harbours")
	codes = codes.click("Deprecate").submit().blames("reason", "blank").submit("reason", "merged").follow().says("This set is deprecated").lacks("New code", "Import a file")
	codes.click("Tenant view").says("This set is deprecated")
	codes.click("Restore it").submit().follow().says("Restored.", "New code")
}

func TestCodeFromCreationToRestoring(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	code := s.as("acme steward").open(inUnits("/codes")).click("New code").submit(
		"code", "lb", "labels.en", "Pound", "newLocale", "AR", "newLabel", "رطل", "validFrom", "2020", "validTo", "2999-06-30", "metadata", `{"grams": 453.592370}`,
	).follow().says("Pound", "Arabic رطل", "2020-01-01 to 2999-06-30", "453.592370")
	equal(t, "the end", s.code("lb").ValidTo, time.Date(2999, 6, 30, 17, 0, 0, 0, time.UTC))

	code = code.click("Edit").submit("labels.ar", "", "validFrom", "", "validTo", "", "metadata", "", "parent", "mass").follow().says("Baseline, always")
	got := s.code("lb")
	equal(t, "what is left", [4]any{len(got.Labels), got.Metadata, got.Parent, got.ValidFrom.IsZero()}, [4]any{1, refdata.JSON("{}"), "mass", true})

	code = code.click("Deprecate").submit("reason", "metric", "successor", "nope").blames("successor", "no code").
		submit("successor", "lb").blames("successor", "its own successor").
		submit("successor", "kg").follow().says("Successor kg", "“ metric ”", "steward@acme")
	equal(t, "a deprecated code", s.seenBy("acme", "lb"), "")
	code.click("Restore").submit().follow().says("in force")
	equal(t, "a restored code", s.seenBy("acme", "lb"), "Pound")
}

func TestErrorsStandBesideTheirFieldsAndInputIsKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	form := s.as("acme steward").open(periodPage("/codes/edit", s.code("kg")))
	form = form.submit("validFrom", "tomorrow", "sortOrder", "first", "newLabel", "Kilo", "labels.en", "Kilogramme").is(http.StatusBadRequest).
		blames("validFrom", "not a date").blames("sortOrder", "whole number").blames("newLocale", "language tag")
	form = form.submit("validFrom", "2026", "validTo", "2025", "sortOrder", "1", "newLocale", "fr", "metadata", "[1").
		blames("validTo", "later than “Valid from”").blames("metadata", "")
	form = form.submit("validTo", "", "metadata", "", "parent", "nope").blames("parent", "not a code")
	equal(t, "the label before the form is accepted", s.seenBy("", "kg"), "Kilogram")
	form.submit("parent", "mass").follow().says("English Kilogramme", "French Kilo", "from 2026-01-01")
}

func TestOnlyEditedFieldsAreSaved(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	before := s.add(refdata.CodeInput{
		Code: "a/b?c&d #é", Metadata: `{"id":9007199254740993,"text":"<\u2028>"}`,
		Labels:    []refdata.Label{{Locale: "en", Label: "two\nlines", Description: "one\r\ntwo\rthree"}, {Locale: "zh-Hant", Label: "公斤"}},
		ValidFrom: refdata.At(time.Date(1900, 3, 4, 5, 6, 7, 8e6, time.UTC)), ValidTo: refdata.At(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)),
	})
	steward := s.as("acme steward")
	version := s.version()
	steward.open(periodPage("/codes/edit", before)).submit().follow().says("nothing was saved")
	steward.open(inUnits("/value-sets/edit")).submit().follow().says("nothing was saved")
	equal(t, "the version", s.version(), version)

	steward.open(periodPage("/codes/edit", before)).submit("labels.zh-Hant", "千克").follow().says("Saved.")
	after := s.code(before.Code)
	equal(t, "the rest", [4]any{after.Labels[0], after.Metadata, after.ValidFrom, after.ValidTo}, [4]any{before.Labels[0], before.Metadata, before.ValidFrom, before.ValidTo})
}

func TestEachPeriodIsEditedByItself(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	old := s.add(refdata.CodeInput{Code: "t", Labels: english("Ton"), ValidTo: refdata.Day(1999, 12, 31)})
	steward := s.as("acme steward")
	steward.open(inUnits("/codes/view", "code", "t")).click("Add a period").
		submit("labels.en", "Tonne", "validFrom", "1999").blames("validFrom", "already exists").submit("validFrom", "2000").follow()
	steward.open(periodPage("/codes/edit", old)).submit("labels.en", "Long ton").follow().says("Long ton until 1999-12-31 · expired", "Tonne from 2000-01-01")
	steward.open(inUnits("/codes", "asOf", "1999-12-31")).says("Long ton").lacks("Tonne")
}

func TestDoubleClickMakesOneChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	form := s.as("acme steward").open(inUnits("/codes/new"))
	version := s.version()
	var answers [4]page
	var clicks sync.WaitGroup
	for i := range answers {
		clicks.Go(func() { answers[i] = form.submit("code", "g", "labels.en", "Gram") })
	}
	clicks.Wait()
	for _, answer := range answers {
		answer.follow().says("Created.", "Gram")
	}
	equal(t, "the version", s.version(), version+1)

	again := form.submit("code", "mg", "labels.en", "Milligram").is(http.StatusUnprocessableEntity).says("saved once already")
	again.submit().follow().says("Milligram")
	form.submit("code", "ug", "labels.en", "Microgram", "_key", "").is(http.StatusBadRequest)
	equal(t, "a post without a key", s.seenBy("", "ug"), "")
}

func TestStaleFormKeepsTheOtherEdit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	edit := periodPage("/codes/edit", s.code("kg"))
	form := s.as("acme steward").open(edit)
	untouched := s.as("acme steward").open(edit)
	s.as("globex steward").open(edit).
		submit("labels.en", "Kilo", "sortOrder", "5", "newLocale", "fr", "newLabel", "Kilogramme").follow()

	untouched.submit().follow().says("nothing was saved")
	form = form.submit("descriptions.en", "1000 g", "sortOrder", "7").is(http.StatusConflict).
		says("Someone else changed this", "Label (en) Kilogram → Kilo", "Sort order 0 → 5").blames("sortOrder", "both")
	equal(t, "the order after the refusal", s.code("kg").SortOrder, 5)
	form.submit().follow().says("English Kilo 1000 g", "French Kilogramme", "Sort order 7")
}

func TestStaleConfirmationDoesNotUndoARestore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	form := s.as("acme steward").open(periodPage("/codes/deprecate", s.code("kg")))
	must(s.service.DeprecateCode(s.ctx, someone, ref("kg"), refdata.Deprecation{Reason: "a slip"}))(t)
	must(s.service.RestoreCode(s.ctx, someone, ref("kg")))(t)
	form.submit("reason", "unused").is(http.StatusConflict).says("Someone else changed this", "unused")
	equal(t, "the code", s.seenBy("", "kg"), "Kilogram")
}

func TestSetFormGoesStaleOnlyByItsOwnFields(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	form := steward.open(inUnits("/value-sets/edit"))
	s.add(refdata.CodeInput{Code: "g", Labels: english("Gram")})
	form.submit("name", "Measures").follow().says("Saved.")

	form = steward.open(inUnits("/value-sets/edit"))
	must(s.service.UpdateValueSet(s.ctx, someone, "units", refdata.ValueSetPatch{Name: patch.Value("Weights")}))(t)
	form.submit("description", "For trade").is(http.StatusConflict).says("Measures → Weights").submit().follow().says("Weights units For trade")
}

func TestTenantChangesOnlyItsOwnView(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	editor, other := s.as("acme editor"), s.as("globex editor")
	view := editor.open(inUnits("/tenant-codes", "q", "kg")).click("Override").says("Only the tenant acme").lacks("affects every tenant").
		submit("labels.en", "Kilo").follow().says("kg Kilogram Kilo override")
	other.open(inUnits("/tenant-codes")).says("kg Kilogram Kilogram").lacks("Kilo ")
	other.open(inUnits("/codes/view", "code", "kg")).lacks("Kilo ")
	other.open(inUnits("/audit")).lacks("Kilo ")

	stale := view.click("Edit")
	other.get(stale.target()).is(http.StatusNotFound)
	other.post(stale.target(), stale.fields("labels.en", "Mine")).is(http.StatusNotFound)
	view = view.click("Edit").submit("labels.en", "Kilos").follow()
	stale.submit("sortOrder", "3").is(http.StatusConflict).says("Kilo → Kilos")

	view = view.click("Withdraw").submit("reason", "done").follow().says("override withdrawn")
	equal(t, "a withdrawn override", s.seenBy("acme", "kg"), "Kilogram")
	view = view.click("Restore").submit().follow()
	equal(t, "a restored override", s.seenBy("acme", "kg"), "Kilos")

	view.click("Add a code").submit("code", "kg", "labels.en", "Sack").blames("code", "override it").
		submit("code", "sack").follow().says("sack — Sack extension").click("sack").says("This tenant's extension")
	equal(t, "another tenant's extension", s.seenBy("globex", "sack"), "")
}

func TestSelection(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	editor := s.as("acme editor")
	stale := editor.open(inUnits("/tenant-codes/selection"))
	view := editor.open(inUnits("/tenant-codes/selection")).submit("codes", "kg\r\nnope").blames("codes", "nope").
		submit("codes", " kg \r\n\r\n").follow().says("selection of 1 code").lacks("Mass")
	editor.open(inUnits("/tenant-codes", "show", "baseline")).says("Mass Mass not selected")
	stale.submit("codes", "mass").is(http.StatusConflict).blames("codes", "both")
	equal(t, "the selection", strings.Join(must(s.service.GetSelection(s.ctx, "acme", "units"))(t).Codes, " "), "kg")
	view.click("Choose the selection").submit("codes", "").follow().says("Mass")
	editor.open(inUnits("/audit")).says("Selected codes only kg → all codes")
}

func TestNoValueInAFormOrAddressIsAServerError(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	kg := s.code("kg")
	awkward := []string{"\x00", "\xff", "-99999999999999999999", `{"a":1e999999,"b":"\\u0000"}`, strings.Repeat("é", 3000)}
	sound := func(p page, what string) {
		if p.Code >= http.StatusInternalServerError {
			t.Errorf("%s gave %d", what, p.Code)
		}
	}
	for _, target := range []string{
		base + "/value-sets/new", inUnits("/codes/new"), periodPage("/codes/edit", kg), periodPage("/codes/deprecate", kg),
		periodPage("/tenant-codes/override", kg), inUnits("/tenant-codes/selection"),
	} {
		form := steward.open(target)
		for name := range form.fields() {
			for _, value := range awkward {
				fields := form.fields("_key", uuid.NewString(), "reason", "r", name, value)
				sound(steward.post(form.target(), fields), fmt.Sprintf("%s with %s=%.20q", target, name, value))
			}
		}
	}
	for _, route := range []string{"/codes", "/codes/view", "/tenant-codes", "/audit"} {
		for _, name := range []string{"q", "code", "parent", "locale", "asOf", "cursor", "actor"} {
			for _, value := range awkward {
				sound(steward.get(inUnits(route, name, value)), fmt.Sprintf("%s?%s=%.20q", route, name, value))
			}
		}
	}
}
