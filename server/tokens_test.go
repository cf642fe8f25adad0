package server_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/testkit/pgtest"
	"github.com/acuan/acuan/internal/testkit/relay"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/server"
)

func TestATokenWorksAtOnceAndEndsWithinFiveSecondsOnEveryNode(t *testing.T) {
	t.Parallel()
	first := start(t, server.Config{})
	nodes := []*node{first, start(t, first.config)}
	token, secret := first.token("acme", access.Reader)
	other := first.secret("acme", access.Reader)
	for _, n := range nodes {
		n.get(oneCode, secret).want(t, 200)
		n.post(api+"/value-sets", secret, "k", newSet).want(t, 403)
		for _, bad := range []string{"", "x", secret + "A", secret[:len(secret)-1], strings.ToLower(secret)} {
			n.get(oneCode, bad).want(t, 401, "AUTH_REQUIRED")
		}
	}

	found, err := server.FindToken(t.Context(), first.config.Pool, secret)
	if err != nil || found != token {
		t.Fatalf("found %+v (%v), want %+v", found, err, token)
	}
	_, err = server.RevokeToken(t.Context(), first.config.Pool, token.ID)
	must(t, err)
	eventually(t, 5*time.Second, "both nodes refuse it", func() bool {
		return nodes[0].get(oneCode, secret).status == 401 && nodes[1].get(oneCode, secret).status == 401
	})
	nodes[1].get(oneCode, other).want(t, 200)
	start(t, first.config).get(oneCode, secret).want(t, 401)

	tokens, err := server.ListTokens(t.Context(), first.config.Pool)
	if err != nil || len(tokens) != 2 || tokens[0].RevokedAt.IsZero() || !tokens[1].RevokedAt.IsZero() || tokens[0].Subject == tokens[1].Subject {
		t.Errorf("the list is %+v (%v)", tokens, err)
	}
	if _, err := server.RevokeToken(t.Context(), first.config.Pool, uuid.New()); !errors.Is(err, server.ErrNoSuchToken) {
		t.Errorf("revoking an unknown token: %v", err)
	}
}

func TestATokenExpiresWithItsSessions(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{})
	expires := time.Now().Add(2 * time.Second)
	token, secret, err := server.CreateToken(t.Context(), n.config.Pool, server.TokenInput{TenantID: "acme", Role: access.Reader, ExpiresAt: expires})
	must(t, err)
	session, err := n.Sessions().Begin(t.Context(), secret)
	if status := n.get(oneCode, secret).status; (err != nil || status != 200) && time.Now().Before(expires) {
		t.Fatalf("before its expiry: %d, %v", status, err)
	}
	time.Sleep(time.Until(expires))
	n.get(oneCode, secret).want(t, 401)
	if _, err := n.Sessions().Lookup(t.Context(), session); !errors.Is(err, access.ErrUnauthenticated) {
		t.Errorf("its session: %v", err)
	}
	if _, err := server.CreateLink(t.Context(), n.config.Pool, token.ID); !errors.Is(err, server.ErrNoSuchToken) {
		t.Errorf("a link that could never work: %v", err)
	}
}

func TestBadTokenInputIsNamed(t *testing.T) {
	t.Parallel()
	pool := pgtest.New(t, server.Migrate)
	for want, in := range map[string]server.TokenInput{
		"tenant":     {Role: access.Reader},
		"tenant: ":   {TenantID: "a\x00", Role: access.Reader},
		"subject":    {TenantID: "a", Subject: "\xff", Role: access.Reader},
		"not a role": {TenantID: "a", Role: "root"},
		"expiry":     {TenantID: "a", Role: access.Reader, ExpiresAt: time.Now().Add(-time.Second)},
	} {
		if _, _, err := server.CreateToken(t.Context(), pool, in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

type pollCounter struct{ atomic.Int64 }

func (c *pollCounter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, q pgx.TraceQueryStartData) context.Context {
	if strings.Contains(q.SQL, "credential") {
		c.Add(1)
	}
	return ctx
}

func (*pollCounter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestUnknownTokensShareTheirQueries(t *testing.T) {
	t.Parallel()
	config := pgtest.New(t, server.Migrate).Config()
	var queries pollCounter
	config.ConnConfig.Tracer = &queries
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	must(t, err)
	t.Cleanup(pool.Close)
	n := start(t, server.Config{Pool: pool})

	began := time.Now()
	queries.Store(0)
	var callers sync.WaitGroup
	for range 500 {
		callers.Go(func() {
			for range 10 {
				if _, err := n.Authenticator().Authenticate(bearer("acuan_token_" + rand.Text())); !errors.Is(err, access.ErrUnauthenticated) {
					t.Errorf("an unknown token: %v", err)
				}
			}
		})
	}
	n.get(oneCode, n.secret("acme", access.Reader)).want(t, 200)
	callers.Wait()
	if got, most := queries.Load(), 10+int64(50*time.Since(began).Seconds()); got > most {
		t.Errorf("5,000 unknown tokens made %d queries, want at most %d", got, most)
	}
}

func TestReadsOutlastPostgreSQLForAWhile(t *testing.T) {
	t.Parallel()
	direct := pgtest.New(t, server.Migrate)
	link := relay.New(t, pgtest.Addr(direct))
	const staleness = 3 * time.Second
	n := start(t, server.Config{Pool: pgtest.Connect(t, pgtest.URLVia(direct, link.Addr())), Refdata: refdata.Config{MaxStaleness: staleness}})
	used, unused := n.secret("acme", access.Reader), n.secret("acme", access.Reader)
	n.get(oneCode, used).want(t, 200) // a poll during this first load leaves the set marked for another
	// Both answers rest on polls that began less than a second before this.
	lastPolled := time.Now()
	n.get(oneCode, used).want(t, 200)
	n.get("/readyz", "").want(t, 200)

	link.Refuse()
	n.get("/readyz", "").want(t, 503)
	n.get("/healthz", "").want(t, 200)
	n.get(oneCode, "acuan_token_UNKNOWN").want(t, 503)
	var last answer
	eventually(t, patience, "reads end", func() bool { last = n.get(oneCode, unused); return last.status != 200 })
	last.want(t, 503)
	if lasted := time.Since(lastPolled); lasted < staleness-time.Second {
		t.Errorf("reads went on for only %s, then: %s\n%s", lasted, last.body, n.log)
	}
	eventually(t, patience, "tokens can no longer be checked", func() bool {
		_, err := n.Authenticator().Authenticate(bearer(used))
		return err != nil && !errors.Is(err, access.ErrUnauthenticated)
	})

	link.Heal()
	eventually(t, patience, "it recovers", func() bool { return n.get(oneCode, used).status == 200 && n.get("/readyz", "").status == 200 })
}

func TestALinkSignsInOnce(t *testing.T) {
	t.Parallel()
	first := start(t, server.Config{})
	nodes := []*node{first, start(t, first.config)}
	token, _ := first.token("acme", access.Editor)
	path, err := server.CreateLink(t.Context(), first.config.Pool, token.ID)
	must(t, err)
	once := strings.TrimPrefix(path, "/admin/login?once=")
	first.get(oneCode, once).want(t, 401)

	sessions := make(chan string, 8)
	var browsers sync.WaitGroup
	for i := range cap(sessions) {
		browsers.Go(func() {
			if session, err := nodes[i%2].Sessions().Begin(t.Context(), once); err == nil {
				sessions <- session
			} else if !errors.Is(err, access.ErrUnauthenticated) {
				t.Error(err)
			}
		})
	}
	browsers.Wait()
	if len(sessions) != 1 {
		t.Fatalf("the link began %d sessions", len(sessions))
	}
	session := <-sessions
	for _, n := range nodes {
		if who, err := n.Sessions().Lookup(t.Context(), session); err != nil || who.Subject != token.Subject || who.Roles[0] != access.Editor {
			t.Errorf("the session is %+v (%v)", who, err)
		}
	}
	first.get(oneCode, session).want(t, 401)
	if _, err := first.Sessions().Begin(t.Context(), session); !errors.Is(err, access.ErrUnauthenticated) {
		t.Errorf("a session began another: %v", err)
	}
}

func TestALinkOpensTheAdminPagesUnderAPrefix(t *testing.T) {
	t.Parallel()
	// Without prepared statements, as behind an older PgBouncer.
	pool := pgtest.Connect(t, pgtest.URL(pgtest.New(t, server.Migrate))+"&default_query_exec_mode=exec")
	n := start(t, server.Config{Pool: pool, Prefix: "/lists"})
	token, _ := n.token("acme", access.Steward)
	path, err := server.CreateLink(t.Context(), pool, token.ID)
	must(t, err)
	signedIn := n.get("/lists"+path, "").want(t, 303).header
	cookie, _, _ := strings.Cut(signedIn.Get("Set-Cookie"), ";")
	contains(t, signedIn.Get("Location"), "/lists/admin/")
	n.get(signedIn.Get("Location"), "", "Cookie", cookie).want(t, 200, "unit_of_measure")
	if again := n.get("/lists"+path, "").header.Get("Set-Cookie"); again != "" {
		t.Errorf("the link worked twice: %s", again)
	}
	n.send("POST", "/lists/admin/logout", "", nil, "Cookie", cookie).want(t, 303)
	contains(t, n.get(signedIn.Get("Location"), "", "Cookie", cookie).header.Get("Location"), "/lists/admin/login")
}

func TestASessionEndsWithSignOutItsTokenOrAHundredLaterOnes(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{})
	token, secret := n.token("acme", access.Steward)
	begin := func() string {
		session, err := n.Sessions().Begin(t.Context(), " "+secret+"\n")
		must(t, err)
		return session
	}
	ended := func(session string) bool {
		_, err := n.Sessions().Lookup(t.Context(), session)
		return errors.Is(err, access.ErrUnauthenticated)
	}
	leaving, oldest := begin(), begin()
	for range 2 {
		must(t, n.Sessions().End(t.Context(), leaving))
	}
	if !ended(leaving) || ended(oldest) {
		t.Fatal("signing out must end that session, and no other")
	}
	second := begin()
	for range 99 {
		begin()
	}
	eventually(t, 5*time.Second, "the oldest ends", func() bool { return ended(oldest) })
	if ended(second) {
		t.Fatal("one of the newest hundred has ended")
	}
	_, err := server.RevokeToken(t.Context(), n.config.Pool, token.ID)
	must(t, err)
	eventually(t, 5*time.Second, "it ends with its token", func() bool { return ended(second) })
}

func TestNoSecretReachesTheDatabaseOrTheLog(t *testing.T) {
	t.Parallel()
	n := start(t, server.Config{})
	token, secret := n.token("acme", access.Steward)
	path, err := server.CreateLink(t.Context(), n.config.Pool, token.ID)
	must(t, err)
	session, err := n.Sessions().Begin(t.Context(), secret)
	must(t, err)
	n.get(path, "")
	n.get(path, "", "Cookie", admin.SessionCookie+"="+session)
	n.get(oneCode+"&access_token="+secret, secret)
	n.post(api+"/value-sets", secret, "k", newSet).want(t, 200)

	var stored string
	must(t, n.config.Pool.QueryRow(t.Context(), `SELECT string_agg(c::text || encode(hash, 'escape'), '') FROM acuan.credentials c`).Scan(&stored))
	contains(t, n.log.String(), "path=/admin/login")
	for _, hidden := range []string{secret, path, session} {
		if random := hidden[len(hidden)-20:]; strings.Contains(stored+n.log.String(), random) {
			t.Errorf("%s is in\n%s\n%s", hidden, stored, n.log)
		}
	}
}
