package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

type actorFlag struct {
	Actor string `placeholder:"NAME" help:"The name in the audit trail. By default cli: and your account's name."`
}

func (f actorFlag) actor() refdata.Actor {
	subject := "cli"
	if account, err := user.Current(); err == nil {
		subject += ":" + account.Username
	}
	return refdata.Actor{Subject: cmp.Or(f.Actor, subject), CorrelationID: uuid.NewString()}
}

// importerFlags say who imports, and into which layer.
type importerFlags struct {
	actorFlag
	// Tenant is a pointer so that an empty one is refused, and not taken for the baseline.
	Tenant *string `placeholder:"TENANT" help:"The import is this tenant's own, and leaves the baseline alone."`
}

func (f importerFlags) actor() refdata.Actor {
	by := f.actorFlag.actor()
	if f.Tenant != nil {
		by.TenantID = *f.Tenant
	}
	return by
}

func (f importerFlags) service(ctx context.Context, p *program, set string) (*refdata.Service, *pgxpool.Pool, error) {
	service, pool, err := p.serviceFor(ctx, set)
	if err == nil && f.Tenant != nil {
		service = service.ImportingFor(*f.Tenant)
	}
	return service, pool, err
}

// arguments names an import as a later command takes it.
func (f importerFlags) arguments(set string, i refdata.Import) string {
	words := set + " " + i.ID.String()
	if f.Tenant != nil {
		words += " --tenant " + shellWord(*f.Tenant)
	}
	return words
}

type commitFlags struct {
	importerFlags
	AllowMassDeprecation bool `help:"Commit even if that deprecates so many codes that the file may be cut off."`
}

func (f commitFlags) commit(ctx context.Context, p *program, service *refdata.Service, set string, checked refdata.Import) (refdata.Import, error) {
	defer startProgress(p.stderr, "Committing").stop()
	committed, err := service.CommitImport(ctx, f.actor(), refdata.ImportRef{ValueSet: set, ID: checked.ID},
		refdata.CommitInput{Checksum: checked.Checksum, AllowMassDeprecation: f.AllowMassDeprecation})
	if errors.Is(err, refdata.ErrMassDeprecation) {
		err = fmt.Errorf("%w\nIf the file is whole, run: %s commit %s --allow-mass-deprecation", err, p.app.Name, f.arguments(set, checked))
	}
	if err != nil {
		return checked, err
	}
	if d := committed.DiffSummary; !d.Changed() && d.Counts.Conflicts > 0 {
		return committed, fmt.Errorf("the commit applied none of the file's differences: they are in codes that no import made (%s)\n"+
			"--overwrite changes those made by hand", enumerate(d.Conflicts, d.Counts.Conflicts))
	}
	return committed, nil
}

type importCommand struct {
	Set    string `arg:"" help:"The value set's key."`
	File   string `arg:"" help:"CSV, TSV, xlsx, JSON, YAML, XML, genericode or FHIR, also in .gz or .zip; - for standard input."`
	Create bool   `help:"Make the set if it is missing."`
	Commit bool   `help:"Apply the changes. Without it this is a dry run."`
	Source string `placeholder:"TEXT" help:"Where the list is from. By default the file's name."`
	commitFlags
	Mapping mappingFlags `embed:"" group:"Mapping"`
}

func (c *importCommand) Run(ctx context.Context, p *program) error {
	if c.Create && c.Tenant != nil {
		return errors.New("--create makes a set for all tenants, and cannot go with --tenant")
	}
	mapping, err := c.Mapping.mapping()
	if err != nil {
		return err
	}
	file, err := p.openList(c.File)
	if err != nil {
		return err
	}
	service, pool, err := c.service(ctx, p, c.Set)
	if err != nil {
		return err
	}
	result, err := c.dryRun(ctx, p, service, pool, file, mapping)
	if err != nil {
		return err
	}
	var refused error
	if c.Commit {
		result.Import, refused = c.commit(ctx, p, service, c.Set, result.Import)
	}
	return errors.Join(refused, show(p, result, func(out *printer) {
		out.sourceNotes(result.Import.File)
		out.diff(result.Diff)
		if refused == nil {
			out.nextStep(p.app.Name, c.arguments(c.Set, result.Import), result.Import)
		} else if result.Import.Status != refdata.ImportCommitted {
			out.line("Import %s was not committed.", result.Import.ID)
		}
	}))
}

// dryRun makes a missing set in the dry run's own transaction, so that a bad file leaves none behind.
func (c *importCommand) dryRun(ctx context.Context, p *program, service *refdata.Service, pool *pgxpool.Pool,
	file listfile.File, mapping listfile.Mapping) (result refdata.DryRun, err error) {
	progress := startProgress(p.stderr, "Reading")
	defer progress.stop()
	by := c.actor()
	options := listfile.Options{Mapping: mapping, SourceProvenance: c.Source, Progress: func(done, total int64) {
		if done < total {
			progress.set(fmt.Sprintf("Reading, %d%%", 100*done/total))
		} else {
			progress.set("Checking")
		}
	}}
	switch _, err := service.GetValueSet(ctx, c.Set); {
	case err == nil:
		return listfile.DryRun(ctx, service, by, c.Set, file, options)
	case !errors.Is(err, refdata.ErrNotFound):
		return result, err
	case !c.Create:
		return result, fmt.Errorf("%w; --create makes it", err)
	}

	set := refdata.ValueSetInput{Key: c.Set, Name: c.Set, OverridePolicy: refdata.PolicyExtendAndOverride}
	if labels := c.Mapping.Label; len(labels) > 0 {
		set.DefaultLocale, _ = splitPair(labels[0])
	} else if set.DefaultLocale, err = listfile.DefaultLocale(ctx, file, mapping); err != nil {
		return result, err
	}
	// The file is read first: a database may end a transaction that idles.
	options.DefaultLocale = set.DefaultLocale
	input, err := listfile.Read(ctx, file, options)
	if err != nil {
		return result, err
	}
	if input.ValueSet != nil {
		set = *input.ValueSet // a JSON export says what the set is
		set.Key = c.Set
	}
	err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		bound := service.WithTx(tx)
		if _, err := bound.CreateValueSet(ctx, by, set); err != nil {
			return err
		}
		result, err = bound.DryRunImport(ctx, by, c.Set, input)
		return err
	})
	return result, err
}

// openList opens a file, or copies a pipe into one, since the readers seek.
func (p *program) openList(path string) (listfile.File, error) {
	source, name := os.Stdin, ""
	if path != "-" {
		var err error
		if source, err = os.Open(path); err != nil {
			return listfile.File{}, err
		}
		name = filepath.Base(path)
		p.onExit(source.Close)
	}
	info, err := source.Stat()
	if err != nil {
		return listfile.File{}, err
	}
	if info.Mode().IsRegular() {
		return listfile.File{Name: name, Data: source, Size: info.Size()}, nil
	}
	if info.IsDir() {
		return listfile.File{}, fmt.Errorf("%s is a folder, not a file", path)
	}
	spool, err := os.CreateTemp("", "acuan-import-")
	if err != nil {
		return listfile.File{}, err
	}
	p.onExit(func() error { return errors.Join(spool.Close(), os.Remove(spool.Name())) })
	size, err := io.Copy(spool, io.LimitReader(source, refdata.MaxImportBytes+1))
	return listfile.File{Name: name, Data: spool, Size: size}, err
}

type importArguments struct {
	Set      string    `arg:"" help:"The value set's key."`
	ImportID uuid.UUID `arg:"" help:"The id that import printed."`
}

func (a importArguments) ref() refdata.ImportRef {
	return refdata.ImportRef{ValueSet: a.Set, ID: a.ImportID}
}

type commitCommand struct {
	importArguments
	commitFlags
}

func (c *commitCommand) Run(ctx context.Context, p *program) error {
	service, _, err := c.service(ctx, p, c.Set)
	if err != nil {
		return err
	}
	checked, err := service.GetImport(ctx, c.ref())
	if err != nil {
		return err
	}
	committed, err := c.commit(ctx, p, service, c.Set, checked)
	if err != nil {
		return err
	}
	return show(p, map[string]refdata.Import{"import": committed}, func(out *printer) {
		out.counts(committed.DiffSummary)
		out.nextStep(p.app.Name, c.arguments(c.Set, committed), committed)
	})
}

type rollbackCommand struct {
	importArguments
	importerFlags
}

func (c *rollbackCommand) Run(ctx context.Context, p *program) error {
	service, _, err := c.service(ctx, p, c.Set)
	if err != nil {
		return err
	}
	progress := startProgress(p.stderr, "Rolling back")
	undone, err := service.RollbackImport(ctx, c.actor(), c.ref())
	progress.stop()
	if err != nil {
		return err
	}
	return show(p, map[string]refdata.Import{"import": undone}, func(out *printer) { out.line("Import %s is rolled back.", undone.ID) })
}
