package server

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/maypok86/otter/v2"

	"github.com/acuan/acuan/refdata/access"
)

// OIDC makes the server accept the JWTs of an OpenID Connect provider as bearer
// tokens, beside its own. The claim "sub" is the subject, and the first of "name",
// "preferred_username" and "email" is its name. A token that says that it is an ID
// token is refused, and so within two minutes is one whose key the provider has withdrawn.
//
// A claim is named in full, or by a path with dots such as "realm_access.roles".
type OIDC struct {
	// Issuer is the provider's URL. Empty turns OIDC off.
	Issuer string
	// Audience must be among a token's "aud". It is required.
	Audience string
	// TenantClaim holds the tenant, as text or a number, or a list of one.
	// Default "tenant".
	TenantClaim string
	// RolesClaim holds a list of roles, or text with spaces between them. Names
	// other than reader, editor and steward are passed over. Default "roles".
	RolesClaim string

	// recheck is how long the provider's keys, and a token's signature, go unchecked.
	recheck time.Duration
}

const providerTimeout = 10 * time.Second

// signingAlgorithms are those with a public key. The key's type decides among them.
var signingAlgorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

type provider struct {
	config   OIDC
	verifier *oidc.IDTokenVerifier
	verified *otter.Cache[digest, verifiedToken]
	keys     *signingKeys
	logger   *slog.Logger
}

type verifiedToken struct {
	credential
	until time.Time
}

func openProvider(ctx context.Context, config OIDC, logger *slog.Logger) (*provider, error) {
	config.TenantClaim = cmp.Or(config.TenantClaim, "tenant")
	config.RolesClaim = cmp.Or(config.RolesClaim, "roles")
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, Timeout: providerTimeout}
	var metadata struct {
		KeysURL string `json:"jwks_uri"`
	}
	discovered, err := oidc.NewProvider(oidc.ClientContext(ctx, client), config.Issuer)
	if err == nil {
		err = discovered.Claims(&metadata)
	}
	if err != nil {
		return nil, fmt.Errorf("discover the OIDC provider %s: %w", config.Issuer, err)
	}
	config.recheck = cmp.Or(config.recheck, time.Minute)
	keys := watchSigningKeys(metadata.KeysURL, client, config.recheck, logger)
	return &provider{
		config:   config,
		keys:     keys,
		logger:   logger,
		verifier: oidc.NewVerifier(config.Issuer, keys, &oidc.Config{ClientID: config.Audience, SupportedSigningAlgs: signingAlgorithms}),
		verified: otter.Must(&otter.Options[digest, verifiedToken]{MaximumSize: 50_000, Executor: func(fn func()) { fn() }}),
	}, nil
}

func (p *provider) verify(ctx context.Context, jwt string) (credential, error) {
	hash, now := digestOf(jwt), time.Now()
	if known, ok := p.verified.GetIfPresent(hash); ok && now.Before(known.until) && !known.expired(now) {
		return known.credential, nil
	}
	token, err := p.verifier.Verify(ctx, jwt)
	// go-oidc passes on only the words of the key set's error.
	if err != nil && strings.Contains(err.Error(), "failed to verify signature: "+errKeysUnavailable.Error()) {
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
	p.verified.Set(hash, verifiedToken{credential: c, until: now.Add(p.config.recheck)})
	return c, nil
}

func (p *provider) principal(token *oidc.IDToken) (access.Principal, error) {
	var claims jsontext.Value
	if err := token.Claims(&claims); err != nil {
		return access.Principal{}, err
	}
	return p.config.principal(token.Subject, claims)
}
