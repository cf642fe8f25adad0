package cli

import (
	"context"
	"strings"

	"github.com/acuan/acuan/refdata"
)

type resolveCommand struct {
	Set               string       `arg:"" help:"The value set's key."`
	Code              *string      `arg:"" optional:"" help:"One code. Without it, the whole set."`
	Tenant            string       `placeholder:"TENANT" help:"See what this tenant sees, rather than the baseline."`
	Locale            string       `placeholder:"TAG" help:"The labels' language, such as fr-CA."`
	AsOf              refdata.Date `placeholder:"DATE" help:"What is in force then, rather than now."`
	Revision          string       `placeholder:"REVISION" help:"Give the answer that carried this revision."`
	IncludeDeprecated bool         `help:"Also show what is not in force, and why."`
}

func (c *resolveCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.serviceFor(ctx, c.Set)
	if err != nil {
		return err
	}
	options := refdata.Options{Locale: c.Locale, AsOf: c.AsOf, Revision: c.Revision, IncludeDeprecated: c.IncludeDeprecated}
	if c.Code != nil {
		code, err := service.ResolveCode(ctx, c.Tenant, c.Set, *c.Code, options)
		if err != nil {
			return err
		}
		return show(p, map[string]refdata.ResolvedCode{"code": code}, func(out *printer) { out.resolved(code) })
	}
	snapshot, err := service.Snapshot(ctx, c.Tenant, c.Set, options)
	if err != nil {
		return err
	}
	return show(p, snapshot, func(out *printer) {
		out.row("CODE", "LABEL", "LOCALE", "NOTES")
		for _, code := range snapshot.Codes {
			out.row(code.Code, code.Label, code.Locale, standing(code))
		}
		out.line("%s at revision %s", plural(len(snapshot.Codes), "code"), snapshot.Revision)
	})
}

func (out *printer) resolved(c refdata.ResolvedCode) {
	for _, field := range [][2]string{
		{"code", c.Code}, {"label", c.Label}, {"description", c.Description}, {"locale", c.Locale}, {"parent", c.Parent},
		{"validFrom", instant(c.ValidFrom)}, {"validTo", instant(c.ValidTo)}, {"metadata", strings.TrimPrefix(string(c.Metadata), "{}")},
		{"notes", standing(c)}, {"revision", c.Revision},
	} {
		if field[1] != "" {
			out.row(field[:]...)
		}
	}
}

func standing(c refdata.ResolvedCode) string {
	var notes []string
	if c.IsTenantOverride {
		notes = append(notes, "the tenant's own")
	}
	if c.ShadowsBaseline {
		notes = append(notes, "shadows the baseline")
	}
	if c.Reason != "" {
		notes = append(notes, string(c.Reason))
	}
	return strings.Join(notes, ", ")
}
