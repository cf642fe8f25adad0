package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// hostNames is [Config.AllowedHosts].
type hostNames map[string]bool

func newHostNames(hosts []string) hostNames {
	names := hostNames{}
	for _, host := range hosts {
		names[hostName(strings.TrimSpace(host))] = true
	}
	return names
}

func hostName(host string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".")
}

func (allowed hostNames) allow(r *http.Request) bool {
	// No other site can have one of these as its origin, and no browser leaves the name out.
	name := hostName(r.Host)
	if name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost") || allowed[name] || allowed["*"] {
		return true
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return len(allowed) == 0 && (!ok || !local.IP.IsLoopback())
}
