package remote_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/remote"
	"github.com/acuan/acuan/server"
)

func TestAnswersAreTheServersAndFollowIt(t *testing.T) {
	n := newWorld(t)
	ctx := t.Context()
	c := open(t, n.config(""))
	c.want("acme", "Kilo")
	c.want("globex", "Kilogram")
	old, err := c.ResolveCode(ctx, "globex", set, "KG", refdata.Options{})
	check(t, err)

	startNode(t, n.pool).relabel("Kilogramme") // through another node
	c.await("globex", "Kilogramme")
	own := refdata.TenantCodeInput{ValueSet: set, BaseCodeID: old.CodeID, Code: "KG", Labels: en("Key")}
	check(t, errOf(n.CreateTenantCode(ctx, refdata.Actor{TenantID: "globex", Subject: "editor"}, own)))
	c.await("globex", "Key")
	c.want("acme", "Kilo")

	if again, err := c.ResolveCode(ctx, "globex", set, "KG", refdata.Options{Revision: old.Revision}); err != nil || again != old {
		t.Errorf("by its revision: got %+v, %v, want %+v", again, err, old)
	}
}

func TestASetThatIsMadeLaterArrives(t *testing.T) {
	n := newWorld(t)
	c := open(t, n.config("acme"))
	ask := func() error { return errOf(c.Snapshot(t.Context(), "acme", "later", refdata.Options{})) }
	if err := ask(); !errors.Is(err, refdata.ErrNotFound) {
		t.Fatalf("before it is made: %v", err)
	}
	check(t, errOf(n.CreateValueSet(t.Context(), steward, refdata.ValueSetInput{Key: "later", Name: "Later"})))
	eventually(t, "the set arrives", func() bool { return ask() == nil })
}

func TestAnEditTravelsAsADifference(t *testing.T) {
	n := newWorld(t)
	entries := make([]refdata.Entry, 3000)
	for i := range entries {
		entries[i] = refdata.Entry{Code: fmt.Sprint(i), Labels: []refdata.EntryLabel{{Locale: "en", Label: patch.Value(uuid.NewString())}}}
	}
	run, err := n.DryRunImport(t.Context(), steward, set, refdata.ImportInput{Codes: entries})
	check(t, err)
	ref := refdata.ImportRef{ValueSet: set, ID: run.Import.ID}
	check(t, errOf(n.CommitImport(t.Context(), steward, ref, refdata.CommitInput{Checksum: run.Import.Checksum})))
	c := open(t, n.config("acme"))
	c.want("", "Kilogram")

	before := n.sent.Load()
	n.relabel("edited")
	c.await("", "edited")
	if sent := n.sent.Load() - before; sent > 2000 {
		t.Errorf("one edit took %d bytes", sent)
	}
	check(t, errOf(n.RollbackImport(t.Context(), steward, ref)))
	eventually(t, "the deleted codes go", func() bool {
		all, err := c.Snapshot(t.Context(), "", set, refdata.Options{IncludeDeprecated: true})
		return err == nil && len(all.Codes) == 1
	})
}

func TestATenantsTokenReadsItsOwnTenant(t *testing.T) {
	c := open(t, newWorld(t).config("globex"))
	c.want("globex", "Kilogram")
	c.want("acme", "ACCESS_DENIED")
}

func TestWithTheServerDownItAnswersFromMemoryForAWhile(t *testing.T) {
	n := newWorld(t)
	config := n.config("")
	config.Preload = []string{set}
	config.PreloadTenants = []string{"acme"}
	patient := open(t, config)
	config.MaxStaleness = time.Second
	strict := open(t, config)

	n.link.Refuse()
	patient.awaitConnected(false)
	patient.want("acme", "Kilo")
	patient.want("globex", unavailable) // and not the baseline's answer
	if err := errOf(patient.Snapshot(t.Context(), "acme", "unheard_of", refdata.Options{})); !errors.Is(err, refdata.ErrUnavailable) {
		t.Errorf("a set that it lacks: %v", err)
	}
	strict.await("acme", unavailable)

	n.relabel("meanwhile")
	n.link.Heal()
	patient.await("", "meanwhile")
	strict.await("", "meanwhile")
	patient.Close()
	patient.want("acme", unavailable)
}

func TestItGoesBackOnlyWhenWritesAreLost(t *testing.T) {
	n := newWorld(t)
	config := n.config("acme")
	backup := pgtest.Dump(t, n.pool)
	c := open(t, config)
	n.relabel("lost")
	c.await("", "lost")
	lost, err := c.Revision(t.Context(), "", set, refdata.Options{})
	check(t, err)
	n.relabel("lost too")
	c.await("", "lost too")
	check(t, errOf(c.Snapshot(t.Context(), "", set, refdata.Options{Revision: lost})))

	backup.Restore(t)
	c.await("", "Kilogram")
	n.relabel("again")
	n.relabel("and again")
	c.await("", "and again")
	if err := errOf(c.Snapshot(t.Context(), "", set, refdata.Options{Revision: lost})); !errors.Is(err, refdata.ErrInvalid) {
		t.Errorf("the lost revision gives %v", err)
	}
}

func TestBehindABalancerItNeverGoesBack(t *testing.T) {
	writer := newWorld(t)
	nodes := []*node{writer, startNode(t, writer.pool)}
	var requests atomic.Int64
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	balancer := httptest.NewServer(&httputil.ReverseProxy{Transport: transport, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: nodes[requests.Add(1)%2].http.Listener.Addr().String()})
	}})
	t.Cleanup(balancer.Close)
	config := writer.config("acme")
	config.URL = balancer.URL
	c := open(t, config)

	writer.relabel("00")
	c.await("", "00")
	last := "00"
	for i := 1; i <= 30; i++ {
		written := fmt.Sprintf("%02d", i)
		writer.relabel(written)
		eventually(t, "the edit arrives", func() bool {
			got := c.label("")
			if got < last {
				t.Fatalf("%q comes after %q", got, last)
			}
			last = got
			return got == written || i%5 != 0
		})
	}
}

func TestAWaitingClientDoesNotHoldUpAShutdown(t *testing.T) {
	n := newWorld(t)
	c := open(t, n.config("acme"))
	c.want("acme", "Kilo")
	n.relabel("edited")
	c.await("", "edited")
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	check(t, n.http.Config.Shutdown(ctx))
	c.awaitConnected(false)
	c.want("", "edited")
}

func TestNewSaysWhatIsWrong(t *testing.T) {
	n := newWorld(t)
	for want, change := range map[string]func(*remote.Config){
		"Config.URL":         func(c *remote.Config) { c.URL = "lists.example.com" },
		"Config.Token":       func(c *remote.Config) { c.Token = "" },
		"refuses the token":  func(c *remote.Config) { c.Token += "x" },
		"404":                func(c *remote.Config) { c.URL += "/elsewhere" },
		`no value set "nit"`: func(c *remote.Config) { c.Preload = []string{"nit"} },
		"all-tenants token":  func(c *remote.Config) { c.Preload, c.PreloadTenants = []string{set}, []string{"globex"} },
	} {
		config := n.config("acme")
		change(&config)
		if _, err := remote.New(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestTheAllTenantsTokenOpensNoPage(t *testing.T) {
	n := newWorld(t)
	secret := n.config("").Token
	token, err := server.FindToken(t.Context(), n.pool, secret)
	check(t, err)
	if _, err := server.CreateLink(t.Context(), n.pool, token.ID); err == nil || !token.AllTenants {
		t.Errorf("a link was made for %+v", token)
	}
	if _, _, err := server.CreateToken(t.Context(), n.pool, server.TokenInput{AllTenants: true, Role: access.Editor}); err == nil {
		t.Error("an editor was made for all tenants")
	}
	signIn := func(secret string) bool {
		form := url.Values{"token": {secret}}.Encode()
		request := httptest.NewRequest(http.MethodPost, "http://localhost/admin/login", strings.NewReader(form))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response := httptest.NewRecorder()
		n.http.Config.Handler.ServeHTTP(response, request)
		return len(response.Result().Cookies()) > 0
	}
	if signIn(secret) || !signIn(n.config("acme").Token) {
		t.Error("only a tenant's token should get a session")
	}
}
