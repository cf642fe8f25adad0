package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/contribution/samples"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
)

// goods is a made-up list with a tree, dates and three scripts.
const goods = `code,parent,label_en,label_ar,label_zh,valid_from,valid_to
10,,Food and drink,الأغذية والمشروبات,食品和饮料,,
10.1,10,Coffee and tea,القهوة والشاي,咖啡和茶,,
10.1.1,10.1,Green coffee,بن أخضر,生咖啡豆,,
10.1.2,10.1,Coffee beans,حبوب البن,咖啡豆,2018-01-01,2023-12-31
10.1.2,10.1,Roasted coffee,بن محمص (حبوب),烘焙咖啡,2024-01-01,
10.1.3,10.1,Tea bricks,,茶砖,,2021-06-30
10.2,10,Spices,التوابل,香料,,
10.3,10,Rice and grains,الأرز والحبوب,大米和谷物,,
20,,Textiles,المنسوجات,纺织品,,
20.1,20,Batik,باتيك,,,
30,,Tools and machines,الأدوات والآلات,工具和机械,,
40,,Packaging,,包装,,
50,,Solar panels,الألواح الشمسية,,2100-01-01,
`

func file(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryPage(t *testing.T) {
	s := newSite(t)
	b := s.newTab()
	b.openPage("/value-sets")
	b.look("login")
	token, _ := s.token("acme", "sari", access.Steward)
	b.signIn(token)
	b.look("sets-empty")
	must(contribution.Sync(t.Context(), s.Service(), samples.Module()))(t)

	b.follow("New value set")
	b.fill("name", "Goods categories", "description", "What we buy and sell, for reports and customs.", "key", "Goods", "timeZone", "Asia/Jakarta")
	b.follow("Create value set")
	b.until(`document.activeElement.name == "key"`)
	b.look("set-new")
	b.fill("key", "goods")
	b.follow("Create value set")
	b.look("codes-empty")

	importGoods(b)
	browseTheTree(b)
	editACode(b)
	changeTheTenantView(b)

	b.follow("Audit")
	b.look("audit")
	b.fill("code", "10.1.2")
	b.loses("sack")
	b.openPage("/value-sets")
	b.look("sets")
	b.openPage("/codes?valueSet=nothing")
	b.look("error")
}

func importGoods(b tab) {
	b.drop(file(b.t, "goods.csv", goods+"60,99,Toys,,,soon,\n70,,,,玩具,,\n"))
	b.sees("The first rows", "الأغذية والمشروبات")
	b.press("Check the file")
	b.sees("Nothing was changed", "valid_from")
	b.look("import-faults")

	b.pick(file(b.t, "goods-2026.csv", goods))
	b.loses("Nothing was changed")
	b.sees("Check the file")
	b.press("Check the file")
	b.sees("13 created")
	b.follow("Commit 13 changes")

	b.follow("Imports")
	b.pick(file(b.t, "goods-cut-off.csv", "code,label_en\n10,Cr\xe8me and other food\n"))
	b.sees("UTF-8")
	b.press("Text encoding")
	b.fill("encoding", "windows-1252")
	b.do("leaving the field", chromedp.KeyEvent(kb.Tab))
	b.sees("Crème and other food")
	b.press("Check the file")
	b.sees("I do mean to deprecate")
	b.follow("1 updated")
	b.look("import-review")
	b.click(named("allowMassDeprecation"))
	b.follow("Commit")
	b.follow("Roll back")
	b.look("rollback")
	b.follow("Roll back")
	b.follow("Imports")
	b.look("imports")
}

func browseTheTree(b tab) {
	b.follow("Codes")
	const top = `[aria-label="Codes under 10"]`
	b.do("opening by keyboard", chromedp.Focus(chromedp.CSS(top)), chromedp.KeyEvent(" "))
	b.sees("Spices")
	b.click(`[aria-label="Codes under 10.1"]`)
	b.sees("Roasted coffee")
	b.look("codes")
	b.click(top)
	b.loses("Roasted coffee")
	b.loses("Spices")

	b.choose("locale", "ar")
	b.sees("المنسوجات")
	b.fill("q", "10.1")
	b.sees("بن أخضر")
	b.look("codes-arabic")
	b.choose("asOf", "2020-01-01")
	b.sees("حبوب البن")
	b.navigate("reloading", chromedp.Reload())
	b.sees("حبوب البن")
}

func editACode(b tab) {
	b.openPage("/codes/view?valueSet=goods&code=10.2")
	b.follow("Edit")
	b.fill("labels.en", `<script>alert("spices")</script>`, "validTo", "next year")
	b.follow("Save")
	b.sees("is not a date")
	b.look("code-edit")
	b.fill("validTo", "2099")
	must(b.Service().UpdateCode(b.t.Context(), refdata.Actor{Subject: "omar"}, refdata.CodeRef{ValueSet: "goods", Code: "10.2"},
		refdata.CodePatch{Metadata: patch.Value(refdata.JSON(`{"hs":"0910"}`))}))(b.t)
	b.follow("Save")
	b.sees("Someone else changed this")
	b.look("code-stale")
	b.do("clicking twice", chromedp.DoubleClick(control("Save")))
	b.sees("Saved.", `<script>alert("spices")</script>`, "0910", "until 2099-12-31")

	b.follow("Deprecate")
	b.fill("reason", "Merged into one category.", "successor", "10.3")
	b.look("code-deprecate")
	b.follow("Deprecate code")
	b.look("code-deprecated")
}

func changeTheTenantView(b tab) {
	b.openPage("/codes/view?valueSet=goods&code=10.1.1")
	b.follow("Override for this tenant")
	b.fill("labels.zh", "咖啡生豆", "labels.en", "Raw coffee", "validFrom", "2025")
	b.look("override")
	b.follow("Create override")
	b.follow("Tenant view")
	b.follow("Add a code")
	b.fill("code", "sack", "labels.en", "Jute sacks", "parent", "40")
	b.follow("Create code")
	b.follow("Tenant view")
	b.look("tenant")

	b.follow("Choose the selection")
	b.fill("codes", "10\n")
	b.until(`document.querySelector('[data-selects][value="10"]').checked`)
	b.fill("q", "coffee")
	b.loses("Textiles")
	b.click(`[data-selects][value="10.1.1"]`)
	b.look("selection")
	b.follow("Save selection")
	b.sees("a selection of 2 codes", "Raw coffee")
	b.follow("Choose the selection")
	b.fill("codes", "20, 30, 40")
	b.click(`[data-selects][value="30"]`)
	b.holds("codes", "20\n40")
	b.follow("Use all codes")
	b.loses("a selection of")
	b.openPage("/codes/view?valueSet=goods&code=10.1.2")
	b.look("code")
}

func TestOneTimeLinkLeavesNoTrace(t *testing.T) {
	s := newSite(t)
	b := s.newTab()
	_, link := s.token("acme", "sari", access.Reader)
	b.open(link)
	b.sees("sari", "Ask a steward")
	if seen := evaluate[string](b, "location.href + document.referrer + document.cookie"); strings.Contains(seen, "=") {
		t.Errorf("a script can read %q", seen)
	}
	b.follow("Sign out")
	b.open(link)
	b.sees("has been used")
	b.fill("token", "wrong")
	b.follow("Sign in")
	b.sees("That token is unknown")
	b.look("login-refused")

	// To a browser, localhost and 127.0.0.1 are different sites.
	_, link = s.token("acme", "omar", access.Reader)
	mail := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`<html><main><a href="` + s.url + link + `">Your link</a></main>`))
	}))
	defer mail.Close()
	b.do("opening the mail", chromedp.Navigate(strings.Replace(mail.URL, "127.0.0.1", "localhost", 1)))
	b.follow("Your link")
	b.until(`location.search == ""`)
	b.look("login-link")
	b.follow("Continue")
	b.sees("omar")
}

func TestUploadShowsProgressAndTakesFurtherColumns(t *testing.T) {
	s := newSite(t)
	must(s.Service().CreateValueSet(t.Context(), refdata.Actor{Subject: "omar"}, refdata.ValueSetInput{Key: "rooms", Name: "Rooms"}))(t)
	b := s.newTab()
	_, link := s.token("acme", "sari", access.Steward)
	b.open(link)
	b.follow("Rooms")
	rooms := "code,name,parent,francais\nhall,Hall,,Salle\n"
	for i := range 60 {
		rooms += fmt.Sprintf("r%02d,Room %[1]d,hall,Salle %[1]d\n", i)
	}
	b.until(`((box) => {
		window.shown = "";
		new MutationObserver(() => { if (!box.hidden) shown += box.innerText }).observe(box, {subtree: true, childList: true});
		return true;
	})(document.querySelector(".progress"))`)
	b.pick(file(t, "rooms.csv", rooms))
	b.sees("Check the file")
	b.until(`shown.includes("Sending the file") && document.querySelector(".progress").hidden`)

	b.do("adding a label", chromedp.Click(control("Add a column")), chromedp.KeyEvent("fr"+kb.Tab+"fr"), chromedp.Click(control("Check the file")))
	b.sees("61 created", "Label (fr) Salle")
	b.follow("Commit")
	b.follow("Codes")
	b.click(".twisty")
	b.sees("Room 49")
	b.do("asking for more", chromedp.Click(control("Show more")))
	b.sees("Room 49 always r50 Room 50", "Room 59")
	b.loses("Show more")
}
