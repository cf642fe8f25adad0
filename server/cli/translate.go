package cli

import (
	"context"

	"github.com/acuan/acuan/refdata"
)

type translateCommand struct {
	Set     string    `arg:"" help:"The key of the value set that has the link."`
	Link    string    `arg:"" help:"The attribute that is the link."`
	Code    string    `arg:"" help:"The code to start from."`
	Reverse bool      `help:"Start from a code of the link's target set."`
	View    viewFlags `embed:""`
}

func (c *translateCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.serviceFor(ctx, c.Set)
	if err != nil {
		return err
	}
	q := refdata.TranslateQuery{Options: c.View.options(), Link: c.Link, Code: c.Code, Reverse: c.Reverse}
	translation, err := service.Translate(ctx, c.View.Tenant, c.Set, q)
	if err != nil {
		return err
	}
	return show(p, translation, func(out *printer) { out.resolvedList(translation.Codes, translation.Revision) })
}
