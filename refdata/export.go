package refdata

import (
	"context"
	"iter"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
)

// ExportCodes returns one version of a set, by sortOrder and then code; the
// sequence can be read more than once. Without a tenant it is the whole baseline
// as stored. With one it is what the tenant's Snapshot holds, in every locale.
func (s *Service) ExportCodes(ctx context.Context, tenantID, valueSet string) (ValueSet, iter.Seq[Code], error) {
	b, err := s.currentBaseline(ctx, valueSet)
	if err != nil {
		return ValueSet{}, nil, err
	}
	if tenantID == "" {
		all := b.Stored(paging.Pager{}, func(*layer.Row) bool { return true })
		return b.Set, asCodes(all.Items, func(m layer.Match) Code { return m.Base.AsCode(b.Set.ID) }), nil
	}
	v, err := s.cache.Open(ctx, tenantID, valueSet, Options{})
	if err != nil {
		return ValueSet{}, nil, err
	}
	matches, _ := v.ByOrder(nil, paging.Pager{}, nil)
	return v.Set, asCodes(matches, v.Merged), nil
}

func asCodes(matches []layer.Match, convert func(layer.Match) Code) iter.Seq[Code] {
	return func(yield func(Code) bool) {
		for _, m := range matches {
			if !yield(convert(m)) {
				return
			}
		}
	}
}
