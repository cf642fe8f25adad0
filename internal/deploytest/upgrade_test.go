//go:build deploy && unix

package deploytest

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/acuan/acuan/internal/testkit/proctest"
	"github.com/acuan/acuan/internal/testkit/redistest"
)

func TestUpgradeFromTheReleasedVersion(t *testing.T) {
	t.Parallel()
	s, released := newSite(t), proctest.Released(t)
	env := append(s.env(), "CACHE_ENABLED=true", "REDIS_URL=redis://"+redistest.New(t).Addr())
	released.Run(t, []string{"DATABASE_URL=" + s.owner}, "migrate")
	psql(t, s.owner, releasedPage(t, operations, "GRANT USAGE ON SCHEMA acuan")+releasedPage(t, operations, "mini_inventory"))
	data, oldNode := fillReleased(t, env)

	s.install(t)
	proctest.Run(t, env, "contributions", "sync")
	newNode := proctest.Start(t, env)
	data.wantUnchanged(newNode)

	if shutsOutReleased(t, s) {
		must(t, oldNode.Stop())
		wantRefusal(t, released.Command(t, env, "token", "list"), "newer than this program")
		data.goOn(newNode, env)
		return
	}
	data.wantUnchanged(oldNode) // it has run through the migration
	must(t, oldNode.Stop())
	data.goOn(newNode, env)

	// The deploy is taken back, and made again.
	oldNode.Restart(t)
	data.pinned.wantSame(t, oldNode)
	u := data.globex
	u.URL = oldNode.URL()
	u.send(addCode("tax", "BACK", "taken back"))
	newNode.Restart(t)
	u.URL = newNode.URL()
	u.wantLabel("valueSet=tax&code=BACK", "taken back")
}

// shutsOutReleased reports whether some migration says that the released version cannot run.
func shutsOutReleased(t *testing.T, s site) bool {
	const eachTable = `SELECT format('SELECT version FROM acuan.%I WHERE version > 1', tablename)
		FROM pg_tables WHERE schemaname = 'acuan' AND tablename LIKE '%\_migrations' \gexec`
	return psql(t, s.owner, eachTable) != ""
}

func TestUpgradeOfTheEmbeddedDataFolder(t *testing.T) {
	t.Parallel()
	env := []string{"ACUAN_DATA_DIR=" + filepath.Join(t.TempDir(), "data")}
	data, oldNode := fillReleased(t, env)
	must(t, oldNode.Stop())

	newNode := proctest.Start(t, env)
	data.wantUnchanged(newNode)
	data.goOn(newNode, env)
}

func TestUpgradeOfRecordsKeptInRedisAlone(t *testing.T) {
	t.Parallel()
	redis := redistest.New(t)
	source := inCheckout(t, "internal/deploytest/testdata/redisonly/main.go")
	first := proctest.Build(t, proctest.ReleasedSource(t), source).Run(t, nil, redis.Addr(), "the released version")
	wantText(t, first, "201 /payments/1 paid by the released version", "sent by the released version")
	again := proctest.Build(t, inCheckout(t, "."), source).Run(t, nil, redis.Addr(), "today's version")
	if again != first {
		t.Errorf("the answers were:\n%s\nand their replays are:\n%s", first, again)
	}
}

func (d *releasedData) wantUnchanged(server *proctest.Server) {
	d.t.Helper()
	d.writes.wantSame(d.t, server)
	d.pinned.wantSame(d.t, server)
	d.current.wantSame(d.t, server)

	revoked := d.revoked
	revoked.URL = server.URL()
	if got := revoked.answer(proctest.Get(proctest.Lists + "/value-sets")); got.status != http.StatusUnauthorized {
		d.t.Errorf("a revoked token gets status %d", got.status)
	}
}

// goOn takes up, in today's program, the work that the released one left.
func (d *releasedData) goOn(server *proctest.Server, env []string) {
	t, u := d.t, d.acme
	u.URL = server.URL()

	_, err := proctest.Send[struct{}](t.Context(), u.Client, proctest.Post(proctest.Inventory+"/lock/acquire", "", lockKeys+`,"ttl":5,"owner":"other"}`))
	wantText(t, fmt.Sprint(err), "status 409", "released")
	wantText(t, u.send(proctest.Post(proctest.Inventory+"/lock/release", "", lockKeys+fmt.Sprintf(`,"lock_token":%q}`, d.lockToken))), `"released_keys":1`)

	u.send(proctest.Post(proctest.Lists+importPath(d.pendingImport)+"/commit", "today-commit", commitBody(d.pendingImport)))
	u.wantLabel("valueSet=region&code=JK", "Jakarta")
	u.send(proctest.Post(proctest.Lists+importPath(d.pendingImport)+"/rollback", "today-undo", ""))
	u.send(proctest.Post(proctest.Lists+importPath(d.committedImport)+"/rollback", "today-undo-older", ""))
	u.wantLabel("valueSet=region&code=JK", "Batavia")
	u.wantLabel("valueSet=region&code=TT", "East Timor")
	u.send(proctest.Call{
		Method: http.MethodPatch, Path: proctest.Lists + "/tenant-codes/" + d.overrideID, Key: "today-edit",
		Body: `{"labels":[{"locale":"en","label":"Nothing"}]}`,
	})
	u.wantLabel("valueSet=tax&code=Z", "Nothing")

	events := ask[struct {
		Events []struct{ CorrelationID string }
	}](u, proctest.Get(proctest.Lists+"/events?cursor="+url.QueryEscape(d.lastEventCursor))).Data.Events
	if got, want := fmt.Sprint(events), "[{today-commit} {today-undo} {today-undo-older} {today-edit}]"; got != want {
		t.Errorf("the events after the released version's cursor are %s, want %s", got, want)
	}
	d.pinned.wantSame(t, server)
	d.wantExportsToLoad(env)
}

// wantExportsToLoad imports each export, and wants what the released version made of it.
func (d *releasedData) wantExportsToLoad(env []string) {
	t := d.t
	for _, format := range exportFormats {
		for _, set := range []string{"tax", "region"} {
			name := set + "_" + format
			proctest.Run(t, env, "import", "now_"+name, filepath.Join(d.exports, set+"."+format), "--create", "--commit")
			then := proctest.Run(t, env, "export", "then_"+name, "--format", "csv")
			now := proctest.Run(t, env, "export", "now_"+name, "--format", "csv")
			if now != then || strings.Count(now, "\n") < 3 {
				t.Errorf("the released version read %s.%s as:\n%s\nand today's reads it as:\n%s", set, format, then, now)
			}
		}
	}
}
