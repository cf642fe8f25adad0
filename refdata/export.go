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
		page := func(p paging.Pager) Page[layer.Match] { return b.Stored(p, func(*layer.Row) bool { return true }) }
		return b.Set, asCodes(page, func(m layer.Match) Code { return m.Base.AsCode(b.Set.ID) }), nil
	}
	v, err := s.cache.Open(ctx, tenantID, valueSet, Options{})
	if err != nil {
		return ValueSet{}, nil, err
	}
	page := func(p paging.Pager) (page Page[layer.Match]) {
		page.Items, page.NextCursor = v.ByOrder(nil, p, nil)
		return page
	}
	seen := func(m layer.Match) Code {
		code := v.Merged(m)
		code.ViewOf = tenantID
		return code
	}
	return v.Set, asCodes(page, seen), nil
}

// asCodes goes page by page, so that a slow reader of a large set holds little.
func asCodes(read func(paging.Pager) Page[layer.Match], convert func(layer.Match) Code) iter.Seq[Code] {
	return func(yield func(Code) bool) {
		for next := (Paging{Limit: MaxPage}); ; {
			p, _ := paging.Open(next, "export", 0) // the cursor is the pager's own
			page := read(p)
			for _, m := range page.Items {
				if !yield(convert(m)) {
					return
				}
			}
			next.Cursor = page.NextCursor
			if next.Cursor == "" {
				return
			}
		}
	}
}
