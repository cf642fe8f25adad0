package server_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
	"github.com/acuan/acuan/server"
)

type claims = map[string]any

// issuer is an OpenID Connect provider on loopback, with one key at a time.
type issuer struct {
	*httptest.Server
	t          *testing.T
	key        *ecdsa.PrivateKey
	keyID      string
	published  atomic.Pointer[oidctest.Server]
	keyFetches atomic.Int32
}

func newIssuer(t *testing.T) *issuer {
	i := &issuer{t: t}
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/keys" {
			i.keyFetches.Add(1)
		}
		i.published.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(i.Close)
	i.rotate()
	return i
}

func (i *issuer) rotate() {
	var err error
	i.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(i.t, err)
	i.keyID = rand.Text()
	published := &oidctest.Server{
		Algorithms: []string{oidc.ES256},
		PublicKeys: []oidctest.PublicKey{{PublicKey: i.key.Public(), KeyID: i.keyID, Algorithm: oidc.ES256}},
	}
	published.SetIssuer(i.URL)
	i.published.Store(published)
}

func (i *issuer) sign(changes claims) string {
	all := claims{"iss": i.URL, "aud": "acuan", "sub": "ayu", "exp": time.Now().Add(time.Hour).Unix(), "tenant": "acme", "roles": []string{"reader"}}
	maps.Copy(all, changes)
	text, err := json.Marshal(all)
	must(i.t, err)
	return oidctest.SignIDToken(i.key, i.keyID, oidc.ES256, string(text))
}

func (i *issuer) config() server.Config {
	return server.Config{OIDC: server.OIDC{Issuer: i.URL, Audience: "acuan"}}
}

func TestOIDCTokensAreChecked(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	n := start(t, provider.config())
	good := provider.sign(nil)
	parts := strings.Split(good, ".")
	promoted := strings.Split(provider.sign(claims{"roles": "steward"}), ".")[1]
	for name, c := range map[string]struct {
		token string
		want  int
	}{
		"good":                    {good, 200},
		"the server's own":        {n.secret("acme", access.Reader), 200},
		"no known role":           {provider.sign(claims{"roles": []string{"admin"}}), 403},
		"odd roles":               {provider.sign(claims{"roles": claims{"steward": true}}), 403},
		"expired":                 {provider.sign(claims{"exp": time.Now().Add(-time.Minute).Unix()}), 401},
		"no expiry":               {provider.sign(claims{"exp": nil}), 401},
		"other audience":          {provider.sign(claims{"aud": "other"}), 401},
		"other issuer":            {provider.sign(claims{"iss": provider.URL + "/other"}), 401},
		"no tenant":               {provider.sign(claims{"tenant": nil}), 401},
		"a list of one tenant":    {provider.sign(claims{"tenant": []string{"acme"}}), 200},
		"Cognito's access token":  {provider.sign(claims{"token_use": "access"}), 200},
		"Cognito's ID token":      {provider.sign(claims{"token_use": "id"}), 401},
		"Keycloak's access token": {provider.sign(claims{"typ": "Bearer"}), 200},
		"Keycloak's ID token":     {provider.sign(claims{"typ": "ID"}), 401},
		"two tenants":             {provider.sign(claims{"tenant": []string{"a", "b"}}), 401},
		"NUL in tenant":           {provider.sign(claims{"tenant": "a\x00"}), 401},
		"no subject":              {provider.sign(claims{"sub": ""}), 401},
		"changed":                 {parts[0] + "." + promoted + "." + parts[2], 401},
		"unsigned":                {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".", 401},
		"no JWT":                  {"not-a-jwt-at-all", 401},
	} {
		if got := n.get(oneCode, c.token); got.status != c.want {
			t.Errorf("%s: got %d %s, want %d", name, got.status, got.body, c.want)
		}
		if strings.Contains(n.log.String(), c.token) {
			t.Errorf("%s: the token is in the log", name)
		}
	}

	session, err := n.Sessions().Begin(t.Context(), good)
	must(t, err)
	if who, err := n.Sessions().Lookup(t.Context(), session); err != nil || who.Subject != "ayu" {
		t.Errorf("its session is %+v (%v)", who, err)
	}
}

func TestOIDCClaimsAreFoundByNameOrPath(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	config := provider.config()
	config.OIDC.TenantClaim, config.OIDC.RolesClaim = "https://example.com/org", "realm_access.roles"
	n := start(t, config)
	who, err := n.Authenticator().Authenticate(bearer(provider.sign(claims{
		"https://example.com/org": 9007199254740993, "realm_access": claims{"roles": "reader offline editor"},
	})))
	if err != nil || who.TenantID != "9007199254740993" || !who.Can(access.CreateTenantCodes) || who.Can(access.CreateCodes) {
		t.Errorf("got %+v (%v)", who, err)
	}
}

func TestOIDCFollowsNewKeysAndOutlastsItsProvider(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	n := start(t, provider.config())
	n.get(oneCode, provider.sign(nil)).want(t, 200)
	provider.rotate()
	n.get(oneCode, provider.sign(nil)).want(t, 200)

	provider.Close()
	n.get(oneCode, provider.sign(claims{"sub": "budi"})).want(t, 200)
	provider.rotate()
	eventually(t, patience, "a key that cannot be fetched is a 503", func() bool { return n.get(oneCode, provider.sign(nil)).status == 503 })
	if _, err := server.New(t.Context(), n.config); err == nil || !strings.Contains(err.Error(), "OIDC provider") {
		t.Errorf("starting without the provider: %v", err)
	}
}

func TestTokensOfUnknownKeysDoNotFloodTheProvider(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	n := start(t, provider.config())
	stale := provider.sign(nil)
	provider.rotate()
	began := time.Now()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			for time.Since(began) < 500*time.Millisecond {
				if got := n.get(oneCode, stale); got.status != 401 {
					t.Errorf("got %d %s", got.status, got.body)
				}
			}
		})
	}
	callers.Wait()
	if got, most := provider.keyFetches.Load(), 5+int32(time.Since(began).Seconds()); got > most {
		t.Errorf("the keys were fetched %d times, want at most %d", got, most)
	}
}

func TestOIDCPathsMayHaveNamesWithDots(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	config := provider.config()
	config.OIDC.TenantClaim = "https://example.com/app.tenant"
	config.OIDC.RolesClaim = "resource_access.api.example.com.roles"
	who, err := start(t, config).Authenticator().Authenticate(bearer(provider.sign(claims{
		"https://example.com/app": claims{"tenant": "globex"},
		"resource_access":         claims{"api": claims{"roles": "steward"}, "api.example.com": claims{"roles": []string{"editor"}}},
	})))
	if err != nil || who.TenantID != "globex" || !who.Can(access.CreateTenantCodes) || who.Can(access.CreateCodes) {
		t.Errorf("got %+v (%v), want an editor of globex", who, err)
	}
}

func TestOIDCKeyThatIsWithdrawnStopsWorking(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	config := provider.config()
	config.OIDC.RecheckEvery(100 * time.Millisecond)
	n := start(t, config)
	used, unused := provider.sign(nil), provider.sign(claims{"sub": "budi"})
	n.get(oneCode, used).want(t, 200)

	provider.rotate() // no token with the new key ever arrives
	eventually(t, patience, "tokens of the old key are refused", func() bool {
		return n.get(oneCode, used).status == 401 && n.get(oneCode, unused).status == 401
	})
}

func TestThePagesNameAPersonByTheProvidersClaims(t *testing.T) {
	t.Parallel()
	provider := newIssuer(t)
	n := start(t, provider.config())
	for want, given := range map[string]claims{
		"Ayu Lestari":     {"name": "Ayu Lestari", "preferred_username": "ayu.l"},
		"ayu.l":           {"name": " ", "preferred_username": "ayu.l", "email": "ayu@example.com"},
		"ayu@example.com": {"name": "Ayu\x00", "preferred_username": 7, "email": "ayu@example.com"},
		"ayu":             {},
	} {
		session, err := n.Sessions().Begin(t.Context(), provider.sign(given))
		must(t, err)
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/admin/reference-data/value-sets", nil)
		request.AddCookie(&http.Cookie{Name: admin.SessionCookie, Value: session})
		page := httptest.NewRecorder()
		n.ServeHTTP(page, request)
		if !strings.Contains(page.Body.String(), ">"+want+"</bdi>") {
			t.Errorf("the page (%d) does not name %q", page.Code, want)
		}
	}
}
