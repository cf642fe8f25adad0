package browser

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/listfile"
)

var omar = refdata.Actor{TenantID: "acme", Subject: "omar"}

// createSet makes a set that tenants may change.
func (s site) createSet(key string) {
	must(s.Service().CreateValueSet(s.t.Context(), omar, refdata.ValueSetInput{Key: key, Name: key, OverridePolicy: refdata.PolicyExtendAndOverride}))(s.t)
}

// signedIn returns a tab in which sari of the tenant acme has a role.
func (s site) signedIn(role access.Role) tab {
	b := s.newTab()
	token, _ := s.token("acme", "sari", role)
	b.signIn(token)
	return b
}

// load creates a set and commits a file to it.
func (s site) load(key, fileName, content string) {
	ctx := s.t.Context()
	s.createSet(key)
	list := listfile.File{Name: fileName, Data: strings.NewReader(content), Size: int64(len(content))}
	checked := must(listfile.DryRun(ctx, s.Service(), omar, key, list, listfile.Options{}))(s.t).Import
	must(s.Service().CommitImport(ctx, omar, refdata.ImportRef{ValueSet: key, ID: checked.ID}, refdata.CommitInput{Checksum: checked.Checksum}))(s.t)
}

// stewardOfGoods returns a tab that is signed in, at the codes of the set goods.
func stewardOfGoods(t *testing.T) (b tab, token string) {
	s := newSite(t)
	s.load("goods", "goods.csv", goods)
	b = s.newTab()
	token, _ = s.token("acme", "sari", access.Steward)
	b.signIn(token)
	b.openPage("/codes?valueSet=goods")
	return b, token
}

func (b tab) holds(name, text string) {
	b.t.Helper()
	b.until(`document.querySelector(` + strconv.Quote(named(name)) + `).value == ` + strconv.Quote(text))
}

func TestThePlaceAndTheWordsAreKept(t *testing.T) {
	b, token := stewardOfGoods(t)
	b.click(`[aria-label="Codes under 10"]`)
	b.click(`[aria-label="Codes under 10.1"]`)
	b.sees("Green coffee")
	b.choose("locale", "ar")
	b.sees("بن أخضر")
	b.follow("10.1.1")
	b.follow("Edit")
	b.fill("labels.ar", "بن نيء")
	b.follow("Save")
	b.follow("Back to the list")
	b.sees("بن نيء", "التوابل")

	b.fill("q", "10.2")
	b.loses("المنسوجات")
	b.follow("New code")
	b.follow("Cancel")
	b.holds("q", "10.2")
	b.holds("locale", "ar")

	b.follow("New code")
	b.fill("code", "60", "labels.en", "Toys and games", "parent", "textil")
	b.click(`[data-picks="20"]`)
	b.holds("parent", "20")
	evaluate[bool](b, `fetch("/admin/logout", {method: "POST"}).then(() => window.ended = true), true`)
	b.until("window.ended")
	b.follow("Create code")
	b.sees("Your session had ended")
	b.fill("token", token)
	b.follow("Sign in")
	b.sees("This is what you typed before")
	b.holds("labels.en", "Toys and games")
	b.look("draft")
	b.follow("Create code")
	b.sees("Created.", "المنسوجات") // its parent, in the language of the list
	b.follow("Back to the list")
	b.follow("New code")
	b.holds("labels.en", "")
}

func TestNothingIsCutOffOnAPhone(t *testing.T) {
	s := newSite(t)
	long := strings.Repeat("_ActInvoiceDetailClinicalProductCode", 3)
	list := "code,parent,label,description\n" + long + ",," + long + "," + strings.Repeat(long, 4) + "\n"
	for _, child := range []string{"1", "12", "123"} {
		list += long + child + "," + long + child[:len(child)-1] + ",Child,\n"
	}
	const key = "a_value_set_with_a_very_long_key_that_has_no_place_to_break"
	s.load(key, "CodeSystem-"+long+".csv", list)
	b := s.newTab()
	token, _ := s.token("0198c0de-7b1a-7000-8000-5f3a9c2e41d7", "firstname.lastname@department.example.com", access.Steward)
	b.signIn(token)
	b.look("long-sets")
	b.follow(key)
	for _, code := range []string{long, long + "1", long + "12"} {
		b.click(`[aria-label="Codes under ` + code + `"]`)
	}
	b.sees(long + "123")
	b.do("opening the menu", chromedp.Click(control("Export")))
	b.look("long-codes")
	b.openPage("/codes/view?valueSet=" + key + "&code=" + long)
	b.look("long-code")
	b.follow("Override for this tenant")
	b.fill("labels.en", long+long)
	b.look("long-override")
	b.follow("Create override")
	b.follow("Tenant view")
	b.do("opening the menu", chromedp.Click(control("Export")))
	b.look("long-tenant")
	for _, page := range []string{"tenant-codes/selection", "audit", "imports"} {
		b.openPage("/" + page + "?valueSet=" + key)
		b.look("long-" + strings.ReplaceAll(page, "/", "-"))
	}
	b.follow("CodeSystem-")
	b.look("long-import")
}
