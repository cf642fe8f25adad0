//go:build deploy && unix

package deploytest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/internal/testkit/proctest"
)

// A user is one tenant's steward, on one server.
type user struct {
	proctest.Client
	t      *testing.T
	tenant string
}

func signIn(t *testing.T, p proctest.Program, env []string, server *proctest.Server, tenant string) user {
	t.Helper()
	token := p.Run(t, env, "token", "create", "--tenant", tenant, "--role", "steward")
	return user{proctest.Client{HTTP: &http.Client{Timeout: time.Minute}, URL: server.URL(), Token: token}, t, tenant}
}

func (u user) retrying() user {
	u.HTTP = &http.Client{Timeout: time.Minute, Transport: &idempotency.Transport{MaxAttempts: 100, MaxBackoff: 200 * time.Millisecond}}
	return u
}

func ask[T any](u user, call proctest.Call) proctest.Reply[T] {
	u.t.Helper()
	reply, err := proctest.Send[T](u.t.Context(), u.Client, call)
	must(u.t, err)
	return reply
}

func (u user) send(call proctest.Call) string {
	u.t.Helper()
	return string(ask[json.RawMessage](u, call).Data)
}

type resolved struct{ Label, Revision string }

func (u user) resolve(query string) resolved {
	u.t.Helper()
	return ask[struct{ Code resolved }](u, proctest.Get(proctest.Lists+"/resolve?"+query)).Data.Code
}

func (u user) wantLabel(query, want string) {
	u.t.Helper()
	if got := u.resolve(query).Label; got != want {
		u.t.Errorf("%s: %s has the label %q, want %q", u.tenant, query, got, want)
	}
}

func (u user) wantReplay(call proctest.Call, first string) {
	u.t.Helper()
	if again := ask[json.RawMessage](u, call); !again.Replayed || string(again.Data) != first {
		u.t.Errorf("%s: replayed is %v, with %s after %s", call.Path, again.Replayed, again.Data, first)
	}
}

func addCode(set, code, label string) proctest.Call {
	return proctest.Post(proctest.Lists+"/tenant-codes", "add-"+set+"-"+code,
		fmt.Sprintf(`{"valueSet":%q,"code":%q,"labels":[{"locale":"en","label":%q}]}`, set, code, label))
}

// importList commits a release that is large enough to be copied in bulk, and returns the import's id.
func importList(t *testing.T, env []string, set, label string, flags ...string) string {
	t.Helper()
	var list strings.Builder
	list.WriteString("code,label_en\n")
	for i := range 3000 {
		fmt.Fprintf(&list, "C%d,%s\n", i, label)
	}
	file := filepath.Join(t.TempDir(), "list.csv")
	must(t, os.WriteFile(file, []byte(list.String()), 0o600))
	var result struct{ Import struct{ ID string } }
	must(t, json.Unmarshal([]byte(proctest.Run(t, env, append([]string{"import", set, file, "--commit", "--json"}, flags...)...)), &result))
	return result.Import.ID
}

// journey imports, rolls back, writes, replays, resolves and locks, on a new set.
func journey(t *testing.T, env []string, set string, users ...user) {
	t.Helper()
	importList(t, env, set, "first", "--create")
	second := importList(t, env, set, "second")
	users[0].send(proctest.Post(proctest.Lists+"/value-sets/"+set+"/imports/"+second+"/rollback", "back-"+set, ""))
	for _, u := range users {
		add := addCode(set, "OWN", u.tenant)
		u.wantReplay(add, u.send(add))
		u.wantLabel("code=OWN&valueSet="+set, u.tenant)
		u.wantLabel("code=C7&valueSet="+set, "first")
		u.wantLabel("code=C7&revision=3.0&valueSet="+set, "second")
		u.send(proctest.Call{Method: http.MethodPut, Path: proctest.Lists + "/value-sets/" + set + "/selection", Key: "select-" + set, Body: `{"codes":["C7"]}`})
		wantText(t, u.send(proctest.Get(proctest.Lists+"/events?valueSet="+set)), "import.rolled-back", "tenant-code.created")
		wantText(t, u.send(proctest.Get(proctest.Lists+"/audit?valueSet="+set+"&code=OWN")), add.Key)
		u.editCode(set)
		u.adjustStock(set)
		u.lock(set)
	}
}

func (u user) editCode(set string) {
	u.t.Helper()
	id := ask[struct{ TenantCode struct{ ID string } }](u, addCode(set, "EDITED", "before")).Data.TenantCode.ID
	u.send(proctest.Call{
		Method: http.MethodPatch, Path: proctest.Lists + "/tenant-codes/" + id, Key: "edit-" + set, Body: `{"labels":[{"locale":"en","label":"after"}]}`,
	})
	u.wantLabel("code=EDITED&valueSet="+set, "after")
}

func (u user) adjustStock(name string) {
	u.t.Helper()
	const products = proctest.Inventory + "/item-product/"
	id := ask[struct {
		ID string `json:"item_product_id"`
	}](u, proctest.Post(products+"create", "product-"+name, fmt.Sprintf(`{"product_code":%q,"product_name":"P","uom":"pcs","stock":40}`, name))).Data.ID
	adjust := proctest.Post(products+"adjust", "adjust-"+name, fmt.Sprintf(`{"item_product_id":%q,"adjustments":[{"field":"stock","value":2}]}`, id))
	u.wantReplay(adjust, u.send(adjust))
	wantText(u.t, u.send(proctest.Post(products+"first", "", fmt.Sprintf(`{"where":{"key":"item_product_id","value":%q}}`, id))), `"stock":42`)
}

func (u user) lock(name string) {
	u.t.Helper()
	const locks = proctest.Inventory + "/lock/"
	keys := fmt.Sprintf(`{"resource":"item-product","lock_keys":[{"key":"name","value":%q}]`, name)
	acquire := proctest.Post(locks+"acquire", "", keys+`,"ttl":60,"owner":"first"}`)
	token := ask[struct {
		Token string `json:"lock_token"`
	}](u, acquire).Data.Token
	_, err := proctest.Send[json.RawMessage](u.t.Context(), proctest.Client{HTTP: http.DefaultClient, URL: u.URL, Token: u.Token}, acquire)
	wantText(u.t, fmt.Sprint(err), "status 409", "first")
	wantText(u.t, u.send(proctest.Post(locks+"release", "", keys+fmt.Sprintf(`,"lock_token":%q}`, token))), `"released_keys":1`)
}

// serve starts the example server, and takes two tenants through the journey.
func serve(t *testing.T, env []string) (*proctest.Server, []user) {
	t.Helper()
	proctest.Run(t, env, "contributions", "sync")
	server, example := proctest.Start(t, env), proctest.Example(t)
	users := []user{signIn(t, example, env, server, "acme"), signIn(t, example, env, server, "globex")}
	journey(t, env, "list", users...)
	return server, users
}
