//go:build realdata

package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/acuan/acuan/internal/testkit/realdata"
	"github.com/acuan/acuan/refdata/access"
)

func TestStewardLoadsTwoReleasesOfTheVillages(t *testing.T) {
	s := newSite(t)
	b := s.newTab()
	steward, _ := s.token("acme", "sari", access.Steward)
	b.signIn(steward)
	b.follow("Create the first value set")
	b.fill("name", "Villages", "key", "village", "defaultLocale", "id", "timeZone", "Asia/Jakarta")
	b.follow("Create value set")

	b.drop(realdata.Path(t, "idn-villages-v3.1.2.csv"))
	b.sees("Keude Bakongan")
	b.press("Descriptions, metadata and links")
	b.choose("meta", "district_code")
	b.press("Check the file")
	b.sees("83,763 created", "affects every tenant")
	b.follow("Commit 83,763 changes")
	b.sees("Committed.")

	const renamed = "11.02.03.2002"
	search := func(text, want string) {
		t.Helper()
		b.fill("q", text)
		b.sees(want)
	}
	b.follow("Codes")
	b.keep("villages-codes", chromedp.CaptureScreenshot())
	search(renamed, renamed+" Kisam")

	b.click("#import summary")
	b.pick(realdata.Path(t, "idn-villages-v4.0.1.csv"))
	b.sees("These are the columns of the last import", "Past imports")
	b.press("Check the file")
	b.sees("116 created", "293 updated", "117 deprecated", "83,353 unchanged", "Kisam → Kuta Buluh")
	search("kuta buluh", "526 changes in all")
	b.keep("villages-review", chromedp.CaptureScreenshot())
	b.follow("Commit 526 changes")
	b.follow("Codes")
	search(renamed, renamed+" Kuta Buluh")

	b.follow("Imports")
	b.follow("Roll back")
	b.follow("Roll back")
	b.sees("Rolled back.")

	b.follow("Tenant view")
	search(renamed, renamed+" Kisam Kisam")
	b.follow("Override")
	b.fill("labels.id", "Kisam (gudang)")
	b.follow("Create override")
	b.sees(renamed + " Kisam Kisam (gudang) override")

	b.follow("Imports")
	b.follow("Roll back")
	b.follow("Roll back")
	b.sees("Nothing was saved.", renamed)
	b.keep("villages-refused", chromedp.CaptureScreenshot())

	b.follow("Sign out")
	other, _ := s.token("globex", "wei", access.Editor)
	b.signIn(other)
	b.openPage("/tenant-codes?valueSet=village")
	search(renamed, renamed+" Kisam Kisam Override")
	b.follow(renamed)
	b.sees("History")
	b.loses("gudang")
}
