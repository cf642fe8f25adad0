package refdata

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// DryRunImport checks a list by the rules of CreateCode, compares it with the
// set's imported codes and keeps it for [Service.CommitImport]. It changes no
// code. Faults are an [Error] that lists them by row, and nothing is kept.
func (s *Service) DryRunImport(ctx context.Context, by Actor, valueSet string, in ImportInput) (DryRun, error) {
	base, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return DryRun{}, err
	}
	if err := rules.CheckImport(in, base.Set); err != nil {
		return DryRun{}, err
	}
	now, err := store.Now(ctx, s.db())
	if err != nil {
		return DryRun{}, err
	}
	now = store.Later(now, base.Set.UpdatedAt)
	p, packed, err := planAndPack(in, base, layer.InstantOf(now))
	if err != nil {
		return DryRun{}, err
	}
	run := DryRun{Import: Import{
		ID: layer.NewID(), ValueSetID: base.Set.ID, Status: ImportValidated, SourceProvenance: in.SourceProvenance, File: in.File,
		Checksum: packed.Checksum, BaseVersion: base.Set.Version, CreatedAt: now, UpdatedAt: now,
	}}
	err = s.mutate(ctx, by, func(tx pgx.Tx) (written, error) {
		blocked, err := s.blockedReplacements(ctx, tx, valueSet, p)
		if err != nil {
			return written{}, err
		}
		diff := p.Diff(blocked)
		run.Diff = p.Detailed(diff, base.Set.ID)
		run.Import.DiffSummary = rules.Summarize(diff)
		if len(blocked) > 0 {
			run.Import.Status = ImportRejected
			run.Import.RejectionReason = replaceBlocked(blocked).Error()
		}
		return written{}, store.SaveDryRun(ctx, tx, store.DryRun{By: by, Set: base.Set, Import: run.Import, Payload: packed})
	})
	if err != nil {
		return DryRun{}, err
	}
	cache.Keep(s.cache, planKey(run.Import), p, p.Size())
	return run, nil
}

// planAndPack does both side by side, since each takes a while.
func planAndPack(in ImportInput, base layer.Baseline, now layer.Instant) (*rules.Plan, store.Payload, error) {
	var packing sync.WaitGroup
	var packed store.Payload
	var packErr error
	packing.Go(func() { packed, packErr = store.PackPayload(in.Codes, in.Duplicates) })
	p, err := rules.PlanImport(in, base, now)
	packing.Wait()
	if err == nil && packErr != nil {
		err = refuse.Invalid("codes", "an entry has text that is not valid UTF-8, or metadata that is not JSON")
	}
	return p, packed, err
}

// blockedReplacements lists the codes that a plan replaces and a tenant refers to.
func (s *Service) blockedReplacements(ctx context.Context, tx pgx.Tx, set string, p *rules.Plan) (codes []string, err error) {
	references, err := s.source.References(ctx, tx, set, p.Replaced)
	for _, r := range references {
		codes = append(codes, r.Code)
	}
	return slices.Compact(codes), err
}

func replaceBlocked(codes []string) error {
	return refuse.With(ErrReplaceBlocked, "these codes cannot be replaced, because a tenant refers to them: %s", refuse.NameCodes(codes))
}
