package refdata

import (
	"cmp"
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
// [Error] that lists them by row, and nothing is kept. For a tenant's own
// list, see [Service.ImportingFor].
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
	key := s.importKey(valueSet)
	committed := reads.CommittedImports(key)
	layers, err := s.currentLayers(ctx, valueSet, &reads)
	if err != nil {
		return checkedList{}, err
	}
	base := layers.Base
	in.Links = undeclared(base.Set, in.Links)
	err = rules.CheckImport(in, base.Set)
	if layers.Own != nil {
		err = cmp.Or(rules.CheckTenantImport(base.Set), err)
	} else {
		err = cmp.Or(refuseTenantView(in), err)
	}
	if err != nil {
		return checkedList{}, err
	}
	now, err := store.Now(ctx, s.db())
	if err != nil {
		return checkedList{}, err
	}
	now = store.Later(now, base.Set.UpdatedAt)
	basis := basisFor(*committed, in.ImportOptions, layers)

	// Planning and packing each take a while, so they run side by side.
	var packing sync.WaitGroup
	var packed store.Payload
	var packErr error
	packing.Go(func() { packed, packErr = store.PackPayload(in) })
	plan, err := rules.PlanImport(in, layers, historyOf(ctx, s.db(), key, basis), layer.InstantOf(now))
	packing.Wait()
	if err != nil {
		return checkedList{}, store.Translate(err)
	}
	if err := s.checkRoom(layers, plan); err != nil {
		return checkedList{}, err
	}
	if err := s.checkListLinks(ctx, key, base.Set, in, plan.Changes); err != nil {
		return checkedList{}, store.Translate(err)
	}
	if packErr != nil {
		return checkedList{}, refuse.Invalid("codes", "an entry has text that is not valid UTF-8, or metadata that is not JSON")
	}
	i := Import{
		ID: layer.NewID(), ValueSetID: base.Set.ID, Status: ImportValidated, SourceProvenance: in.SourceProvenance, File: in.File,
		Checksum: packed.Checksum, BaseVersion: layers.Version(), CreatedAt: now, UpdatedAt: now, ImportOptions: in.ImportOptions,
	}
	checked := checkedList{
		DryRun: store.DryRun{Key: key, Set: base.Set, Import: store.Import{Import: i, Basis: basis}, Payload: packed},
		plan:   plan, committed: *committed,
	}
	if in.ValueSet != nil {
		checked.setDiffers = rules.DefinitionDiffers(base.Set, *in.ValueSet)
	}
	return checked, nil
}

func (s *Service) saveDryRun(ctx context.Context, by Actor, checked checkedList) (DryRun, error) {
	if err := s.checkImporter(by); err != nil {
		return DryRun{}, err
	}
	p := checked.plan
	i := &checked.Import
	i.NoteCheck(by)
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
		if checked.Key.Tenant == "" {
			if err := s.listLinks(ctx, tx, checked.Set, p.Changes, &diff); err != nil {
				return written{}, err
			}
		}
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

// refuseTenantView keeps one tenant's codes from being offered to all.
func refuseTenantView(in ImportInput) error {
	for i := range in.Codes {
		if tenant := in.Codes[i].ViewOf; tenant != "" {
			return refuse.Invalid("file", "is an export of what the tenant %.200q sees, with that tenant's own codes; "+
				"import it for that tenant, or export the baseline", tenant)
		}
	}
	return nil
}
