//go:build deploy && unix

package deploytest

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/internal/testkit/proctest"
)

const (
	taxPath    = "/value-sets/tax"
	regionPath = "/value-sets/region"
	lockKeys   = `{"resource":"item-product","lock_keys":[{"key":"name","value":"kept"}]`
)

var exportFormats = []string{"csv", "xlsx", "json"}

// releasedData is what a user of the released version has stored, and has been told.
type releasedData struct {
	t            *testing.T
	acme, globex user
	revoked      user

	writes  transcript // each must be replayed
	pinned  transcript // these answers hold for good
	current transcript // these hold until the next write

	committedImport, pendingImport answer
	overrideID                     string
	lastEventCursor                string
	lockToken                      string
	exports                        string // a folder
}

// fillReleased uses every kind of thing that the released version stores. It leaves the server running.
func fillReleased(t *testing.T, env []string) (*releasedData, *proctest.Server) {
	released := proctest.Released(t)
	released.Run(t, env, "contributions", "sync")
	server := released.Start(t, env)
	d := &releasedData{
		t:       t,
		acme:    signIn(t, released, env, server, "acme"),
		globex:  signIn(t, released, env, server, "globex"),
		revoked: signIn(t, released, env, server, "acme"),
		exports: t.TempDir(),
	}
	released.Run(t, env, "token", "revoke", d.revoked.Token)

	d.addPeriods()
	d.addImports()
	d.addTenantRows()
	d.addStockAndLock()
	for _, format := range exportFormats {
		for _, set := range []string{"tax", "region"} {
			file := filepath.Join(d.exports, set+"."+format)
			released.Run(t, env, "export", set, "--output", file)
			released.Run(t, env, "import", "then_"+set+"_"+format, file, "--create", "--commit")
		}
	}
	time.Sleep(time.Second) // until then the server need not know what the commands wrote
	d.askAboutThePresent(d.acme)
	d.askAboutThePresent(d.globex)
	d.lastEventCursor = d.acme.answer(proctest.Get(proctest.Lists + "/events?limit=10000")).nextCursor
	return d, server
}

// write makes a change that must succeed, and then asks about the state that it leaves.
func (d *releasedData) write(u user, method, path, body string) answer {
	d.t.Helper()
	call := proctest.Call{Method: method, Path: proctest.Lists + path, Key: fmt.Sprint("released-", len(d.writes)), Body: body}
	u.send(call)
	got := u.answer(call) // a replay, which Redis now has too
	d.writes = append(d.writes, exchange{by: u, call: call, answer: got})
	d.pinAnswers(u, "tax", "S")
	d.pinAnswers(u, "region", "JK")
	return got
}

// pinAnswers asks again by the revision of each of today's answers, and by the time.
func (d *releasedData) pinAnswers(u user, set, code string) {
	d.t.Helper()
	one := "/resolve?valueSet=" + set + "&code=" + code
	all := "/tenant-codes?mode=resolved&includeDeprecated=true&valueSet=" + set
	for _, asOf := range []string{"", "&asOf=2024-12-30", "&asOf=2099-06-01"} {
		revision := u.answer(proctest.Get(proctest.Lists+one+asOf)).text("code", "revision")
		if revision == "" {
			continue
		}
		byRevision := "&revision=" + url.QueryEscape(revision)
		d.pinned.get(u, one+byRevision)
		d.pinned.get(u, all+byRevision+asOf+"&locale=id")
	}
	time.Sleep(2 * time.Millisecond) // instants are kept to the millisecond
	d.pinned.get(u, all+"&knownAt="+time.Now().UTC().Format("2006-01-02T15:04:05.000Z"))
	time.Sleep(2 * time.Millisecond)
}

func (d *releasedData) addPeriods() {
	d.write(d.acme, http.MethodPost, "/value-sets", `{"key":"tax","name":"Tax","overridePolicy":"tenant_extend_and_override",
		"timeZone":"Asia/Jakarta","validationSchema":{"properties":{"rate":{"type":"number"}}}}`)
	for _, code := range []string{
		`{"code":"S","validTo":"2024","metadata":{"rate":11.0},"labels":[{"locale":"en","label":"VAT 11%"}]}`,
		`{"code":"S","validFrom":"2025","validTo":"2098","metadata":{"rate":12.0},"labels":[{"locale":"en","label":"VAT 12%"},{"locale":"id","label":"PPN 12%"}]}`,
		`{"code":"S","validFrom":"2099","labels":[{"locale":"en","label":"VAT 13%"}]}`,
		`{"code":"Z","sortOrder":5,"metadata":{"rate":0,"box":"A"},"labels":[{"locale":"en","label":"Zero","description":"Exports"}]}`,
		`{"code":"OLD","labels":[{"locale":"en","label":"Old"}]}`,
		`{"code":"R","validTo":"2098","labels":[{"locale":"en","label":"Reduced"}]}`,
		`{"code":"R","validFrom":"2099","labels":[{"locale":"en","label":"Reduced again"}]}`,
	} {
		d.write(d.acme, http.MethodPost, taxPath+"/codes", code)
	}
	d.write(d.acme, http.MethodDelete, taxPath+"/codes/OLD", fmt.Sprintf(`{"reason":"merged","supersededByCodeId":%q}`, d.codeID(taxPath, "Z")))
	d.write(d.acme, http.MethodDelete, taxPath+"/codes/R", `{"reason":"suspended"}`)

	// An answer's revision gains a part when a date that was set in advance arrives.
	soon := time.Now().Add(time.Second)
	d.write(d.acme, http.MethodPost, taxPath+"/codes",
		fmt.Sprintf(`{"code":"NEW","validFrom":%q,"labels":[{"locale":"en","label":"New"}]}`, soon.UTC().Format(time.RFC3339Nano)))
	time.Sleep(time.Until(soon) + 10*time.Millisecond)
	d.pinAnswers(d.acme, "tax", "NEW")
}

func (d *releasedData) codeID(setPath, code string) string {
	return d.acme.answer(proctest.Get(proctest.Lists+setPath+"/codes/"+code)).text("code", "id")
}

func regions(jakarta string, further ...string) string {
	codes := append([]string{
		`{"code":"ID","labels":[{"locale":"en","label":"Indonesia"}]}`,
		fmt.Sprintf(`{"code":"JK","parent":"ID","metadata":{"zone":7},"labels":[{"locale":"en","label":%q},{"locale":"id","label":"DKI"}]}`, jakarta),
		`{"code":"BA","parent":"ID","labels":[{"locale":"en","label":"Bali"}]}`,
	}, further...)
	return `{"codes":[` + strings.Join(codes, ",") + `]}`
}

func importPath(dryRun answer) string { return regionPath + "/imports/" + dryRun.text("import", "id") }

func commitBody(dryRun answer) string {
	return fmt.Sprintf(`{"checksum":%q}`, dryRun.text("import", "checksum"))
}

func (d *releasedData) addImports() {
	commit := func(release string) answer {
		dryRun := d.write(d.acme, http.MethodPost, regionPath+"/imports", release)
		d.write(d.acme, http.MethodPost, importPath(dryRun)+"/commit", commitBody(dryRun))
		return dryRun
	}
	d.write(d.acme, http.MethodPost, "/value-sets", `{"key":"region","name":"Regions","overridePolicy":"tenant_extend_and_override"}`)
	commit(regions("Batavia", `{"code":"TT","parent":"ID","labels":[{"locale":"en","label":"East Timor"}]}`))
	mistake := commit(regions("Mistake"))
	d.write(d.acme, http.MethodPost, importPath(mistake)+"/rollback", "")
	d.committedImport = commit(regions("Djakarta"))
	d.pendingImport = d.write(d.acme, http.MethodPost, regionPath+"/imports", regions("Jakarta"))
}

func (d *releasedData) addTenantRows() {
	override := `{"valueSet":"tax","code":"Z","baseCodeId":%q,"metadata":{"box":"B"},"labels":[{"locale":"en","label":"Nil"}]}`
	d.overrideID = d.write(d.acme, http.MethodPost, "/tenant-codes", fmt.Sprintf(override, d.codeID(taxPath, "Z"))).text("tenantCode", "id")
	// The released version leaves an override where it was when its baseline code moves.
	d.write(d.acme, http.MethodPatch, taxPath+"/codes/Z", `{"sortOrder":-9}`)
	d.write(d.acme, http.MethodPut, regionPath+"/selection", `{"codes":["ID","JK"]}`)

	own := `{"valueSet":"tax","code":%q,"labels":[{"locale":"en","label":"Our own"}]}`
	withdrawn := d.write(d.globex, http.MethodPost, "/tenant-codes", fmt.Sprintf(own, "GONE")).text("tenantCode", "id")
	d.write(d.globex, http.MethodDelete, "/tenant-codes/"+withdrawn, `{"reason":"unused"}`)
	d.write(d.globex, http.MethodPost, "/tenant-codes", fmt.Sprintf(own, "LUX"))
	d.write(d.acme, http.MethodPost, taxPath+"/codes", `{"code":"LUX","labels":[{"locale":"en","label":"Luxury"}]}`)
}

func (d *releasedData) addStockAndLock() {
	create := proctest.Post(proctest.Inventory+"/item-product/create", "released-product", `{"product_code":"P","product_name":"P","stock":40}`)
	d.writes = append(d.writes, exchange{by: d.acme, call: create, answer: d.acme.answer(create)})
	d.lockToken = d.acme.answer(proctest.Post(proctest.Inventory+"/lock/acquire", "", lockKeys+`,"ttl":300,"owner":"released"}`)).text("lock_token")
}

func (d *releasedData) askAboutThePresent(u user) {
	for _, set := range []string{"tax", "region", "currency"} {
		for _, options := range []string{"", "&locale=id-ID", "&includeDeprecated=true", "&asOf=2024-12-30", "&asOf=2099-06-01"} {
			d.current.get(u, "/tenant-codes?mode=resolved&valueSet="+set+options)
		}
		d.current.get(u, "/value-sets/"+set)
		d.current.get(u, "/value-sets/"+set+"/selection")
		for _, list := range []string{
			"/tenant-codes?mode=resolved&valueSet=%s", "/tenant-codes?mode=resolved&sort=label&valueSet=%s", "/search?q=a&valueSet=%s",
			"/tenant-codes?includeDeprecated=true&valueSet=%s", "/value-sets/%s/codes?includeDeprecated=true",
			"/value-sets/%s/imports?", "/events?valueSet=%s", "/audit?valueSet=%s",
		} {
			d.current.getPages(u, fmt.Sprintf(list, set)+"&limit=2")
		}
	}
	for _, list := range []string{
		"/value-sets?", "/events?", "/audit?", taxPath + "/codes/Z/history?", regionPath + "/codes/JK/history?",
		regionPath + "/diff?from=1&to=5", importPath(d.committedImport) + "/changes?", importPath(d.pendingImport) + "/changes?",
	} {
		d.current.getPages(u, list+"&limit=2")
	}
	d.current.get(u, taxPath+"/codes/S/periods")
	validate := proctest.Post(proctest.Lists+"/validate", "", `{"items":[{"valueSet":"tax","code":"OLD"},{"valueSet":"tax","code":"GONE"},
		{"valueSet":"tax","code":"R","asOf":"2099-06-01"},{"valueSet":"region","code":"BA"},{"valueSet":"region","code":"TT"}]}`)
	d.current = append(d.current, exchange{by: u, call: validate, answer: u.answer(validate)})
}

// releasedPage returns a block of SQL from the released version's docs.
func releasedPage(t *testing.T, page, with string) string {
	text, err := os.ReadFile(filepath.Join(proctest.ReleasedSource(t), page))
	must(t, err)
	return blockOf(t, string(text), "sql", with)
}
