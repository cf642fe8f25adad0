package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

// commandLine is the grammar. The tag "setting" names a flag in the environment and in .env.
type commandLine struct {
	settings

	Serve         serveCommand         `cmd:"" default:"withargs" help:"Serve the API and the admin pages (the default)."`
	Migrate       migrateCommand       `cmd:"" help:"Create or update the tables."`
	Token         tokenCommands        `cmd:"" help:"Create, list and revoke bearer tokens."`
	AdminLink     adminLinkCommand     `cmd:"" help:"Print a link that signs a browser in once."`
	Import        importCommand        `cmd:"" help:"Check a file against a value set, and with --commit apply it."`
	Commit        commitCommand        `cmd:"" help:"Apply an import that has been checked."`
	Rollback      rollbackCommand      `cmd:"" help:"Take a committed import back."`
	Discard       discardCommand       `cmd:"" help:"Drop an import that was never committed."`
	Imports       importsCommand       `cmd:"" help:"List a value set's imports, and who took each step."`
	Apply         applyCommand         `cmd:"" help:"Load the value sets and lists of a folder."`
	Change        changeCommand        `cmd:"" help:"Change a code from a date, or take such a change back."`
	Update        updateCommand        `cmd:"" help:"Change a value set's name, policy or schema."`
	Export        exportCommand        `cmd:"" help:"Write a value set as a file."`
	Resolve       resolveCommand       `cmd:"" help:"Show a code, or a whole set, as a tenant sees it."`
	Tenant        tenantCommands       `cmd:"" help:"Export or erase all that a tenant has."`
	Translate     translateCommand     `cmd:"" help:"Follow a link from a code to another value set, or back."`
	Contributions contributionCommands `cmd:"" help:"Check and sync the value sets that the program declares."`
	Version       versionCommand       `cmd:"" help:"Print the program's version."`
	WithDatabase  withDatabaseCommand  `cmd:"" help:"Run a program such as pg_dump or psql as the embedded database's superuser."`
}

// program is what every command gets.
type program struct {
	app            App
	settings       settings
	stdout, stderr io.Writer
	logger         *slog.Logger
	closers        []func() error
	printedJSON    bool
}

// Main runs the command in os.Args and exits: with 2 for a wrong command line,
// and 1 for any other failure. SIGINT and SIGTERM end the command in good
// order, and a second one ends it at once.
func Main(app App) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	err := Run(ctx, app, os.Args[1:], os.Stdout, os.Stderr)
	if _, usage := errors.AsType[*kong.ParseError](err); usage {
		os.Exit(2)
	}
	if err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Run runs one command; serve runs until ctx ends. Data goes to stdout, and logs
// and progress to stderr. An error has been explained on stderr when it is returned.
func Run(ctx context.Context, app App, args []string, stdout, stderr io.Writer) error {
	app.Name = cmp.Or(app.Name, "acuan")
	p := &program{app: app, stdout: stdout, stderr: stderr}
	err := p.run(ctx, args)
	for _, closer := range slices.Backward(p.closers) {
		err = errors.Join(err, closer())
	}
	if err != nil {
		p.explain(err)
	}
	return err
}

func (p *program) run(ctx context.Context, args []string) error {
	var line commandLine
	var helped bool
	env := &environment{}
	parser, err := kong.New(&line,
		kong.Name(p.app.Name),
		kong.Description("Reference data for multi-tenant services. Settings come from flags, then the environment, then .env."),
		kong.Writers(p.stdout, p.stderr),
		kong.Exit(func(int) { helped = true }),
		kong.Resolvers(env),
		kong.Bind(env),
		kong.ValueFormatter(describeFlag),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	if err != nil {
		return err
	}
	command, err := parser.Parse(args)
	if helped {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w\nSee %s --help.", err, p.app.Name)
	}
	p.settings = line.settings
	p.logger = p.settings.logger(p.stderr)
	err = command.Run(p)
	if err != nil && p.settings.JSON && !p.printedJSON {
		return errors.Join(err, p.printJSONError(err))
	}
	return err
}

// onExit has closer called when the command ends, before those given earlier.
func (p *program) onExit(closer func() error) { p.closers = append(p.closers, closer) }
