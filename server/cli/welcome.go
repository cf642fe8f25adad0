package cli

import (
	"context"
	"net/url"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/access"
	"github.com/acuan/acuan/server"
)

// firstTenant is the tenant of the first run's token.
const firstTenant = "default"

type greeting struct {
	URL       string `json:"url"`
	DataDir   string `json:"dataDir"`
	Token     string `json:"token"`
	AdminLink string `json:"adminLink"`
}

// welcome says where the server is. On an embedded database that has never had
// a token it makes one, and prints it on stdout, away from the log.
func (p *program) welcome(ctx context.Context, pool *pgxpool.Pool, base string) (err error) {
	g := greeting{URL: base}
	if p.embedded() {
		g.DataDir, err = p.dataDir()
		if err != nil {
			return err
		}
		if err := g.addFirstToken(ctx, pool); err != nil {
			return err
		}
	}
	return show(p, g, func(out *printer) {
		out.line("%s is listening on %s", p.app.Name, g.URL)
		if g.DataDir != "" {
			out.line("Its data is in %s", g.DataDir)
		}
		if g.Token == "" {
			out.line("The commands \"token create\" and \"admin-link\" give a way in.")
			return
		}
		out.line("\nThis steward token for tenant %s is shown only now:\n\n  %s", firstTenant, g.Token)
		out.line("\nTry it:\n\n  curl -H \"Authorization: Bearer %s\" \"%s/api/v1/reference-data%s\"", g.Token, g.URL, p.samplePath())
		out.line("\nThis link opens the admin pages, once and within an hour; \"admin-link\" prints another:\n\n  %s\n", g.AdminLink)
	})
}

func (g *greeting) addFirstToken(ctx context.Context, pool *pgxpool.Pool) error {
	tokens, err := server.ListTokens(ctx, pool)
	if err != nil || len(tokens) > 0 {
		return err
	}
	token, secret, err := server.CreateToken(ctx, pool, server.TokenInput{TenantID: firstTenant, Role: access.Steward, Subject: "first-steward"})
	if err != nil {
		return err
	}
	path, err := server.CreateLink(ctx, pool, token.ID)
	g.Token = secret
	g.AdminLink = g.URL + path
	return err
}

// samplePath is a request that succeeds on a fresh database.
func (p *program) samplePath() string {
	for _, module := range p.app.Contributions {
		for _, set := range module.ValueSets {
			for _, code := range set.Codes {
				if code.ValidFrom.IsZero() && code.ValidTo.IsZero() {
					return "/resolve?valueSet=" + url.QueryEscape(set.Key) + "&code=" + url.QueryEscape(code.Code)
				}
			}
		}
	}
	return "/value-sets"
}
