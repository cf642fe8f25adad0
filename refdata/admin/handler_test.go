package admin_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/admin"
)

func TestCrossSitePostsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	form := s.as("acme steward").open(periodPage("/codes/edit", s.code("kg")))
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		form.with(header[0], header[1]).post(form.target(), form.fields("labels.en", "Forged")).is(http.StatusForbidden).says("another site")
	}
	form.open(form.target() + "&" + form.fields("labels.en", "Forged").Encode())
	equal(t, "the label", s.seenBy("", "kg"), "Kilogram")
	form.with("Sec-Fetch-Site", "same-origin").post(form.target(), form.fields("labels.en", "Kilo")).follow()

	if policy := form.Header().Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestPrefixMayArriveWholeOrStripped(t *testing.T) {
	t.Parallel()
	steward := newSite(t, func(c *admin.Config) { c.Prefix = "/host/admin/" }).as("acme steward")
	for _, arrives := range []string{"/host/admin", "/admin", ""} {
		equal(t, "home", steward.get(arrives+"/").Header().Get("Location"), "/host/admin/reference-data/value-sets")
		for _, found := range addresses.FindAllStringSubmatch(steward.open(arrives+"/reference-data/codes?valueSet=units").html, -1) {
			if !strings.HasPrefix(found[1], "/host/admin/") {
				t.Errorf("a link leads to %s", found[1])
			}
			steward.open(html.UnescapeString(found[1]))
		}
	}
	steward.get("/other/reference-data/value-sets").is(http.StatusNotFound)
	steward.open("/reference-data/value-sets/edit?valueSet=units").submit("name", "Measures").follow().says("Measures")
}

func TestHostSignInAndSecondCheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(c *admin.Config) {
		c.SecondCheck = func(r *http.Request, _ access.Principal, p access.Permission) error {
			if p.HighRisk() && r.Header.Get("Recent") == "" {
				return errors.New("sign in again first")
			}
			if r.Header.Get("Down") != "" {
				return fmt.Errorf("dial policies.internal: %w", refdata.ErrUnavailable)
			}
			if p == access.ReadTenantCodes && r.Header.Get("Baseline") != "" {
				return errors.New("only the baseline")
			}
			return nil
		}
	})
	down := s.as("acme steward").with("Down", "yes").get(base + "/value-sets").is(http.StatusServiceUnavailable).lacks("policies.internal")
	equal(t, "Retry-After", down.Header().Get("Retry-After"), "2")
	s.as("acme steward").with("Baseline", "yes").get(inUnits("/codes/view", "code", "kg")).is(http.StatusForbidden).says("Only the baseline.")
	s.as("").get(base + "/value-sets").is(http.StatusUnauthorized)
	s.as("").get("/admin/login").is(http.StatusNotFound)
	steward := s.as("acme steward")
	form := steward.with("Recent", "yes").open(periodPage("/codes/deprecate", s.code("kg"))).lacks("Sign out")
	steward.post(form.target(), form.fields("reason", "unused")).is(http.StatusForbidden).says("Sign in again first.")
	equal(t, "the code", s.seenBy("", "kg"), "Kilogram")
}

// sessions knows each token once.
type sessions map[string]bool

func (s sessions) Begin(_ context.Context, token string) (string, error) {
	if token == "outage" {
		return "", errors.New("the database is down")
	}
	if !s[token] {
		return "", access.ErrUnauthenticated
	}
	s[token] = false
	s["session-"+token] = true
	return "session-" + token, nil
}

func (s sessions) Lookup(_ context.Context, session string) (access.Principal, error) {
	if !s[session] {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return access.Principal{TenantID: "acme", Subject: "sari", Roles: []access.Role{access.Steward}}, nil
}

func (s sessions) End(_ context.Context, session string) error {
	delete(s, session)
	return nil
}

func newSignInSite(t *testing.T, tokens sessions) user {
	return newSite(t, func(c *admin.Config) { c.Authenticator, c.Sessions = nil, tokens }).as("")
}

func (p page) signedIn() page {
	p.t.Helper()
	cookie := must(http.ParseSetCookie(p.is(http.StatusSeeOther).Header().Get("Set-Cookie")))(p.t)
	equal(p.t, "the cookie", [3]any{cookie.HttpOnly, cookie.SameSite, cookie.Path}, [3]any{true, http.SameSiteLaxMode, "/admin"})
	p.user = p.with("Cookie", admin.SessionCookie+"="+cookie.Value)
	return p.follow()
}

func TestSignInWithATokenAndOut(t *testing.T) {
	t.Parallel()
	stranger := newSignInSite(t, sessions{"secret": true, "other": true})
	login := stranger.get(inUnits("/codes", "q", "kilo")).follow().says("Sign in").lacks("Units")
	login.submit("token", "wrong").is(http.StatusUnauthorized).says("unknown")
	login.submit("token", "outage").is(http.StatusServiceUnavailable)
	codes := login.submit("token", " secret\n").signedIn().says("sari", "Kilogram")

	form := codes.click("New code")
	codes.get("/admin/logout").is(http.StatusMethodNotAllowed)
	codes.post("/admin/logout", nil).follow().says("signed out")
	form.submit("code", "g", "labels.en", "Gram").follow().says("not saved")
	equal(t, "where htmx is sent", codes.with("HX-Request", "true").get(inUnits("/codes")).Header().Get("HX-Redirect"), "/admin/login")

	overTLS := stranger.post("https://example.com/admin/login", url.Values{"token": {"other"}})
	equal(t, "a secure cookie", must(http.ParseSetCookie(overTLS.Header().Get("Set-Cookie")))(t).Secure, true)
}

func TestSignInLeadsOnlyToOwnPages(t *testing.T) {
	t.Parallel()
	tokens := sessions{}
	stranger := newSignInSite(t, tokens)
	for _, next := range []string{"//other.example", "https://other.example/", `/reference-data/../../\other.example`, "/logout"} {
		tokens["secret"] = true
		answer := stranger.post("/admin/login?next="+url.QueryEscape(next), url.Values{"token": {"secret"}})
		equal(t, "after "+next, answer.Header().Get("Location"), base+"/value-sets")
	}
}

func TestOneTimeLink(t *testing.T) {
	t.Parallel()
	stranger := newSignInSite(t, sessions{"typed": true, "mailed": true})
	home := stranger.with("Sec-Fetch-Site", "none").get("/admin/login?once=typed").signedIn().says("Value sets")
	home.get("/admin/login?once=typed").follow().says("sari")
	stranger.get("/admin/login?once=typed").follow().says("has been used")

	stranger.send(http.MethodHead, "/admin/login?once=mailed", nil).is(http.StatusOK)
	stranger.with("Sec-Purpose", "prefetch").open("/admin/login?once=mailed")
	ask := stranger.with("Sec-Fetch-Site", "cross-site").open("/admin/login?once=mailed").says("Continue")
	equal(t, "what a link from elsewhere sets", [3]string{ask.Header().Get("Set-Cookie"), ask.Header().Get("Referrer-Policy"), ask.target()},
		[3]string{"", "strict-origin", "/admin/login"})
	stranger.post(ask.target(), ask.fields()).signedIn().says("sari")
}

func TestConfigIsChecked(t *testing.T) {
	t.Parallel()
	store := must(idempotency.NewMemoryStore(idempotency.MemoryConfig{}))(t)
	t.Cleanup(store.Close)
	service := new(refdata.Service)
	for field, config := range map[string]admin.Config{
		"Service":  {Store: store, Sessions: sessions{}},
		"Store":    {Service: service, Sessions: sessions{}},
		"Sessions": {Service: service, Store: store},
		"Prefix":   {Service: service, Store: store, Sessions: sessions{}, Prefix: "admin"},
	} {
		if _, err := admin.New(config); err == nil || !strings.Contains(err.Error(), "Config."+field) {
			t.Errorf("without a good %s: %v", field, err)
		}
	}

	s := newSite(t, func(c *admin.Config) { c.Store = store })
	s.as("acme steward").open(inUnits("/codes/new")).submit("code", "g", "labels.en", "Gram").is(http.StatusInternalServerError).lacks("Nothing was saved")
	equal(t, "a code saved without a transaction", s.seenBy("", "g"), "")
}
