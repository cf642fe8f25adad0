package refdata_test

import (
	"net/http"
	"net/http/httptest"

	"github.com/acuan/acuan/idempotency"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/refdata/httpapi"
	"github.com/acuan/acuan/refdata/remote"
)

// remotePort returns a client of the simulation's present node, which it only reads from.
func (s *simulation) remotePort() *remote.Port {
	backEnd := access.AuthenticatorFunc(func(*http.Request) (access.Principal, error) {
		return access.Principal{Subject: "back-end", Roles: []access.Role{access.AllTenantsReader}}, nil
	})
	records := must(idempotency.NewMemoryStore(idempotency.MemoryConfig{}))(s.t)
	s.t.Cleanup(records.Close)
	api := must(httpapi.New(httpapi.Config{Service: s.Service, Store: records, Authenticator: backEnd}))(s.t)
	server := httptest.NewServer(http.StripPrefix("/api/v1/reference-data", api))
	s.t.Cleanup(server.Close)
	port := must(remote.New(s.t.Context(), remote.Config{URL: server.URL, Token: "any", Logger: quiet}))(s.t)
	s.t.Cleanup(port.Close)
	return port
}

// awaitChanges returns once the port has all that a tenant's answers depend on.
func (s *simulation) awaitChanges(port *remote.Port, tenant string) {
	want := must(s.Revision(s.t.Context(), tenant, set, refdata.Options{}))(s.t)
	eventually(s.t, "the remote port reaches "+want, func() bool {
		return must(port.Revision(s.t.Context(), tenant, set, refdata.Options{}))(s.t) == want
	})
}
