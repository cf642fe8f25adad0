package cli

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/server"
)

type migrateCommand struct{}

func (migrateCommand) Run(ctx context.Context, p *program) error {
	pool, err := p.connect(ctx)
	if err != nil {
		return err
	}
	if err := p.migrate(ctx, pool); err != nil {
		return err
	}
	return show(p, map[string]bool{"upToDate": true}, func(out *printer) { out.line("The tables are up to date.") })
}

func (p *program) migrate(ctx context.Context, pool *pgxpool.Pool) error {
	if err := server.Migrate(ctx, pool); err != nil || p.app.Migrate == nil {
		return err
	}
	return p.app.Migrate(ctx, pool)
}

func (p *program) checkSchema(ctx context.Context, pool *pgxpool.Pool) error {
	if err := server.CheckSchema(ctx, pool); err != nil || p.app.CheckSchema == nil {
		return err
	}
	return p.app.CheckSchema(ctx, pool)
}
