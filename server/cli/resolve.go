package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// viewFlags say whose answer is wanted, and of when.
type viewFlags struct {
	Tenant            string       `placeholder:"TENANT" help:"See what this tenant sees, rather than the baseline."`
	Locale            string       `placeholder:"TAG" help:"The labels' language, such as fr-CA."`
	AsOf              refdata.Date `placeholder:"DATE" help:"What is in force then, rather than now."`
	Revision          string       `placeholder:"REVISION" help:"Give the answer that carried this revision."`
	IncludeDeprecated bool         `help:"Also show what is not in force, and why."`
}

func (f viewFlags) options() refdata.Options {
	return refdata.Options{Locale: f.Locale, AsOf: f.AsOf, Revision: f.Revision, IncludeDeprecated: f.IncludeDeprecated}
}

type resolveCommand struct {
	Set   string    `arg:"" help:"The value set's key."`
	Code  *string   `arg:"" optional:"" help:"One code. Without it, the whole set."`
	By    string    `placeholder:"KEY" help:"Take the code as the value of this metadata key."`
	Where []string  `placeholder:"KEY=VALUE" sep:"none" help:"Only the codes with this metadata; KEY= finds those without. May be repeated."`
	View  viewFlags `embed:""`
}

func (c *resolveCommand) Run(ctx context.Context, p *program) error {
	switch {
	case c.Code == nil && c.By != "":
		return errors.New("--by needs the value to look up, in place of the code")
	case c.Code != nil && len(c.Where) > 0:
		return errors.New("--where picks from the whole set, so it takes no code")
	}
	where, err := parseWhere(c.Where)
	if err != nil {
		return err
	}
	service, _, err := p.serviceFor(ctx, c.Set)
	if err != nil {
		return err
	}
	if c.Code != nil {
		code, err := c.one(ctx, service)
		if err != nil {
			return err
		}
		return show(p, map[string]refdata.ResolvedCode{"code": code}, func(out *printer) { out.resolved(code) })
	}
	snapshot, err := service.Snapshot(ctx, c.View.Tenant, c.Set, c.View.options())
	if err != nil {
		return err
	}
	if len(where) > 0 {
		q := refdata.ListQuery{Options: c.View.options(), Where: where}
		q.Revision = snapshot.Revision
		page, err := service.List(ctx, c.View.Tenant, c.Set, q)
		if err != nil {
			return err
		}
		snapshot.Codes = page.Items
	}
	return show(p, snapshot, func(out *printer) { out.resolvedList(snapshot.Codes, snapshot.Revision) })
}

func (c *resolveCommand) one(ctx context.Context, service *refdata.Service) (refdata.ResolvedCode, error) {
	if c.By != "" {
		return service.Lookup(ctx, c.View.Tenant, c.Set, c.By, *c.Code, c.View.options())
	}
	return service.ResolveCode(ctx, c.View.Tenant, c.Set, *c.Code, c.View.options())
}

func parseWhere(conditions []string) (refdata.Where, error) {
	where := refdata.Where{}
	for _, condition := range conditions {
		key, value, ok := strings.Cut(condition, "=")
		if !ok {
			return nil, fmt.Errorf("--where is %q, want KEY=VALUE", condition)
		}
		if _, repeated := where[key]; repeated {
			return nil, fmt.Errorf("--where names %q more than once", key)
		}
		where[key] = value
	}
	return where, nil
}

func (out *printer) resolvedList(codes []refdata.ResolvedCode, revision string) {
	out.row("CODE", "LABEL", "LOCALE", "NOTES")
	for _, code := range codes {
		out.row(code.Code, code.Label, code.Locale, standing(code))
	}
	out.line("%s at revision %s", plural(len(codes), "code"), revision)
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
