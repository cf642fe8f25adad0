package admin_test

import (
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

var fixButtons = regexp.MustCompile(`name="fix" value="([^"]*)"[^>]*>([^<]*)<`)

// fix clicks the button that a fault offers, for the same file.
func (p page) fix(content, text string) page {
	p.t.Helper()
	for _, button := range fixButtons.FindAllStringSubmatch(p.html, -1) {
		if strings.Contains(html.UnescapeString(button[2]), text) {
			return p.upload("/imports/preview", content, p.fields("sameFile", "1", "fix", html.UnescapeString(button[1]))).is(http.StatusOK)
		}
	}
	p.t.Fatalf("no button %q:\n%s", text, p.text())
	return p
}

// checked has the file checked with the panel's choices and any edits, and opens the result.
func (p page) checked(content string, edits ...string) page {
	p.t.Helper()
	return p.open(p.upload("/imports/check", content, p.fields(edits...)).is(http.StatusNoContent).Header().Get("HX-Redirect"))
}

func TestTheCommonFileUnfoldsNothing(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	equal(t, "open groups", strings.Count(steward.upload("/imports/preview", list("code,name", 3), nil).html, `"more" open`), 0)
	equal(t, "open groups for a tree", strings.Count(steward.upload("/imports/preview", "code,name,parent\na,A,\nb,B,a\n", nil).html, `"more" open`), 1)
}

func TestChoicesOutlastAMendedFileAndAnEncodingDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	const latin = "x,y,z\ne,Caf\xe9,3\nf,Th\xe9,4\n"
	first := steward.upload("/imports/preview", latin, nil).lacks("--", "mapping").fix(latin, "windows-1252").says("Café")
	chosen := first.fields("code", "x", "label", "y", "meta", "z", "sheet", "Old name")

	mended := steward.upload("/imports/preview", "x,y,z\ne,Café,3\n", chosen).says("Café").lacks("Ã")
	kept := mended.fields()
	equal(t, "the choices", [4]string{kept.Get("code"), kept.Get("label"), kept.Get("meta"), kept.Get("encoding")}, [4]string{"x", "y", "z", ""})
	kept = steward.upload("/imports/preview", "x,y\ne,Café\n", chosen).fields()
	equal(t, "the choices that still fit", [3]string{kept.Get("code"), kept.Get("label"), kept.Get("meta")}, [3]string{"x", "y", ""})
	kept = steward.upload("/imports/preview", "x,y,z\ne,Caf\xe9,3\n", chosen).is(http.StatusBadRequest).fields()
	equal(t, "the choices under a fault", kept.Get("meta"), "z")
}

func TestChoicesOutlastGoingBackAndAnExport(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	const file = "nr,eng,ind\n1,Coffee,Kopi\n2,Tea,Cai\n"
	steward.check(file, "code", "nr", "label", "eng").submit().follow()
	export := steward.open(inUnits("/codes")).click("CSV").html
	steward.check(strings.Replace(export, "Tea", "Green tea", 1)).submit().follow()
	equal(t, "the publisher's column", steward.upload("/imports/preview", file, nil).fields().Get("label"), "eng")

	steward.check(file, "label", "ind")
	equal(t, "the column of the last check", steward.upload("/imports/preview", file, nil).fields().Get("label"), "ind")
}

func TestAHeaderRowIsChosenAndEveryRowIsAccountedFor(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	const file = "Regions,as of,2026\nLand,Nr,Naam,Soort,Staat\nBE,01,Antwerpen,regio,oud\nBE,02,Brussel,regio,\nNL,01,Utrecht,stad,\n"
	preview := steward.upload("/imports/preview", file, nil).says("1 Regions")
	preview = steward.upload("/imports/preview", file, preview.fields("headerRow", "2", "sameFile", "1"))
	preview.checked(file, "joinedCode", "{Land}-{Nr}", "label", "Naam", "where", "Soort", "whereTest", "!=", "whereValues", "stad",
		"deprecated", "Staat", "deprecatedValues", "oud", "keepOrder", "on").
		says("2 created", "BE-01", "Status deprecated", "Of 5 rows: 2 used", "1 title", "1 filtered")
	again := steward.upload("/imports/preview", file, nil).fields()
	equal(t, "what is remembered", [4]string{again.Get("joinedCode"), again.Get("whereTest"), again.Get("whereValues"), again.Get("deprecatedValues")},
		[4]string{"{Land}-{Nr}", "!=", "stad", "oud"})

	const bare = "11,Aceh\n12,Sumatera Utara\n13,Sumatera Barat\n"
	steward.upload("/imports/preview", bare, nil).fix(bare, "without a header").checked(bare, "code", "#1", "label", "#2").says("3 created", "Aceh")
}

func TestTreesAreReadByLevelsAndByPrefix(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	const levels = "top,sub,name\nA,,Food\n,A1,Rice\n"
	form := steward.upload("/imports/preview", levels, nil).fields("label", "name")
	form["levels"] = []string{"top", "sub"}
	steward.open(steward.upload("/imports/check", levels, form).is(http.StatusNoContent).Header().Get("HX-Redirect")).says("Rice Parent A")
	steward.check("code,name\n1,Food\n11,Rice\n", "parentByPrefix", "on").says("Rice Parent 1")
}
