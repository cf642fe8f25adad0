package browser

import (
	"errors"
	"net/http"
	"testing"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

// hostSignIn is a host whose own pages set the cookies "user" and "recent".
func hostSignIn(config *server.Config) {
	config.Authenticator = access.AuthenticatorFunc(func(r *http.Request) (access.Principal, error) {
		user, err := r.Cookie("user")
		if err != nil {
			return access.Principal{}, access.ErrUnauthenticated
		}
		return access.Principal{TenantID: "acme", Subject: user.Value, Roles: []access.Role{access.Steward}}, nil
	})
	config.SecondCheck = func(r *http.Request, _ access.Principal, permission access.Permission) error {
		if _, err := r.Cookie("recent"); err != nil && permission.HighRisk() {
			return errors.New("confirm your password first")
		}
		return nil
	}
}

func (b tab) setCookie(cookie string) {
	b.t.Helper()
	evaluate[string](b, `document.cookie = "`+cookie+`; path=/"`)
}

func TestAHostsOwnSignInAndSecondCheck(t *testing.T) {
	s := newSite(t, hostSignIn)
	s.load("goods", "goods.csv", goods)
	b := s.newTab()
	b.openPage("/value-sets")
	b.sees("You are not signed in")
	b.look("host-stranger")

	b.setCookie("user=wei")
	b.openPage("/codes/view?valueSet=goods&code=20")
	b.sees("wei", "Textiles")
	b.loses("Sign out")
	b.follow("Deprecate")
	b.sees("Confirm your password first.")
	b.look("host-second-check")

	// The confirmation runs out while the form is open.
	b.setCookie("recent=yes")
	b.follow("Try again")
	b.fill("reason", "No longer traded")
	b.setCookie("recent=; max-age=0")
	b.follow("Deprecate code")
	b.sees("Confirm your password first.")
	b.setCookie("recent=yes")
	b.follow("Try again")
	b.holds("reason", "No longer traded")
	b.follow("Deprecate code")
	b.sees("Deprecated.", "No longer traded")
}
