package admin_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/acuan/acuan/refdata"
)

func TestCodesAreATreeUntilSearched(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(refdata.CodeInput{Code: "g", Parent: "mass", Labels: append(english("Gram"), refdata.Label{Locale: "ar", Label: "غرام"})})
	reader := s.as("acme reader")
	reader.open(inUnits("/codes")).says("Mass", "English 100%", "Arabic 33%").lacks("Kilogram")
	reader.open(inUnits("/codes", "parent", "mass", "locale", "ar")).says("All codes › Mass", "غرام", "Kilogram en")
	live := reader.with("HX-Request", "true")
	live.open(inUnits("/codes", "q", "KILO")).says("kg Kilogram Mass").lacks("Translations", "Gram")
	live.open(inUnits("/codes", "q", "zzz")).says("No code matches")
	if rows := live.open(inUnits("/codes", "parent", "mass", "depth", "1")).html; strings.Count(rows, `<tr data-depth="1"`) != 2 || strings.Contains(rows, "<table") {
		t.Errorf("the rows under a code are\n%s", rows)
	}

	must(s.service.DeprecateCode(s.ctx, someone, ref("mass"), refdata.Deprecation{Reason: "flat"}))(t)
	reader.open(inUnits("/codes")).says("Mass deprecated")
	reader.open(inUnits("/codes", "inForce", "1")).says("Kilogram").lacks("Mass")
	reader.get(inUnits("/codes", "asOf", "soon")).is(http.StatusBadRequest).says("not a date")
	reader.get(base + "/codes?valueSet=nope").is(http.StatusNotFound).says("nope")

	must(s.service.DeprecateValueSet(s.ctx, someone, "units", "gone"))(t)
	reader.open(inUnits("/codes", "parent", "mass")).click("kg").says("Kilogram")
}

func TestPagesLeadOnAndBack(t *testing.T) {
	t.Parallel()
	steward := newSite(t).as("acme steward")
	steward.check(list("code,name", 120)).click("Next").says("c050").submit().follow()
	third := steward.open(inUnits("/codes")).lacks("Previous").click("Next").click("Next").says("Page 3", "c100").lacks("c099", "Next")
	third.click("Previous").says("Page 2", "c050", "c099").click("Previous").says("Page 1", "c000")
	third.click("First").says("c000")
}

func TestAuditFilters(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.open(periodPage("/codes/edit", s.code("kg"))).submit("labels.en", "Kilo").follow()
	steward.open(base+"/audit").says("Kilogram → Kilo", "Mass", "someone")
	steward.open(inUnits("/audit", "code", "kg")).says("Kilogram → Kilo").lacks("Mass")
	steward.open(base + "/audit?actor=someone").says("Mass").lacks("→")
	steward.open(base + "/audit?code=kg").says("Choose a value set")
	s.as("globex reader").open(base+"/audit").says("Kilogram → Kilo").lacks("steward@acme", "someone")
}

// hostile would end an attribute, a text area or a title, and start a script.
const hostile = `"'></textarea></title><script>alert(1)</script>`

// newHostileSite has that text wherever people can put text, and something in every state.
func newHostileSite(t *testing.T) *site {
	s := newSite(t)
	by := refdata.Actor{TenantID: hostile, Subject: hostile}
	labels := []refdata.Label{{Locale: "en", Label: hostile, Description: hostile}}
	text := refdata.JSON(`"` + strings.ReplaceAll(hostile, `"`, `\"`) + `"`)
	must(s.service.CreateValueSet(s.ctx, by, refdata.ValueSetInput{Key: "fixed", Name: hostile, Description: hostile, ValidationSchema: `{"title":` + text + `}`}))(t)
	must(s.service.CreateCode(s.ctx, by, "fixed", refdata.CodeInput{Code: "one", Labels: labels}))(t)
	must(s.service.CreateValueSet(s.ctx, by, refdata.ValueSetInput{Key: "gone", Name: hostile}))(t)
	must(s.service.DeprecateValueSet(s.ctx, by, "gone", hostile))(t)
	code := s.add(refdata.CodeInput{Code: hostile, Labels: labels, Metadata: `{"a":` + text + `}`})
	s.add(refdata.CodeInput{Code: "javascript:alert(1)", Parent: hostile, Labels: labels})
	must(s.service.DeprecateCode(s.ctx, by, ref("kg"), refdata.Deprecation{Reason: hostile, SupersededByCodeID: code.ID}))(t)
	must(s.service.CreateTenantCode(s.ctx, by, refdata.TenantCodeInput{ValueSet: "units", BaseCodeID: code.ID, Code: hostile, Labels: labels}))(t)
	own := must(s.service.CreateTenantCode(s.ctx, by, refdata.TenantCodeInput{ValueSet: "units", Code: "own" + hostile, Labels: labels}))(t)
	must(s.service.DeprecateTenantCode(s.ctx, by, own.ID, hostile))(t)
	must(s.service.SelectCodes(s.ctx, by, "units", []string{hostile, "mass"}))(t)
	cell := strings.ReplaceAll(hostile, `"`, `""`)
	s.as("acme steward").check("code,name\n\"new" + cell + "\",\"" + cell + "\"\n").submit().follow()
	must(s.service.DryRunImport(s.ctx, by, "units", refdata.ImportInput{SourceProvenance: hostile, Codes: []refdata.Entry{{Code: "new" + hostile, Deprecated: true}}}))(t)
	return s
}

var (
	addresses = regexp.MustCompile(` (?:href|src)="([^"#]+)"`)
	wayBack   = regexp.MustCompile(`back=[^&]*&?`)
	inline    = regexp.MustCompile(`<script>|<style|<[^>]* (style|on[a-z]+)="`)
)

func (p page) isInert() page {
	p.t.Helper()
	if found := inline.FindString(p.html); found != "" {
		p.t.Fatalf("the page has %s:\n%s", found, p.html)
	}
	return p
}

// crawl opens everything that a user can reach by links, and returns the routes among it.
func (u user) crawl() (routes []string) {
	seen := map[string]bool{}
	for queue := []string{base + "/value-sets"}; len(queue) > 0; queue = queue[1:] {
		if seen[wayBack.ReplaceAllString(queue[0], "")] {
			continue
		}
		seen[wayBack.ReplaceAllString(queue[0], "")] = true
		if !strings.HasPrefix(queue[0], "/admin/") {
			u.t.Fatalf("a page refers to %s", queue[0])
		}
		p := u.open(queue[0])
		if route, ok := strings.CutPrefix(must(url.Parse(queue[0]))(u.t).Path, base); ok {
			routes = append(routes, route)
		}
		if strings.HasPrefix(p.Header().Get("Content-Type"), "text/html") {
			for _, found := range addresses.FindAllStringSubmatch(p.isInert().html, -1) {
				queue = append(queue, html.UnescapeString(found[1]))
			}
		}
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

var (
	readerRoutes = []string{"/audit", "/codes", "/codes/export", "/codes/view", "/tenant-codes", "/tenant-codes/export", "/tenant-imports", "/value-sets"}
	editorRoutes = slices.Concat(readerRoutes, []string{
		"/tenant-codes/edit", "/tenant-codes/extend", "/tenant-codes/override", "/tenant-codes/restore", "/tenant-codes/selection", "/tenant-codes/withdraw",
	})
	stewardRoutes = slices.Concat(editorRoutes, []string{
		"/codes/change", "/codes/deprecate", "/codes/edit", "/codes/new", "/codes/restore", "/imports", "/imports/rollback", "/imports/view",
		"/value-sets/deprecate", "/value-sets/edit", "/value-sets/new", "/value-sets/restore",
	})
)

func TestEachRoleIsOfferedWhatItMayDoAndTextStaysText(t *testing.T) {
	t.Parallel()
	s := newHostileSite(t)
	for role, allowed := range map[string][]string{"reader": readerRoutes, "editor": editorRoutes, "steward": stewardRoutes} {
		u := s.as(hostile + " " + role)
		equal(t, "the routes of a "+role, strings.Join(u.crawl(), " "), strings.Join(slices.Sorted(slices.Values(allowed)), " "))
		for _, route := range stewardRoutes {
			if !slices.Contains(allowed, route) && route != "/tenant-imports" { // a reader may look, as over the API
				u.get(inUnits(route)).is(http.StatusForbidden)
				if route != "/imports" && route != "/imports/view" {
					u.post(inUnits(route), url.Values{"_key": {"k"}}).is(http.StatusForbidden)
				}
			}
		}
		if role != "steward" {
			u.open(inUnits("/codes")).lacks("Import a file")
			u.post(inUnits("/imports/commit"), nil).is(http.StatusForbidden)
			u.upload("/imports/preview", "code,name\n", nil).is(http.StatusForbidden)
			u.upload("/imports/check", "code,name\n", nil).is(http.StatusForbidden)
		}
	}
	s.as("acme steward").open(base+"/tenant-codes?valueSet=fixed").says("as it is").lacks("Override", "Add a code", "Choose the selection")
}

func TestEchoedInputStaysText(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	steward := s.as("acme steward")
	steward.open(inUnits("/codes/new")).submit("code", hostile, "validFrom", hostile, "metadata", hostile, "labels."+hostile, hostile).isInert().says(hostile)
	for _, route := range []string{"/codes", "/codes/view", "/codes/new", "/tenant-codes", "/audit"} {
		for _, name := range []string{"q", "code", "parent", "locale", "asOf", "actor", "cursor", "done", "valueSet"} {
			if p := steward.get(inUnits(route, name, hostile)).isInert(); p.Code >= http.StatusInternalServerError {
				t.Errorf("%s with a bad %s: status %d", route, name, p.Code)
			}
		}
	}
	cell := `"` + strings.ReplaceAll(hostile, `"`, `""`) + `"`
	file := "code,name," + cell + "\na,b," + cell + "\n"
	preview := steward.upload("/imports/preview", file, nil).isInert().says(hostile)
	steward.upload("/imports/check", file, preview.fields("validFrom", hostile)).is(http.StatusBadRequest).isInert()
}
