package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/acuan/acuan/internal/postgres"
)

type withDatabaseCommand struct {
	Command []string `arg:"" passthrough:"partial" help:"The program and its arguments. It gets PGHOST, PGPORT, PGUSER, PGPASSWORD and PGDATABASE."`
}

// Run migrates nothing, so that a backup can be restored into a fresh folder.
func (c withDatabaseCommand) Run(ctx context.Context, p *program) error {
	if !p.embedded() {
		return errors.New("with-database is for the embedded database, and DATABASE_URL is set: give the program a URL yourself")
	}
	if c.Command[0] == "--" && len(c.Command) > 1 {
		c.Command = c.Command[1:]
	}
	embedded, err := p.startEmbedded(ctx)
	if err != nil {
		return err
	}
	super, err := pgconn.ParseConfig(embedded.URLFor(postgres.Superuser, postgres.Database))
	if err != nil {
		return err
	}
	// Ctrl-C is the child's business: in psql it only cancels a query.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	child := exec.Command(c.Command[0], c.Command[1:]...)
	child.Stdin = os.Stdin
	child.Stdout = p.stdout
	child.Stderr = p.stderr
	// libpq would prefer these two to PGHOST, and so back up or restore another server.
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "PGSERVICE=") || strings.HasPrefix(v, "PGHOSTADDR=")
	})
	child.Env = append(inherited, "PGHOST="+super.Host, "PGPORT="+strconv.Itoa(int(super.Port)),
		"PGUSER="+super.User, "PGPASSWORD="+super.Password, "PGDATABASE="+super.Database, "PGSSLMODE=disable")
	if err := child.Run(); err != nil {
		return fmt.Errorf("%s: %w", c.Command[0], err)
	}
	return nil
}
