package browser

import (
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/acuan/acuan/refdata/access"
)

func TestATranslationIsImportedAsPartOfTheList(t *testing.T) {
	b, _ := stewardOfGoods(t)
	b.follow("Imports")
	b.check("french.csv", "code,label_fr\n20,Tissus\n30,Outils\n")
	b.press("How it is applied")
	b.click(named("partial"))
	b.look("panel-partial")
	b.press("Check the file")
	b.sees("It is partial", "2 updated", "0 deprecated", "Label (fr) Tissus")
	b.look("import-partial")
	b.follow("Commit 2 changes")
	b.follow("Codes")
	b.sees("French 16%", "Packaging")

	// The publisher's columns outlast the translation and an edited export.
	export := string(must(os.ReadFile(b.download("CSV", "goods.csv")))(t))
	b.follow("Imports")
	b.check("edited.csv", strings.Replace(export, "Packaging", "Boxes", 1))
	b.sees("an export from Acuan")
	b.look("panel-export")
	b.press("Check the file")
	b.sees("Packaging → Boxes")
	b.follow("Commit 1 change")
	b.follow("Imports")
	b.check("goods-2.csv", goods)
	b.sees("These are the columns of the last import")
}

func TestATreeIsReadByPrefixAndACrosswalkAsLinks(t *testing.T) {
	s := newSite(t)
	s.load("tariff", "tariff.csv", "code,name\n5208,Woven cotton\n5209,Heavy woven cotton\n")
	s.createSet("goods")
	b := s.signedIn(access.Steward)
	b.openPage("/imports?valueSet=goods")
	b.check("goods.csv", "code,name,tariff\n20,Textiles,\n20.1,Batik,5208\n20.1,Batik,5209\n")
	b.press("Tree, order and joined columns")
	b.click(named("parentByPrefix"))
	b.press("Descriptions, metadata and links")
	b.choose("link", "tariff")
	b.press("Check the file")
	b.sees("2 created", "Parent 20", "The commit declares a link")
	b.look("import-links")
	b.follow("Commit 2 changes")
	b.openPage("/codes/view?valueSet=goods&code=20.1")
	b.sees("5208 Woven cotton", "5209 Heavy woven cotton")
}

func TestATreeIsReadByLevels(t *testing.T) {
	s := newSite(t)
	s.createSet("activities")
	b := s.signedIn(access.Steward)
	b.openPage("/imports?valueSet=activities")
	b.check("activities.csv", "Section,Division,Activity\nA,,Agriculture\n,01,Crops\n")
	b.choose("label", "Activity")
	b.press("Tree, order and joined columns")
	b.choose("levels", "Section")
	b.do("adding a level", chromedp.Click(control("Add a level")), chromedp.KeyEvent("Div"))
	b.press("Check the file")
	b.sees("2 created", "01 Crops Label (en) Crops Parent A")
}
