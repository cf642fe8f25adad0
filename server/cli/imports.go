package cli

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata"
)

type importsCommand struct {
	Set    string  `arg:"" help:"The value set's key."`
	Tenant *string `placeholder:"TENANT" help:"List this tenant's own imports."`
}

func (c *importsCommand) Run(ctx context.Context, p *program) error {
	service, _, err := importerFlags{Tenant: c.Tenant}.service(ctx, p, c.Set)
	if err != nil {
		return err
	}
	page, err := service.ListImports(ctx, c.Set, refdata.Paging{})
	if err != nil {
		return err
	}
	return show(p, map[string][]refdata.Import{"imports": page.Items}, func(out *printer) {
		for _, i := range page.Items {
			out.line("%s: %s; %s", i.ID, i.SourceProvenance, describeCounts(i.DiffSummary))
			out.step("checked", i.CheckedBy, i.CreatedAt)
			out.step("committed", i.CommittedBy, i.CommittedAt)
			out.step("rolled back", i.RolledBackBy, i.RolledBackAt)
			out.step("discarded", i.DiscardedBy, i.DiscardedAt)
		}
		if page.NextCursor != "" {
			out.line("These are the last %d.", len(page.Items))
		} else if len(page.Items) == 0 {
			out.line("%s has no imports.", c.Set)
		}
	})
}

func (out *printer) step(verb, actor string, at time.Time) {
	if !at.IsZero() {
		out.row("  "+verb, instant(at.Truncate(time.Second)), actor)
	}
}

type discardCommand struct {
	importArguments
	importerFlags
}

func (c *discardCommand) Run(ctx context.Context, p *program) error {
	service, _, err := c.service(ctx, p, c.Set)
	if err != nil {
		return err
	}
	discarded, err := service.DiscardImport(ctx, c.actor(), c.ref())
	if err != nil {
		return err
	}
	return show(p, map[string]refdata.Import{"import": discarded}, func(out *printer) { out.line("Import %s is discarded.", discarded.ID) })
}
