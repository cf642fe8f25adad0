package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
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
	b.sees("Metadata (duty) 12.5", "Metadata (fragile) false", "does not let a tenant override")
	b.follow("Tenant view")
	b.sees("does not let a tenant override")

	b.openPage("/value-sets")
	b.fill("q", "nothing")
	b.sees("No value set matches")
	b.look("sets-no-match")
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

func (b tab) check(name, content string) {
	b.t.Helper()
	b.pick(file(b.t, name, content))
	b.sees("Check the file")
}

func TestAReleaseMeetsAStewardsEdits(t *testing.T) {
	b, _ := stewardOfGoods(t)
	rename := func(code, label string) {
		edit := refdata.CodePatch{Labels: patch.Value([]refdata.Label{{Locale: "en", Label: label}})}
		must(b.Service().UpdateCode(t.Context(), omar, refdata.CodeRef{ValueSet: "goods", Code: code}, edit))(t)
	}
	rename("20", "Cloth")
	rename("30", "Tools")
	b.follow("Imports")
	b.check("goods-2.csv", strings.Replace(goods, "Tools and machines", "Machinery", 1))
	b.press("How it is applied")
	b.fill("effective", "2099-01-01")
	b.look("panel-applied")
	b.press("Check the file")
	b.sees("It takes effect on 2099-01-01", "Overwritten: 1 edit", "Kept:")
	b.press("Kept:")
	b.fill("q", "machin")
	b.sees("in all")
	b.look("import-edits")

	rename("40", "Boxes")
	b.follow("Commit")
	b.sees("This check is out of date")
	b.look("import-out-of-date")
	b.follow("Discard")
	b.sees("Discarded.")
	b.follow("goods-2.csv")
	b.sees("It was to take effect")
	b.look("import-discarded")
}

func TestATenantsOwnImportAndItsExport(t *testing.T) {
	s := newSite(t)
	s.load("goods", "goods.csv", goods)
	b := s.signedIn("steward")
	b.openPage("/tenant-codes?valueSet=goods")
	b.follow("Import a file")
	b.look("tenant-imports")
	b.check("ours.csv", "code,name\n20,Cloth\nsack,Jute sacks\n")
	b.press("Check the file")
	b.sees("Textiles → Cloth", "Only the tenant acme")
	b.look("tenant-import")
	b.follow("Commit 2 changes")
	b.follow("Tenant view")
	b.sees("Jute sacks")

	export := b.download("CSV", "goods.csv")
	b.follow("Imports")
	b.pick(export)
	b.sees("Check the file")
	b.press("Check the file")
	b.sees(`tenant "acme"`)
	b.look("panel-tenants-export")
}

func TestLinksInBothDirections(t *testing.T) {
	b, _ := stewardOfGoods(t)
	b.load("tariff", "tariff.csv", "code,name\n5208,Woven cotton\n5209,Heavy woven cotton\n")
	b.follow("Edit")
	b.fill("links", "tar")
	b.click(`[data-picks="tariff"]`)
	b.follow("Save")
	b.follow("20")
	b.follow("Edit")
	b.fill("metadata.tariff", "heavy")
	b.sees("Heavy woven cotton")
	b.look("code-link-search")
	b.click(`[data-picks="5209"]`)
	b.follow("Save")
	b.look("code-links")
	b.follow("5209")
	b.sees("From goods (tariff) 20 Textiles")

	b.openPage("/codes?valueSet=goods")
	b.follow("Codes without a mapping")
	b.loses("Textiles")
	b.fill("value", "5209")
	b.sees("Textiles")
	b.look("codes-by-attribute")
}
