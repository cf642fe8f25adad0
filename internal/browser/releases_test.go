package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// press clicks a control that stays on the page.
func (b tab) press(text string) {
	b.t.Helper()
	b.do("pressing "+text, chromedp.Click(control(text)))
}

func TestAChangeFromADate(t *testing.T) {
	b, _ := stewardOfGoods(t)
	b.follow("20")
	b.follow("Change from a date")
	b.fill("from", "2099-07-01", "labels.en", "Textiles and clothing")
	b.look("change")
	b.follow("Save the change")
	b.sees("Planned change, from 2099-07-01", "Textiles → Textiles and clothing")
	b.look("code-planned")
	b.follow("All codes")
	b.sees("From 2099-07-01: Textiles and clothing")
	b.look("codes-planned")
	b.follow("20")
	b.follow("Cancel the change")
	b.look("change-cancel")
	b.follow("Cancel the change")
	b.sees("The change is cancelled.")

	b.openPage("/audit")
	b.fill("valueSet", "goo")
	b.click(`[data-picks="goods"]`)
	b.fill("code", "20")
	b.sees("Import committed goods Label (ar)", "Planned change to 20 cancelled")
	b.look("audit-code")
}

func TestRulesAreEditedAndMetadataGetsFields(t *testing.T) {
	b, _ := stewardOfGoods(t)
	b.follow("Edit")
	b.choose("overridePolicy", "tenant_extend")
	b.fill("validationSchema", `{"properties":{"duty":{"type":"number","title":"Duty, %","maximum":100},"fragile":{"type":"boolean"}}}`)
	b.look("set-edit")
	b.follow("Save")
	b.follow("20")
	b.follow("Edit")
	b.fill("metadata.duty", "120")
	b.choose("metadata.fragile", "false")
	b.follow("Save")
	b.sees("Must be at most 100.")
	b.look("code-metadata")
	b.fill("metadata.duty", "12.5")
	b.follow("Save")
	b.sees("Metadata (duty) 12.5", "Metadata (fragile) false")
	b.follow("Tenant view")
	b.sees("does not let a tenant override")

	b.openPage("/value-sets")
	b.fill("q", "nothing")
	b.sees("No value set matches")
}

const regions = "Regions,as of,2026,,\nLand,Nr,Naam,Soort,Staat\nBE,01,Antwerpen,regio,oud\nBE,02,Li\xe8ge,regio,\nNL,01,Utrecht,stad,\n"

func TestAnAwkwardFileGoesThroughThePanel(t *testing.T) {
	s := newSite(t)
	s.createSet("regions")
	b := s.signedIn("steward")
	b.openPage("/imports?valueSet=regions")
	b.pick(file(t, "regions.csv", regions))
	b.sees("Read it as windows-1252")
	b.look("panel-encoding")
	b.press("Read it as windows-1252")
	b.sees("Liège")
	b.click(`[data-row]:nth-child(2) td`)
	b.until(`document.querySelector("[name=headerRow]:checked:is(.header *)")?.value == "2" && !document.querySelector(".htmx-request")`)
	b.choose("label", "Naam")
	b.look("panel")
	b.press("Tree, order and joined columns")
	b.fill("joinedCode", "{Land}-{Nr}")
	b.press("Dates and status")
	b.choose("deprecated", "Staat")
	b.fill("deprecatedValues", "oud")
	b.press("Which rows")
	b.choose("where", "Soort")
	b.fill("whereValues", "regio")
	b.look("panel-unfolded")
	b.press("Check the file")
	b.sees("2 created", "BE-02 Liège")
	b.press("Of 5 rows")
	b.look("import-account")

	// The steward goes back, and chooses the file again as UTF-8 under another name.
	b.do("going back", chromedp.NavigateBack())
	b.pick(file(t, "regions-2.csv", strings.ReplaceAll(regions, "\xe8", "è")))
	b.sees("Liège")
	b.holds("joinedCode", "{Land}-{Nr}")
	b.holds("encoding", "")
}
