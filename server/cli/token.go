package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

type tokenCommands struct {
	Create tokenCreateCommand `cmd:"" help:"Make a token and print it. It cannot be shown again."`
	List   tokenListCommand   `cmd:"" help:"List the tokens, without their secrets."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token and its browser sessions, on every node within 5 s."`
}

type tokenCreateCommand struct {
	Tenant     string      `required:"" xor:"tenant" placeholder:"TENANT" help:"The tenant that it acts for."`
	AllTenants bool        `required:"" xor:"tenant" help:"Read any tenant, for a back-end service. It needs --role reader."`
	Role       access.Role `required:"" enum:"reader,editor,steward" placeholder:"ROLE" help:"reader, editor or steward."`
	Subject    string      `placeholder:"NAME" help:"Its name in the audit trail."`
	Expires    seconds     `placeholder:"TIME" help:"How long it lasts, such as 12h or 90d. By default it does not expire."`
}

func (c tokenCreateCommand) Run(ctx context.Context, p *program) error {
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}
	in := server.TokenInput{TenantID: c.Tenant, AllTenants: c.AllTenants, Role: c.Role, Subject: c.Subject}
	if c.Expires > 0 {
		in.ExpiresAt = time.Now().Add(c.Expires.duration())
	}
	token, secret, err := server.CreateToken(ctx, pool, in)
	if err != nil {
		return err
	}
	type created struct {
		server.Token
		Secret string `json:"token"`
	}
	return show(p, created{token, secret}, func(out *printer) { out.line("%s", secret) })
}

type tokenListCommand struct {
	Tenant string `placeholder:"TENANT" help:"Only this tenant's."`
}

func (c tokenListCommand) Run(ctx context.Context, p *program) error {
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}
	tokens, err := server.ListTokens(ctx, pool)
	if err != nil {
		return err
	}
	tokens = slices.DeleteFunc(tokens, func(t server.Token) bool { return c.Tenant != "" && t.TenantID != c.Tenant })
	return show(p, map[string][]server.Token{"tokens": tokens}, func(out *printer) {
		out.row("ID", "TENANT", "ROLE", "SUBJECT", "CREATED", "STATUS")
		for _, t := range tokens {
			out.row(t.ID.String(), tokenTenant(t), string(t.Role), t.Subject, instant(t.CreatedAt.Truncate(time.Second)), tokenStatus(t))
		}
	})
}

func tokenTenant(t server.Token) string { return cmp.Or(t.TenantID, "(all)") }

func tokenStatus(t server.Token) string {
	switch {
	case !t.RevokedAt.IsZero():
		return "revoked"
	case t.ExpiresAt.IsZero():
		return "active"
	case time.Now().Before(t.ExpiresAt):
		return "active until " + instant(t.ExpiresAt.Truncate(time.Second))
	}
	return "expired"
}

type tokenRevokeCommand struct {
	Token string `arg:"" help:"The token's id, or the token itself."`
}

func (c tokenRevokeCommand) Run(ctx context.Context, p *program) error {
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}
	id, err := uuid.Parse(c.Token)
	if err != nil { // it is the secret itself
		found, err := server.FindToken(ctx, pool, c.Token)
		if err != nil {
			return err
		}
		id = found.ID
	}
	token, err := server.RevokeToken(ctx, pool, id)
	if err != nil {
		return err
	}
	return show(p, token, func(out *printer) { out.line("Token %s of tenant %s is revoked.", token.ID, tokenTenant(token)) })
}

type adminLinkCommand struct {
	Tenant  string      `default:"default" help:"The tenant to sign in for."`
	Role    access.Role `default:"steward" enum:"reader,editor,steward" help:"reader, editor or steward."`
	Subject string      `placeholder:"NAME" help:"The name in the audit trail."`
}

// Run hangs the link on a token that nobody is shown, so that "token revoke" can end the session.
func (c adminLinkCommand) Run(ctx context.Context, p *program) error {
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}
	token, _, err := server.CreateToken(ctx, pool, server.TokenInput{
		TenantID: c.Tenant, Role: c.Role, Subject: c.Subject, ExpiresAt: time.Now().Add(server.LinkLifetime + server.SessionLifetime),
	})
	if err != nil {
		return err
	}
	path, err := server.CreateLink(ctx, pool, token.ID)
	if err != nil {
		return err
	}
	link := baseURL(p.settings.Addr) + path
	return show(p, map[string]string{"adminLink": link, "tokenId": token.ID.String()}, func(out *printer) { out.line("%s", link) })
}
