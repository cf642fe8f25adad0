package refdata

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// CountCodes counts the baseline codes of a set that has just been read. The set's
// Size counts periods instead.
func (s *Service) CountCodes(ctx context.Context, set ValueSet) (CodeCounts, error) {
	b, err := s.baselineOf(ctx, s.db(), set)
	if err != nil {
		return CodeCounts{}, store.Translate(err)
	}
	const bytesEach = 64
	inTable := cache.Build(s.cache, cache.DerivedKey{Kind: "code counts", Table: b.ID}, func() (CodeCounts, int) {
		counts := b.CountCodes()
		return counts, bytesEach * len(counts.Labelled)
	})
	return b.AdjustCounts(inTable), nil
}

// NumberOfCodes is the total of [Service.CountCodes] for a list of sets: it loads no set into memory.
func (s *Service) NumberOfCodes(ctx context.Context, set ValueSet) (int, error) {
	stamp := layer.SetStamp(set)
	if s.cache.Has(layer.Key{Set: set.Key}, stamp) {
		counts, err := s.CountCodes(ctx, set)
		return counts.Codes, err
	}
	key := cache.DerivedKey{Kind: "number of codes", Name: fmt.Sprint(set.Key, " ", stamp)}
	if count, known := cache.Kept[int](s.cache, key); known {
		return count, nil
	}
	count, countedAt, err := store.CountCodes(ctx, s.db(), set.Key)
	if err == nil && countedAt == stamp {
		cache.Keep(s.cache, key, count, 0)
	}
	return count, err
}

// DescribeCode returns every period of a code and the tenant's rows of it, each with
// its state by the Resolver's rules. It also answers in a deprecated set.
func (s *Service) DescribeCode(ctx context.Context, tenantID, valueSet, code, locale string) (CodeOverview, error) {
	// These two bring memory up to date with what other nodes have just written.
	if _, err := s.currentBaseline(ctx, valueSet); err != nil {
		return CodeOverview{}, err
	}
	if tenantID != "" {
		if _, _, err := s.currentOverlay(ctx, tenantID, valueSet); err != nil {
			return CodeOverview{}, err
		}
	}
	v, err := s.cache.Open(ctx, tenantID, valueSet, Options{Locale: locale})
	if err != nil {
		return CodeOverview{}, err
	}
	overview := CodeOverview{States: map[uuid.UUID]Reason{}}
	for r := range v.Periods(code).All() {
		overview.Periods = append(overview.Periods, r.AsCode(v.Set.ID))
		overview.States[r.ID] = v.StateOf(r)
	}
	for r := range v.Own.Periods(code).All() {
		overview.Own = append(overview.Own, r.AsTenantCode(v.Set, tenantID))
		overview.States[r.ID] = v.StateOfOwn(r)
	}
	if len(overview.Periods) > 0 {
		v.Own = layer.NoOverlay
	}
	m := v.Match(code)
	if m.State == ReasonUnknownCode {
		return CodeOverview{}, refuse.UnknownCode(valueSet, code)
	}
	m.State = v.StateOf(m.Main())
	v.Resolve(m, v.Label(m), &overview.Current)
	return overview, nil
}

// SetsLinkingTo returns the value sets that declare a link to one, by key.
func (s *Service) SetsLinkingTo(ctx context.Context, valueSet string) ([]ValueSet, error) {
	if !rules.ValidKey(valueSet) {
		return nil, refuse.UnknownSet(valueSet)
	}
	sets, err := store.SetsLinkingTo(ctx, s.db(), valueSet)
	return sets, store.Translate(err)
}
