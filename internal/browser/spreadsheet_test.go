package browser

import (
	"context"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// download saves what a link of the Export menu gives, as the browser's session gets it.
func (b tab) download(link, name string) string {
	b.t.Helper()
	evaluate[bool](b, `window.downloaded = null, fetch([...document.links].find(a => a.textContent == "`+link+`").href)
		.then(answer => answer.bytes()).then(bytes => window.downloaded = btoa(String.fromCharCode(...bytes))), true`)
	b.until("window.downloaded != null")
	return file(b.t, name, string(must(base64.StdEncoding.DecodeString(evaluate[string](b, "window.downloaded")))(b.t)))
}

// resave has LibreOffice open a file and save it in a format.
func resave(t *testing.T, path, format string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	profile := "-env:UserInstallation=file://" + t.TempDir()
	dir := t.TempDir()
	out, err := exec.CommandContext(ctx, "soffice", profile, "--headless", "--convert-to", format, "--outdir", dir, path).CombinedOutput()
	saved, _ := os.ReadDir(dir)
	if err != nil || len(saved) != 1 {
		t.Fatalf("LibreOffice (on Debian: apt install libreoffice-calc-nogui) saved %d files: %v\n%s", len(saved), err, out)
	}
	return filepath.Join(dir, saved[0].Name())
}

func TestAnExportSurvivesLibreOffice(t *testing.T) {
	s := newSite(t)
	// A spreadsheet would take these for numbers, dates and formulas.
	s.load("goods", "goods.csv", goods+"007,,=1+1,,,,\n1e3,,1/2,,,2020-02-29,\n12345678901234567890,,\"Two\nlines\",,,,\n")
	b := s.signedIn("steward")
	b.openPage("/codes?valueSet=goods")
	export := b.download("Excel workbook", "goods.xlsx")
	for _, format := range []string{"xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"} {
		b.openPage("/imports?valueSet=goods")
		b.pick(resave(t, export, format))
		b.sees("Check the file")
		b.press("Check the file")
		b.sees("There is nothing to commit")
	}
}

func TestChoicesOutlastARenamedSheet(t *testing.T) {
	// LibreOffice names the sheet after the file.
	workbook := func(name string) string { return resave(t, file(t, name, "Nr,Kort,Lang\nA1,Ant,Antwerpen\n"), "xlsx") }
	s := newSite(t)
	s.createSet("regions")
	b := s.signedIn("steward")
	b.openPage("/imports?valueSet=regions")
	b.pick(workbook("2025.csv"))
	b.sees("Check the file")
	b.choose("code", "Nr")
	b.choose("label", "Lang")
	b.press("Check the file")
	b.follow("Commit 1 change")
	b.follow("Imports")
	b.pick(workbook("2026.csv"))
	b.sees("These are the columns of the last import")
	b.holds("label", "Lang")
}
