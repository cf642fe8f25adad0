package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/acuan/acuan/contribution"
	"github.com/acuan/acuan/refdata"
)

type contributionCommands struct {
	Check checkCommand `cmd:"" help:"Check the declarations. It needs no database."`
	Sync  syncCommand  `cmd:"" help:"Make the database say what they declare."`
}

type checkCommand struct{}

func (checkCommand) Run(p *program) error {
	if err := contribution.Check(p.app.Contributions...); err != nil {
		return err
	}
	var keys []string
	for _, module := range p.app.Contributions {
		for _, set := range module.ValueSets {
			keys = append(keys, set.Key)
		}
	}
	return show(p, map[string][]string{"valueSets": keys}, func(out *printer) {
		out.line("No faults in %s of %s.", plural(len(keys), "value set"), plural(len(p.app.Contributions), "module"))
	})
}

type syncCommand struct {
	DryRun bool `help:"Only show what would change."`
}

func (c syncCommand) Run(ctx context.Context, p *program) error {
	service, _, err := p.service(ctx)
	if err != nil {
		return err
	}
	sync := contribution.Sync
	if c.DryRun {
		sync = contribution.Plan
	}
	reports, err := sync(ctx, service, p.app.Contributions...)
	if err != nil {
		return err
	}
	return show(p, map[string][]refdata.SyncReport{"valueSets": reports}, func(out *printer) {
		for _, r := range reports {
			out.syncReport(r)
		}
		if len(reports) == 0 {
			out.line("This program declares no value sets.")
		} else if c.DryRun {
			out.line("This was a dry run, and nothing has changed.")
		}
	})
}

func (out *printer) syncReport(r refdata.SyncReport) {
	switch {
	case r.OwnedBy != "":
		out.line("%s: left alone, as it belongs to %s", r.ValueSet, r.OwnedBy)
	case r.SetCreated:
		out.line("%s: a new set; %s", r.ValueSet, describeCounts(r.Diff))
	case r.SetUpdated:
		out.line("%s: the set's own fields changed; %s", r.ValueSet, describeCounts(r.Diff))
	default:
		out.line("%s: %s", r.ValueSet, describeCounts(r.Diff))
	}
	out.edits(overwrittenTitle, r.Diff.Overwritten, r.Diff.OverwrittenCount)
	out.codes("Left alone, as something else made them", r.Diff.Conflicts, r.Diff.Counts.Conflicts)
}

// syncOrWarn syncs the embedded database. With any other that is the operator's step.
func (p *program) syncOrWarn(ctx context.Context, service *refdata.Service) error {
	if err := contribution.Check(p.app.Contributions...); err != nil {
		return err
	}
	sync := contribution.Plan
	if p.embedded() {
		sync = contribution.Sync
	}
	reports, err := sync(ctx, service, p.app.Contributions...)
	// What a sync lacks, such as a list to link to, may be something to load through this server.
	if errors.Is(err, refdata.ErrInvalid) && !p.embedded() {
		p.logger.Warn("a sync is due, and the stored data does not allow it yet", "error", err)
		return nil
	}
	var due []string
	for _, r := range reports {
		if r.OwnedBy != "" {
			p.logger.Warn("a declared value set belongs to another owner, and is left alone", "valueSet", r.ValueSet, "owner", r.OwnedBy)
		} else if r.Changed() && !p.embedded() {
			due = append(due, r.ValueSet)
		}
	}
	if len(due) > 0 {
		p.logger.Warn("a sync is due: run the command contributions sync", "valueSets", due)
	}
	return err
}

// declaring returns the declarations of a set and of those that it links to, each in a module of its own.
func declaring(modules []contribution.Module, key string) (found []contribution.Module) {
	seen := map[string]bool{}
	for keys := []string{key}; len(keys) > 0; keys = keys[1:] {
		if seen[keys[0]] {
			continue
		}
		seen[keys[0]] = true
		for _, module := range modules {
			for _, set := range module.ValueSets {
				if set.Key == keys[0] {
					found = append(found, contribution.Module{Name: module.Name, ValueSets: []contribution.ValueSet{set}})
					keys = slices.AppendSeq(keys, maps.Values(set.Links))
				}
			}
		}
	}
	return found
}
