package refdata

import (
	"cmp"
	"context"
	"errors"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// Review is an import for someone who decides on it. Until it is committed, its
// DiffSummary is what a commit would do now, which may not be what the dry run found.
type Review struct {
	Import
	// OutOfDate says that the set has changed since the dry run.
	OutOfDate bool
	// NeedsDryRun says that a commit would be refused with [ErrImportStale]. Unseen
	// names the codes in the way, unless the list no longer fits at all.
	NeedsDryRun bool
	Unseen      []string
	// Version is for [Service.IfVersion], so that a commit does just what is shown here.
	Version int64

	shown  []layer.Change
	layers rules.Layers
	text   func() layer.ChangeText
}

// reviewVersion rises with any change to what an import is planned against.
func reviewVersion(layers rules.Layers) int64 {
	if layers.Own == nil {
		return layers.Version()
	}
	return layers.Version() + layers.Base.Set.Version
}

// ReviewImport returns an import as it stands against the present set.
func (s *Service) ReviewImport(ctx context.Context, ref ImportRef) (Review, error) {
	i, err := s.readImport(ctx, ref)
	if err != nil || i.Status == ImportDiscarded {
		return Review{Import: i.Import}, err
	}
	var reads store.Reads
	committed := reads.CommittedImports(s.importKey(ref.ValueSet))
	layers, err := s.currentLayers(ctx, ref.ValueSet, &reads)
	if err != nil {
		return Review{}, err
	}
	plan, err := s.reviewedPlan(ctx, s.db(), i, layers)
	if err != nil {
		return Review{}, store.Translate(err)
	}
	review := Review{Import: i.Import, Version: reviewVersion(layers), layers: layers}
	basis := basisFor(*committed, i.ImportOptions, layers)
	review.OutOfDate = i.Status == ImportValidated && (layers.Version() != i.BaseVersion || !i.TwoWay && !i.Basis.Equal(basis))
	if review.OutOfDate {
		now := i
		now.BaseVersion = layers.Version()
		if !i.TwoWay {
			now.Basis = basis
		}
		current, err := s.reviewedPlan(ctx, s.db(), now, layers)
		switch {
		case errors.Is(err, ErrImportStale):
			review.NeedsDryRun = true
		case err != nil:
			return Review{}, store.Translate(err)
		default:
			review.Unseen = current.Unseen(plan)
			review.NeedsDryRun = len(review.Unseen) > 0
			review.DiffSummary = rules.Summarize(current.Diff(nil))
			plan = current
			i = now
		}
	}
	if i.Status == ImportValidated && layers.Own == nil && review.DiffSummary.Counts.Deprecated > 0 {
		whole := plan.Diff(nil)
		if err := s.listLinks(ctx, s.db(), layers.Base.Set, plan.Changes, &whole); err != nil {
			return Review{}, store.Translate(err)
		}
		review.DiffSummary.Links = whole.Links
		review.DiffSummary.LinkCount = whole.LinkCount
	}
	review.shown = plan.Shown
	key := planKey(i)
	key.Kind = "text of an import plan"
	review.text = func() layer.ChangeText {
		return cache.Build(s.cache, key, func() (layer.ChangeText, int) { return layer.TextOf(plan.Shown) })
	}
	return review, nil
}

// Matching returns the review with only the changes whose code or label has a text
// in it, whatever the case and accents. Its DiffSummary.Counts are of those.
func (r Review) Matching(text string) Review {
	if text == "" || r.text == nil {
		return r
	}
	var counts DiffCounts
	var matches []layer.Change
	for i := range r.text().Containing(text) {
		c := r.shown[i]
		matches = append(matches, c)
		switch c.Kind() {
		case ChangeCreated:
			counts.Created++
		case ChangeDeprecated:
			counts.Deprecated++
		default:
			counts.Updated++
		}
	}
	r.shown = matches
	r.text = nil
	r.DiffSummary.Counts = counts
	return r
}

// CodesDeprecated counts the codes that the import deprecates. Its DiffSummary counts their periods.
func (r Review) CodesDeprecated() int {
	codes := map[string]bool{}
	for _, c := range r.shown {
		if c.Kind() == ChangeDeprecated {
			codes[c.Code()] = true
		}
	}
	return len(codes)
}

// Changes returns a page of the changes. An override's is what its tenant sees before and after.
func (r Review) Changes(q ChangeQuery) (Page[Change], error) {
	if r.layers.Own == nil {
		return layer.PageOfChanges(q, r.ValueSetID, "", r.shown, nil)
	}
	page, err := layer.PageOfChanges(q, r.ValueSetID, "", nil, r.shown)
	for n, item := range page.Items {
		c := layer.ChangesOf(r.shown, item.Code)
		if len(c) == 1 && cmp.Or(c[0].After, c[0].Before).IsOverride() {
			base := r.layers.Base
			page.Items[n] = layer.OverrideEffect(c[0], base.Periods(item.Code), layer.InstantOf(r.CreatedAt), base.Set).Change
		}
	}
	return page, err
}
