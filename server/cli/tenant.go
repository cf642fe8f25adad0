package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/acuan/acuan/server"
)

type tenantCommands struct {
	Export tenantExportCommand `cmd:"" help:"Write all that a tenant has, as JSON."`
	Erase  tenantEraseCommand  `cmd:"" help:"Remove a tenant for good, from every table and node."`
}

type tenantExportCommand struct {
	Tenant string `arg:"" help:"The tenant's id."`
	Output string `short:"o" placeholder:"FILE" help:"Write this file rather than standard output."`
}

func (c tenantExportCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.service(ctx)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return service.ExportTenant(ctx, c.Tenant, w) }
	if c.Output == "" || c.Output == "-" {
		return write(p.stdout)
	}
	defer startProgress(p.stderr, "Writing").stop()
	return writeWhole(c.Output, write)
}

type tenantEraseCommand struct {
	Tenant string `arg:"" help:"The tenant's id."`
	Yes    bool   `help:"Confirm that its codes, history, audit trail and tokens are to go. That cannot be undone."`
	actorFlag
}

func (c tenantEraseCommand) Run(ctx context.Context, p *program) error {
	if !c.Yes {
		return fmt.Errorf("erasing tenant %q cannot be undone. To keep a copy, run %s tenant export first; then add --yes", c.Tenant, p.app.Name)
	}
	pool, err := p.database(ctx)
	if err != nil {
		return err
	}
	progress := startProgress(p.stderr, "Erasing")
	erased, err := server.EraseTenant(ctx, pool, c.actor(), c.Tenant)
	progress.stop()
	if err != nil {
		return err
	}
	return show(p, map[string]server.Erasure{"erased": erased}, func(out *printer) {
		if erased.AuditRecords+erased.Tokens == 0 {
			out.line("Tenant %s had no codes, audit records or tokens. If it should have, check the spelling: case counts.", c.Tenant)
			return
		}
		out.line("Tenant %s is erased: %s in %s, %s and %s.", c.Tenant, plural(erased.Codes, "code"),
			plural(erased.ValueSets, "value set"), plural(erased.AuditRecords, "audit record"), plural(erased.Tokens, "token"))
	})
}
