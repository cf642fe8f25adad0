package inventory

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/access"
)

// demoCaller makes every request of the local demo. Its tenant is that of the first run's token.
var demoCaller = access.Principal{TenantID: "default", Subject: "system", Roles: []access.Role{access.Editor}}

// Whoever may read or change a tenant's codes may do so with its stock.
const (
	mayRead  = access.ReadTenantCodes
	mayWrite = access.UpdateTenantCodes
)

// authorize comes before any replay, so a revoked token is shown nothing.
func (s *service) authorize(r *http.Request, needed access.Permission) (access.Principal, error) {
	who := demoCaller
	var err error
	if !s.LocalDemo || len(r.Header["Authorization"]) > 0 || !isLocal(r) {
		who, err = s.Authenticator.Authenticate(r)
	}
	tenant := r.Header.Get("X-AWCMS-Mini-Tenant-ID")
	switch {
	case errors.Is(err, access.ErrUnauthenticated), err == nil && who.TenantID == "":
		return who, refuse(http.StatusUnauthorized, "Unauthorized", "Send a valid token as Authorization: Bearer <token>")
	case err != nil:
		return who, errors.Join(refuse(http.StatusServiceUnavailable, "Service Unavailable", "The token could not be checked; try again"), err)
	case tenant != "" && tenant != who.TenantID:
		return who, refuse(http.StatusForbidden, "Forbidden", "X-AWCMS-Mini-Tenant-ID is not the caller's tenant")
	case !who.Can(needed):
		return who, refuse(http.StatusForbidden, "Forbidden", "The token's role does not allow this action")
	}
	return who, nil
}

// isLocal reports whether a request was made on this machine on purpose: not passed
// on by a proxy, and not sent by another site's page, even one whose name resolves here.
func isLocal(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	hostIP, _ := netip.ParseAddr(host)
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	onLoopback := peer.Addr().IsLoopback() && (hostIP.IsLoopback() || strings.EqualFold(host, "localhost"))
	sameSite := slices.Contains([]string{"", "none", "same-origin"}, r.Header.Get("Sec-Fetch-Site")) &&
		slices.Contains([]string{"", "http://" + r.Host}, r.Header.Get("Origin"))
	return onLoopback && sameSite && !isProxied(r)
}

func isProxied(r *http.Request) bool {
	for name := range r.Header {
		if strings.Contains(name, "Forwarded") || name == "Via" || strings.HasSuffix(name, "-Ip") { // X-Real-Ip and its kin
			return true
		}
	}
	// A bare proxy_pass of nginx rewrites Host and adds no header. Only its HTTP/1.0 gives it away.
	return !r.ProtoAtLeast(1, 1)
}
