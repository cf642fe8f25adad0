package refdata

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// planKey names the plan behind an import's DiffSummary.
func planKey(i store.Import) cache.DerivedKey {
	return cache.DerivedKey{Kind: "import plan", Name: fmt.Sprint(i.ID, i.Basis), Number: i.BaseVersion}
}

// historyOf lets the planner read the earlier imports that a basis names.
func historyOf(ctx context.Context, db store.DB, key layer.Key, basis store.Basis) rules.History {
	load := func(id uuid.UUID, codes map[string]bool) (rules.List, error) {
		in, err := store.LoadList(ctx, db, key, id, codes)
		return rules.ListOf(in), err
	}
	history := rules.History{Releases: basis.Releases, Load: load, EffectiveDates: basis.EffectiveDates}
	if key.Tenant == "" { // what a tenant's release made of a code also depends on the baseline
		history.Outcome = func(id uuid.UUID) (Import, error) {
			var reads store.Reads
			release := reads.Import(key, id)
			_, err := store.ReadSet(ctx, db, key.Set, &reads)
			return release.Import, err
		}
	}
	return history
}

// planFor returns what a stored import changes in a version of its layer.
func (s *Service) planFor(ctx context.Context, db store.DB, i store.Import, layers rules.Layers) (*rules.Plan, error) {
	key := s.importKey(layers.Base.Set.Key)
	in, err := store.LoadList(ctx, db, key, i.ID, nil)
	if err != nil {
		return nil, err
	}
	history := historyOf(ctx, db, key, i.Basis)
	history.LeftAlone = map[string]bool{}
	for _, code := range i.DiffSummary.Conflicts {
		history.LeftAlone[code] = true
	}
	p, err := rules.PlanImport(in, layers, history, layer.InstantOf(i.CreatedAt))
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Code == ErrInvalid {
		problems := make([]string, len(refusal.Faults))
		for n, fault := range refusal.Faults {
			problems[n] = fault.Problem
		}
		return nil, staleImport("the list no longer fits: " + refuse.Enumerate(problems, refusal.FaultCount, "; "))
	}
	return p, err
}

// reviewedPlan is the plan behind an import's DiffSummary. It follows from the list,
// the basis and the version alone, so one that is still in memory serves.
func (s *Service) reviewedPlan(ctx context.Context, db store.DB, i store.Import, current rules.Layers) (*rules.Plan, error) {
	if p, ok := cache.Kept[*rules.Plan](s.cache, planKey(i)); ok {
		return p, nil
	}
	then, err := s.rewind(ctx, db, current, i.BaseVersion)
	if err == nil && then.Own != nil {
		then.Base, err = store.Rewind(ctx, db, current.Base, i.Basis.SetVersion)
	}
	if err != nil {
		return nil, err
	}
	p, err := s.planFor(ctx, db, i, then)
	if err == nil && s.bound == nil { // a caller's transaction may never commit that version
		cache.Keep(s.cache, planKey(i), p, p.Size())
	}
	return p, err
}

// planAsReviewed is an import's plan for the current version, if its dry run
// showed all the harm that it does. It gives the import its current basis.
func (s *Service) planAsReviewed(ctx context.Context, step importStep) (*rules.Plan, error) {
	i := step.of
	reviewed, err := s.reviewedPlan(ctx, step.Tx, *i, step.layers)
	basis := basisFor(step.committed, i.ImportOptions, step.layers)
	if err != nil || step.layers.Version() == i.BaseVersion && (i.Basis.Equal(basis) || i.TwoWay) {
		return reviewed, err
	}
	if !i.TwoWay {
		i.Basis = basis
	}
	p, err := s.planFor(ctx, step.Tx, *i, step.layers)
	if err != nil {
		return nil, err
	}
	if unseen := p.Unseen(reviewed); len(unseen) > 0 {
		return nil, staleImport("the commit would overwrite or deprecate what the dry run did not show: " + refuse.NameCodes(unseen))
	}
	return p, nil
}

func staleImport(cause string) error {
	return refuse.With(ErrImportStale, "the value set has changed since the dry run, and %s; make a new dry run", cause)
}
