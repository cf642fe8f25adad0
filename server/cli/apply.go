package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

type applyCommand struct {
	Folder               string `arg:"" type:"existingdir" help:"A folder with a KEY.yaml for each value set."`
	Check                bool   `help:"Change nothing, and exit with 1 if something would change."`
	AllowMassDeprecation bool   `help:"Apply even if that deprecates so many codes that a file may be cut off."`
	actorFlag
}

func (c *applyCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.service(ctx)
	if err != nil {
		return err
	}
	progress := startProgress(p.stderr, "Applying")
	options := refdata.ApplyOptions{Check: c.Check, AllowMassDeprecation: c.AllowMassDeprecation}
	reports, err := listfile.Apply(ctx, service, c.actor(), os.DirFS(c.Folder), options)
	progress.stop()
	if errors.Is(err, refdata.ErrMassDeprecation) {
		return fmt.Errorf("%w\nIf the file is whole, add --allow-mass-deprecation", err)
	}
	if err != nil {
		return err
	}
	changed := slices.ContainsFunc(reports, refdata.SyncReport.Changed)
	err = show(p, map[string][]refdata.SyncReport{"valueSets": reports}, func(out *printer) {
		for _, r := range reports {
			if r.Changed() || r.Diff.Counts.Conflicts > 0 {
				out.syncReport(r)
			}
		}
		if !changed {
			out.line("Nothing to change in %s.", plural(len(reports), "value set"))
		}
	})
	if err == nil && changed && c.Check {
		return errors.New("the database differs from the folder; nothing was changed")
	}
	return err
}
