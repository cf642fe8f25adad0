package admin

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/internal/web"
)

// SessionCookie is the name of the cookie that holds a session from [Sessions].
const SessionCookie = "acuan_session"

const (
	loginPath  = "/login"
	logoutPath = "/logout"
)

func (v *visit) authenticate() (access.Principal, error) {
	who, err := v.lookUpVisitor()
	if err != nil {
		return access.Principal{}, v.signInError(err)
	}
	if who.ReadsAllTenants() {
		return access.Principal{}, v.signInError(access.ErrUnauthenticated)
	}
	return who, web.CheckCaller(who, nil)
}

func (v *visit) lookUpVisitor() (access.Principal, error) {
	if v.config.Authenticator != nil {
		return v.config.Authenticator.Authenticate(v.r)
	}
	cookie, err := v.r.Cookie(SessionCookie)
	if err != nil {
		return access.Principal{}, access.ErrUnauthenticated
	}
	return v.config.Sessions.Lookup(v.ctx, cookie.Value)
}

// signInError keeps bad credentials apart from a check that could not be made.
func (v *visit) signInError(err error) error {
	if err == nil || errors.Is(err, access.ErrUnauthenticated) {
		return err
	}
	if web.Classify(err).Code == refdata.ErrUnavailable {
		return err
	}
	v.logFailure(fmt.Errorf("check a sign-in: %w", err))
	return pageError{http.StatusServiceUnavailable, "Your sign-in cannot be checked just now. Try again in a moment."}
}

// loginURL leads back to the page that was asked for.
func (v *visit) loginURL() string {
	query := url.Values{}
	if !v.partial() {
		query.Set("next", withQuery(v.path, v.query))
	} else if shown, err := url.Parse(v.r.Header.Get("HX-Current-URL")); err == nil && shown.Path != "" {
		query.Set("next", withQuery(strings.TrimPrefix(shown.Path, v.root), shown.Query()))
	}
	if v.posted() {
		query.Set(doneParameter, sessionEnded)
	}
	return withQuery(v.root+loginPath, query)
}

// afterLogin is the page named by next, if that is one of ours.
func (v *visit) afterLogin() string {
	if next, err := url.Parse(v.query.Get("next")); err == nil {
		if path, ok := strings.CutPrefix(next.Path, section); ok && v.routes[path].show != nil {
			return withQuery(v.root+next.Path, next.Query())
		}
	}
	return v.url("/value-sets")
}

type loginPage struct {
	frame
	Target string
	Once   string // a link's token, which waits for a click
}

func signIn(v *visit) error {
	if err := v.allowMethods(true, true); err != nil {
		return err
	}
	once := v.query.Get("once")
	v.query.Del("once")
	switch {
	case v.posted():
		if err := v.readForm(false); err != nil {
			return err
		}
		err := v.beginSession(strings.TrimSpace(v.input.text("token")))
		if !errors.Is(err, access.ErrUnauthenticated) {
			return err
		}
		v.refusal = &refusal{Status: http.StatusUnauthorized, Message: "That token is unknown, used up, expired or revoked."}
	case once != "" && openedByHand(v.r):
		err := v.beginSession(once)
		if !errors.Is(err, access.ErrUnauthenticated) {
			return err
		}
		if _, err := v.authenticate(); err == nil {
			return goHome(v)
		}
		return v.redirect(withQuery(v.root+loginPath, url.Values{doneParameter: {linkUsed}}))
	}
	return v.render("login", loginPage{v.frame("Sign in", ""), v.here(), once})
}

// openedByHand tells a link opened from a terminal or the address bar from one
// that a browser fetches ahead, or that another site sends people to in order to
// sign them in as someone else.
func openedByHand(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.Method == http.MethodGet && r.Header.Get("Sec-Purpose") == "" && (site == "" || site == "none" || site == "same-origin")
}

func (v *visit) beginSession(token string) error {
	session, err := v.config.Sessions.Begin(v.ctx, token)
	if err != nil {
		return v.signInError(err)
	}
	http.SetCookie(v.w, v.cookie(session))
	return v.redirect(v.afterLogin())
}

// cookie is Lax, so that a link from a mail or a ticket opens signed in. No GET changes data.
func (v *visit) cookie(session string) *http.Cookie {
	secure := v.r.TLS != nil || v.r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
	return &http.Cookie{
		Name: SessionCookie, Value: session, Path: v.config.Prefix,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure,
	}
}

func signOut(v *visit) error {
	if err := v.allowMethods(false, true); err != nil {
		return err
	}
	if cookie, err := v.r.Cookie(SessionCookie); err == nil {
		if err := v.config.Sessions.End(v.ctx, cookie.Value); err != nil && !errors.Is(err, access.ErrUnauthenticated) {
			return v.signInError(err)
		}
	}
	gone := v.cookie("")
	gone.MaxAge = -1
	http.SetCookie(v.w, gone)
	return v.redirect(withQuery(v.root+loginPath, url.Values{doneParameter: {signedOut}}))
}
