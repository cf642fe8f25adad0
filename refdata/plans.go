package refdata

import (
	"context"
	"errors"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// planKey names the plan behind an import's DiffSummary.
func planKey(i Import) cache.DerivedKey {
	return cache.DerivedKey{Kind: "import plan", Name: i.ID.String(), Number: i.BaseVersion}
}

// planFor returns what a stored import changes in a version of its set.
func planFor(ctx context.Context, db store.DB, i Import, base layer.Baseline) (*rules.Plan, error) {
	entries, duplicates, err := store.LoadEntries(ctx, db, i.ID)
	if err != nil {
		return nil, err
	}
	p, err := rules.PlanImport(ImportInput{Codes: entries, Duplicates: duplicates}, base, layer.InstantOf(i.CreatedAt))
	if refusal, ok := errors.AsType[*Error](err); ok {
		problems := make([]string, len(refusal.Faults))
		for n, fault := range refusal.Faults {
			problems[n] = fault.Problem
		}
		return nil, staleImport("the list no longer fits: " + refuse.Enumerate(problems, refusal.FaultCount, "; "))
	}
	return p, err
}

// reviewedPlan is the plan behind an import's DiffSummary. It follows from the
// list and the version alone, so one that is still in memory serves.
func (s *Service) reviewedPlan(ctx context.Context, db store.DB, i Import, current layer.Baseline) (*rules.Plan, error) {
	if p, ok := cache.Kept[*rules.Plan](s.cache, planKey(i)); ok {
		return p, nil
	}
	then, err := store.Rewind(ctx, db, current, i.BaseVersion)
	if err != nil {
		return nil, err
	}
	p, err := planFor(ctx, db, i, then)
	if err == nil && s.bound == nil { // a caller's transaction may never commit that version
		cache.Keep(s.cache, planKey(i), p, p.Size())
	}
	return p, err
}

// planAsReviewed is an import's plan for the current version, if its dry run
// showed all the harm that it does.
func (s *Service) planAsReviewed(ctx context.Context, db store.DB, i Import, base layer.Baseline) (*rules.Plan, error) {
	reviewed, err := s.reviewedPlan(ctx, db, i, base)
	if err != nil || base.Set.Version == i.BaseVersion {
		return reviewed, err
	}
	p, err := planFor(ctx, db, i, base)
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
