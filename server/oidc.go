package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/acuan/acuan/refdata/access"
)

// OIDC makes the server accept the JWTs of an OpenID Connect provider as bearer
// tokens, beside its own. The claim "sub" is the subject.
//
// A claim is named in full, or by a path with dots such as "realm_access.roles".
type OIDC struct {
	// Issuer is the provider's URL. Empty turns OIDC off.
	Issuer string
	// Audience must be among a token's "aud". It is required.
	Audience string
	// TenantClaim holds the tenant, as text or a number. Default "tenant".
	TenantClaim string
	// RolesClaim holds a list of roles, or text with spaces between them. Names
	// other than reader, editor and steward are passed over. Default "roles".
	RolesClaim string
}

const (
	providerTimeout = 10 * time.Second
	// verifiedFor is how long a signature is not checked again.
	verifiedFor = time.Minute
)

type provider struct {
	config    OIDC
	verifier  *oidc.IDTokenVerifier
	verified  *otter.Cache[digest, verifiedToken]
	transport *pacedTransport
	logger    *slog.Logger
}

type verifiedToken struct {
	credential
	until time.Time
}

func openProvider(ctx context.Context, config OIDC, logger *slog.Logger) (*provider, error) {
	config.TenantClaim = cmp.Or(config.TenantClaim, "tenant")
	config.RolesClaim = cmp.Or(config.RolesClaim, "roles")
	transport := newPacedTransport()
	ctx = oidc.ClientContext(ctx, &http.Client{Transport: transport, Timeout: providerTimeout})
	discovered, err := oidc.NewProvider(ctx, config.Issuer)
	if err != nil {
		transport.close()
		return nil, fmt.Errorf("discover the OIDC provider %s: %w", config.Issuer, err)
	}
	return &provider{
		config: config, transport: transport, logger: logger,
		verifier: discovered.Verifier(&oidc.Config{ClientID: config.Audience}),
		verified: otter.Must(&otter.Options[digest, verifiedToken]{MaximumSize: 50_000, Executor: func(fn func()) { fn() }}),
	}, nil
}

func (p *provider) verify(ctx context.Context, jwt string) (credential, error) {
	hash, now := digestOf(jwt), time.Now()
	if known, ok := p.verified.GetIfPresent(hash); ok && now.Before(known.until) && !known.expired(now) {
		return known.credential, nil
	}
	token, err := p.verifier.Verify(ctx, jwt)
	// go-oidc tells an unreachable provider from a bad token in words only.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return credential{}, fmt.Errorf("the token cannot be checked: %w", err)
	}
	var who access.Principal
	if err == nil {
		who, err = p.principal(token)
	}
	if err != nil {
		p.logger.DebugContext(ctx, "an OIDC token is refused", "error", err)
		return credential{}, access.ErrUnauthenticated
	}
	c := credential{who: who, expires: token.Expiry}
	p.verified.Set(hash, verifiedToken{c, now.Add(verifiedFor)})
	return c, nil
}

func (p *provider) principal(token *oidc.IDToken) (access.Principal, error) {
	var claims jsontext.Value
	if err := token.Claims(&claims); err != nil {
		return access.Principal{}, err
	}
	who := access.Principal{Subject: token.Subject}
	if tenant := claim(claims, p.config.TenantClaim); tenant.Kind() == '0' {
		who.TenantID = string(tenant)
	} else if json.Unmarshal(tenant, &who.TenantID) != nil {
		return access.Principal{}, fmt.Errorf("the claim %s is missing, or neither text nor a number", p.config.TenantClaim)
	}

	var names []string
	var spaced string
	if roles := claim(claims, p.config.RolesClaim); json.Unmarshal(roles, &spaced) == nil {
		names = strings.Fields(spaced)
	} else if json.Unmarshal(roles, &names) != nil {
		names = nil
	}
	// Each role includes those after it.
	for _, role := range []access.Role{access.Steward, access.Editor, access.Reader} {
		if slices.Contains(names, string(role)) {
			who.Roles = []access.Role{role}
			break
		}
	}
	return who, errors.Join(checkName("sub", who.Subject), checkName(p.config.TenantClaim, who.TenantID))
}

// claim returns a member of an object, or nil. A name such as
// "https://example.com/roles" has dots of its own, so the whole is tried first.
func claim(object jsontext.Value, name string) jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	if value, ok := members[name]; ok {
		return value
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		return claim(members[outer], inner)
	}
	return nil
}

// pacedTransport spaces out requests to the provider, since go-oidc fetches the
// keys again for every token that it cannot verify.
type pacedTransport struct {
	base  *http.Transport
	pace  *rate.Limiter
	open  context.Context
	abort context.CancelFunc
}

func newPacedTransport() *pacedTransport {
	open, abort := context.WithCancel(context.Background())
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return &pacedTransport{base: base, pace: rate.NewLimiter(1, 5), open: open, abort: abort}
}

func (t *pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context()) // the client's timeout always ends it
	stop := context.AfterFunc(t.open, cancel)
	context.AfterFunc(ctx, func() { stop() })
	if err := t.pace.Wait(ctx); err != nil {
		return nil, err
	}
	return t.base.RoundTrip(r.WithContext(ctx))
}

func (t *pacedTransport) close() { t.abort() }
