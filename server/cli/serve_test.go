package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/lock"
	"github.com/acuan/acuan/server/cli"
)

const api = "/api/v1/reference-data"

var curlLine = regexp.MustCompile(`curl -H "Authorization: Bearer (\S+)" "(\S+)"`)

func TestAFreshFolderNeedsNoSetUpAndKeepsItsData(t *testing.T) {
	t.Parallel()
	sh := embedded(t, withSamples)
	contains(t, sh.ok("resolve", "currency", "IDR", "--locale", "id"), "Rupiah Indonesia")

	first := sh.serve("--log-level", "debug")
	curl := curlLine.FindStringSubmatch(first.stdout.String())
	if curl == nil {
		t.Fatalf("no curl line in:\n%s", first.stdout)
	}
	token := curl[1]
	contains(t, fetch(curl[2], token), "200 OK", "Indonesian Rupiah")
	contains(t, first.stdout.String(), first.url+"/admin/login?once=acuan_link_")
	sh.ok("import", "colour", file(t, "colours.csv", "code,label\nR,Red\n"), "--create", "--commit")
	must(t, first.stop())
	lacks(t, first.stderr.String(), "acuan_token_", "acuan_link_")

	second := sh.serve()
	lacks(t, second.stdout.String(), "acuan_token_", "acuan_link_")
	contains(t, fetch(second.url+api+"/resolve?valueSet=colour&code=R", token), "200 OK", "Red")
	contains(t, sh.ok("admin-link", "--addr", ":4000"), "http://localhost:4000/admin/login?once=acuan_link_")
	contains(t, sh.ok("with-database", "sh", "-c", "echo $PGUSER $PGDATABASE"), "postgres acuan")
	contains(t, sh.fails("with-database", "--", "sh", "-c", "exit 3").stderr, "exit status 3")
}

func TestTheFirstCurlLineWorksWithoutContributions(t *testing.T) {
	t.Parallel()
	curl := curlLine.FindStringSubmatch(embedded(t, cli.App{}).serve().stdout.String())
	contains(t, fetch(curl[2], curl[1]), "200 OK")
}

func TestAnOutsideDatabaseIsMigratedAndSyncedOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	app, migrated := withSamples, false
	app.Migrate = func(context.Context, *pgxpool.Pool) error { migrated = true; return nil }
	sh := shell{t, app, []string{"--database-url", pgtest.URL(pgtest.New(t))}}
	contains(t, sh.fails("--addr", "127.0.0.1:0").stderr, "migration is due", "migrate command")
	contains(t, sh.fails("token", "list").stderr, "migration is due")
	if sh.ok("migrate"); !migrated {
		t.Error("the program's own tables were not migrated")
	}

	unsynced := sh.serve()
	contains(t, unsynced.stderr.String(), "a sync is due", "currency")
	lacks(t, unsynced.stdout.String(), "acuan_token_")
	contains(t, sh.ok("contributions", "sync", "--dry-run"), "currency: a new set; 5 created", "dry run")
	contains(t, sh.ok("contributions", "sync"), "currency: a new set; 5 created")
	contains(t, sh.ok("contributions", "sync"), "currency: 0 created")
	lacks(t, sh.serve().stderr.String(), "sync")

	sh.app.CheckSchema = func(context.Context, *pgxpool.Pool) error { return errors.New("the stock tables are old") }
	contains(t, sh.fails("--addr", "127.0.0.1:0").stderr, "the stock tables are old")
	contains(t, sh.fails("with-database", "true").stderr, "DATABASE_URL is set")
}

func TestContributionsAreCheckedWithoutADatabase(t *testing.T) {
	t.Parallel()
	sh := shell{t, withSamples, []string{"--database-url", "postgres://127.0.0.1:1/none"}}
	contains(t, sh.ok("contributions", "check"), "No faults in 3 value sets")
	sh.app.Contributions = []contribution.Module{withSamples.Contributions[0], {Name: "rival", ValueSets: []contribution.ValueSet{{Key: "currency"}}}}
	contains(t, sh.fails("contributions", "check").stderr, "already declared", "name")
}

func TestTokensAreCreatedListedAndRevoked(t *testing.T) {
	t.Parallel()
	sh := outside(t, cli.App{})
	token := sh.ok("token", "create", "--tenant", "acme", "--role", "editor", "--subject", "billing", "--expires", "90d")
	if !regexp.MustCompile(`^acuan_token_\w+\n$`).MatchString(token) {
		t.Fatalf("token create printed %q", token)
	}
	other := decode[struct{ ID, Token string }](t, sh.ok("token", "create", "--tenant", "other", "--role", "reader", "--json"))
	list := sh.ok("token", "list", "--tenant", "acme")
	contains(t, list, "billing", "editor", "active until "+time.Now().UTC().AddDate(0, 0, 90).Format("2006"))
	lacks(t, list, "acuan_token_", other.ID)

	contains(t, sh.ok("token", "revoke", other.ID), "tenant other is revoked")
	v := sh.serve()
	contains(t, fetch(v.url+api+"/value-sets", token), "200 OK")
	contains(t, fetch(v.url+api+"/value-sets", other.Token), "401")
	contains(t, sh.ok("token", "revoke", strings.TrimSpace(token)), "tenant acme is revoked")
	lacks(t, sh.fails("token", "revoke", "acuan_token_UNKNOWN").stderr, "UNKNOWN")
	contains(t, sh.fails("token", "create", "--tenant", "acme", "--role", "root").stderr, "steward")
}

// blocking is a program with a route that takes a lock and then waits to be let go.
type blocking struct {
	entered, proceed chan struct{}
	locker           *lock.Locker
}

var order = lock.Request{Namespace: "orders", Keys: []string{"17"}, TTL: time.Hour}

func newBlocking(t *testing.T) (*blocking, shell) {
	b := &blocking{entered: make(chan struct{}, 1), proceed: make(chan struct{})}
	return b, outside(t, cli.App{Mount: func(_ context.Context, mux *http.ServeMux, env cli.Env) error {
		b.locker = env.Locks.Locker
		mux.HandleFunc("/work", func(w http.ResponseWriter, r *http.Request) {
			_, err := env.Locks.Locker.TryAcquire(context.WithoutCancel(r.Context()), order)
			b.entered <- struct{}{}
			select {
			case <-b.proceed:
				fmt.Fprint(w, "finished ", err)
			case <-r.Context().Done():
			}
		})
		return nil
	}})
}

func TestShutdownFinishesRequestsAndReleasesLeases(t *testing.T) {
	t.Parallel()
	b, sh := newBlocking(t)
	v := sh.serve()
	answer := make(chan string)
	go func() { answer <- fetch(v.url+"/work", "") }()
	<-b.entered
	v.cancel()
	for strings.HasPrefix(fetch(v.url+"/healthz", ""), "200") {
		time.Sleep(5 * time.Millisecond)
	}
	close(b.proceed)
	contains(t, <-answer, "200 OK finished <nil>")
	must(t, v.wait())
	contains(t, fetch(sh.serve().url+"/work", ""), "finished <nil>")
}

func TestShutdownDoesNotWaitForEver(t *testing.T) {
	t.Parallel()
	b, sh := newBlocking(t)
	v := sh.serve("--shutdown-wait", "50ms")
	go fetch(v.url+"/work", "")
	<-b.entered
	if err := v.stop(); err == nil || !strings.Contains(err.Error(), "cut off") {
		t.Fatalf("serve ended with %v", err)
	}
	sh.serve()
	_, err := b.locker.TryAcquire(t.Context(), order)
	must(t, err)
}

func TestAClientThatNeverEndsItsHeaderIsCutOff(t *testing.T) {
	t.Parallel()
	v := outside(t, cli.App{}).serve("--slow-client", "0.2")
	conn, err := net.Dial("tcp", strings.TrimPrefix(v.url, "http://"))
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(9*time.Second)))
	fmt.Fprint(conn, "GET /healthz HTTP/1.1\r\nHost: loc")
	if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection is still open")
	}
}

func TestWithDatabaseIsNotLedToAnotherServer(t *testing.T) {
	t.Setenv("PGSERVICEFILE", file(t, "services", "[other]\nhost=127.0.0.1\nport=1\n"))
	t.Setenv("PGSERVICE", "other")
	t.Setenv("PGHOSTADDR", "127.0.0.1")
	contains(t, embedded(t, cli.App{}).ok("with-database", "sh", "-c", "echo [$PGSERVICE$PGHOSTADDR]"), "[]")
}
