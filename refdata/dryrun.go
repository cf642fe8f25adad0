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

// DryRunImport checks a list by the rules of CreateCode, merges it with the set's
// codes and keeps it for [Service.CommitImport]. It changes no code. Faults are an
// [Error] that lists them by row, and nothing is kept.
func (s *Service) DryRunImport(ctx context.Context, by Actor, valueSet string, in ImportInput) (DryRun, error) {
	checked, err := s.checkList(ctx, valueSet, in)
	if err != nil {
		return DryRun{}, err
	}
	return s.saveDryRun(ctx, by, checked)
}

// A checkedList is a list that has passed its dry run, and is not stored yet.
type checkedList struct {
	store.DryRun
	plan       *rules.Plan
	setDiffers []string
	committed  store.CommittedImports
}

func (s *Service) checkList(ctx context.Context, valueSet string, in ImportInput) (checkedList, error) {
	var reads store.Reads
	committed := reads.CommittedImports(valueSet)
	set, err := s.readSet(ctx, valueSet, &reads)
	if err != nil {
		return checkedList{}, err
	}
	base, err := s.baselineOf(ctx, s.db(), set)
	if err != nil {
		return checkedList{}, store.Translate(err)
	}
	if err := rules.CheckImport(in, base.Set); err != nil {
		return checkedList{}, err
	}
	now, err := store.Now(ctx, s.db())
	if err != nil {
		return checkedList{}, err
	}
	now = store.Later(now, base.Set.UpdatedAt)
	basis := committed.BasisFor(in.ImportOptions)

	// Planning and packing each take a while, so they run side by side.
	var packing sync.WaitGroup
	var packed store.Payload
	var packErr error
	packing.Go(func() { packed, packErr = store.PackPayload(in) })
	plan, err := rules.PlanImport(in, base, historyOf(ctx, s.db(), basis), layer.InstantOf(now))
	packing.Wait()
	if err != nil {
		return checkedList{}, store.Translate(err)
	}
	if packErr != nil {
		return checkedList{}, refuse.Invalid("codes", "an entry has text that is not valid UTF-8, or metadata that is not JSON")
	}
	i := Import{
		ID: layer.NewID(), ValueSetID: base.Set.ID, Status: ImportValidated, SourceProvenance: in.SourceProvenance, File: in.File,
		Checksum: packed.Checksum, BaseVersion: base.Set.Version, CreatedAt: now, UpdatedAt: now, ImportOptions: in.ImportOptions,
	}
	checked := checkedList{
		DryRun: store.DryRun{Set: base.Set, Import: store.Import{Import: i, Basis: basis}, Payload: packed},
		plan:   plan, committed: *committed,
	}
	if in.ValueSet != nil {
		checked.setDiffers = rules.DefinitionDiffers(base.Set, *in.ValueSet)
	}
	return checked, nil
}

func (s *Service) saveDryRun(ctx context.Context, by Actor, checked checkedList) (DryRun, error) {
	p := checked.plan
	i := &checked.Import
	i.CheckedBy = by.Subject
	checked.By = by
	var diff Diff
	err := s.mutate(ctx, by, func(tx pgx.Tx) (written, error) {
		blocked, err := s.blockedReplacements(ctx, tx, checked.Set.Key, p)
		if err != nil {
			return written{}, err
		}
		diff = p.Diff(blocked)
		diff.SetDiffers = checked.setDiffers
		i.DiffSummary = rules.Summarize(diff)
		if len(blocked) > 0 {
			i.Status = ImportRejected
			i.RejectionReason = replaceBlocked(blocked).Error()
		}
		return written{}, store.SaveDryRun(ctx, tx, checked.DryRun)
	})
	if err != nil {
		return DryRun{}, err
	}
	cache.Keep(s.cache, planKey(*i), p, p.Size())
	return DryRun{Import: i.Import, Diff: p.Detailed(diff, checked.Set.ID)}, nil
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
