package cli_test

import (
	"encoding/hex"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/server"
	"github.com/acuan/acuan/server/cli"
)

// apiClient calls one node with one token.
type apiClient struct {
	t          *testing.T
	url, token string
}

// send returns the status and the body. Its key follows from the request, so a repeat is a replay.
func (c apiClient) send(method, path, body string) string {
	c.t.Helper()
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.url+"/api/v1/reference-data"+path, strings.NewReader(body))
	must(c.t, err)
	r.Close = true
	r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.token))
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Idempotency-Key", uuid.NewSHA1(uuid.Nil, []byte(method+path+body)).String())
	response, err := http.DefaultClient.Do(r)
	must(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(c.t, err)
	return response.Status + " " + string(answer)
}

// change sends a request that must succeed, and returns the id of what it made.
func (c apiClient) change(method, path, body string) (id string) {
	c.t.Helper()
	answer := c.send(method, path, body)
	contains(c.t, answer, "200 OK")
	_, id, _ = strings.Cut(answer, `"id":"`)
	id, _, _ = strings.Cut(id, `"`)
	return id
}

// linesWith returns the lines of a dump that have a word, as text or among bytes.
func linesWith(dump, word string) (found []string) {
	for line := range strings.Lines(dump) {
		if strings.Contains(line, word) || strings.Contains(line, hex.EncodeToString([]byte(word))) {
			found = append(found, line)
		}
	}
	return found
}

func TestTenantExportAndErase(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, server.Migrate)
	sh := shell{t, cli.App{}, []string{"--database-url", pgtest.URL(pool)}}
	sh.ok("import", "unit", file(t, "units.csv", "code,name\nKG,Kilogram\nG,Gram\n"), "--create", "--commit")
	node := sh.serve()
	signIn := func(tenant, subject string) apiClient {
		return apiClient{t, node.url, sh.ok("token", "create", "--tenant", tenant, "--role", "steward", "--subject", subject)}
	}

	// All of the leaving tenant's text has the word "zebra".
	leaving, staying := signIn("zebra-corp", "zebra-ann"), signIn("globex", "gus")
	sh.ok("admin-link", "--tenant", "zebra-corp", "--subject", "zebra-bob")
	const extension = `{"valueSet":"unit","code":"zebra-box","parent":"KG","labels":[{"locale":"en","label":"zebra first"}]}`
	box := leaving.change("POST", "/tenant-codes", extension)
	leaving.change("PATCH", "/tenant-codes/"+box, `{"labels":[{"locale":"en","label":"zebra second"}]}`)
	leaving.change("PUT", "/value-sets/unit/selection", `{"codes":["G","zebra-box"]}`)
	leaving.change("POST", "/value-sets/unit/codes", `{"code":"T","labels":[{"locale":"en","label":"Tonne"}]}`)
	staying.change("POST", "/tenant-codes", `{"valueSet":"unit","code":"BAG","parent":"G","labels":[{"locale":"en","label":"Bag"}]}`)
	const resolve = "/resolve?valueSet=unit&code=zebra-box"
	contains(t, leaving.send("GET", resolve, ""), "zebra second")

	type labelled struct{ Labels []struct{ Label string } }
	type export struct {
		TenantID  string
		ValueSets []struct {
			ValueSet               string
			Selection              struct{ Codes []string }
			Codes, EarlierVersions []labelled
		}
		Audit []struct{ Message string }
	}
	text := sh.ok("tenant", "export", "zebra-corp")
	lacks(t, text, "globex", "BAG")
	exported := decode[export](t, text)
	unit := exported.ValueSets[0]
	if exported.TenantID != "zebra-corp" || unit.ValueSet != "unit" || len(unit.Selection.Codes) != 2 || len(exported.Audit) != 4 ||
		unit.Codes[0].Labels[0].Label != "zebra second" || unit.EarlierVersions[0].Labels[0].Label != "zebra first" {
		t.Errorf("the export is not all that the tenant has: %s", text)
	}

	sh.ok("import", "unit", file(t, "zebra.csv", "code,name\nzebra-bag,zebra third\n"), "--tenant", "zebra-corp")
	contains(t, pgtest.Dump(t, pool).SQL(t), "zebra first", "zebra.csv", hex.EncodeToString([]byte("zebra second")))
	contains(t, sh.fails("tenant", "erase", "zebra-corp").stderr, "--yes")
	contains(t, sh.ok("tenant", "erase", "zebra-corp", "--yes"), "1 code in 1 value set, 4 audit records and 2 tokens")
	dump := pgtest.Dump(t, pool).SQL(t)
	if left := linesWith(dump, "zebra"); len(left) > 0 {
		t.Errorf("a dump still has the tenant's text: %q", left)
	}
	lacks(t, sh.ok("token", "list"), "revoked")
	_, references, _ := strings.Cut(dump, "COPY acuan.code_references")
	references, _, _ = strings.Cut(references, `\.`)
	contains(t, references, "unit\tG\t")
	lacks(t, references, "KG", box)

	// A new token of that tenant and subject finds nothing in the node's memory or among its stored responses.
	returning := signIn("zebra-corp", "zebra-ann")
	for deadline := time.Now().Add(20 * time.Second); !strings.HasPrefix(returning.send("GET", resolve, ""), "404"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the node still answers with the erased code")
		}
	}
	contains(t, leaving.send("GET", resolve, ""), "401")
	contains(t, returning.send("POST", "/tenant-codes", extension), "410")
	contains(t, staying.send("GET", "/resolve?valueSet=unit&code=BAG", ""), "Bag")
	contains(t, staying.send("GET", "/resolve?valueSet=unit&code=T", ""), "Tonne")
	contains(t, staying.send("GET", "/audit?limit=1", ""), "tenant erased")
	contains(t, sh.ok("tenant", "erase", "nobody", "--yes"), "check the spelling")
}

func TestImportForATenant(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	own := file(t, "own.csv", "code,name\nKG,Kilo\nBOX,Box\n")
	contains(t, sh.fails("import", "unit", own, "--tenant", "acme corp", "--create").stderr, "--create")
	sh.ok("import", "unit", file(t, "units.csv", "code,name\nKG,Kilogram\n"), "--create", "--commit")
	// A variable that was not set must not send a tenant's file to the baseline.
	contains(t, sh.fails("import", "unit", own, "--tenant", "", "--commit").stderr, "must not be empty")

	checked := sh.ok("import", "unit", own, "--tenant", "acme corp")
	id := regexp.MustCompile(`commit unit (\S+) --tenant 'acme corp'`).FindStringSubmatch(checked)
	if id == nil {
		t.Fatalf("the next step does not name the tenant: %s", checked)
	}
	sh.fails("commit", "unit", id[1])
	contains(t, sh.ok("commit", "unit", id[1], "--tenant", "acme corp"), "rollback unit "+id[1]+" --tenant 'acme corp'")
	contains(t, sh.ok("resolve", "unit", "--tenant", "acme corp"), "Box")
	lacks(t, sh.ok("resolve", "unit"), "Box")
	sh.ok("rollback", "unit", id[1], "--tenant", "acme corp")
	lacks(t, sh.ok("resolve", "unit", "--tenant", "acme corp"), "Box")
}
