package refdata

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// GetCode returns a baseline code as it is stored, also a deprecated one.
func (s *Service) GetCode(ctx context.Context, ref CodeRef) (Code, error) {
	set, stored, err := s.readPeriods(ctx, ref.ValueSet, ref.Code)
	if err != nil {
		return Code{}, err
	}
	r, err := rules.PickPeriod(ref, set, stored, layer.InstantOf(time.Now()))
	if err != nil {
		return Code{}, err
	}
	return r.AsCode(set.ID), nil
}

// GetPeriods returns every period of a baseline code, earliest first.
func (s *Service) GetPeriods(ctx context.Context, valueSet, code string) ([]Code, error) {
	set, stored, err := s.readPeriods(ctx, valueSet, code)
	if err != nil {
		return nil, err
	}
	codes := make([]Code, len(stored))
	for i := range stored {
		codes[i] = stored[i].AsCode(set.ID)
	}
	return codes, nil
}

func (s *Service) readPeriods(ctx context.Context, key, code string) (ValueSet, layer.Periods, error) {
	var reads store.Reads
	stored := reads.Periods(key, code)
	set, err := s.readSet(ctx, key, &reads)
	if err == nil && len(*stored) == 0 {
		err = refuse.UnknownCode(key, code)
	}
	return set, *stored, err
}

// ListCodes returns baseline codes as they are stored, one item for each period,
// by sortOrder and then code.
func (s *Service) ListCodes(ctx context.Context, valueSet string, q CodeQuery) (Page[Code], error) {
	p, err := paging.Open(q.Paging, "codes", 500)
	if err != nil {
		return Page[Code]{}, err
	}
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return Page[Code]{}, err
	}
	page := b.Stored(p, layer.CodeFilter(q))
	return paging.Map(page, func(m layer.Match) Code { return m.Base.AsCode(b.Set.ID) }), nil
}

// Coverage counts, for each locale, the baseline codes that have a label in it,
// out of the set's Size.
func (s *Service) Coverage(ctx context.Context, valueSet string) (map[string]int, error) {
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return nil, err
	}
	return b.Coverage(), nil
}
