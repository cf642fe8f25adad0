package refdata

import (
	"context"
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
)

// TenantRows is a tenant's overrides and extensions in one set at one revision, withdrawn ones too.
type TenantRows struct {
	tenantID string
	set      ValueSet
	own      *layer.Overlay
}

// TenantRows returns them as they are now. It copies none, so it suits a page that shows a few of many.
func (s *Service) TenantRows(ctx context.Context, tenantID, valueSet string) (TenantRows, error) {
	set, own, err := s.currentOverlay(ctx, tenantID, valueSet)
	return TenantRows{tenantID: tenantID, set: set, own: own}, err
}

// Of returns the rows of one code.
func (t TenantRows) Of(code string) (rows []TenantCode) {
	for r := range t.own.Periods(code).All() {
		rows = append(rows, r.AsTenantCode(t.set, t.tenantID))
	}
	return rows
}

// Locales returns those in which some row has a label, sorted.
func (t TenantRows) Locales() []string {
	locales := map[string]bool{}
	for r := range t.own.All() {
		for _, label := range r.Labels {
			locales[label.Locale] = true
		}
	}
	return slices.Sorted(maps.Keys(locales))
}

// Search returns a page of the rows whose code or own label has a text in it, whatever
// the case and accents, in the order of [Service.ListTenantCodes].
func (t TenantRows) Search(text string, page Paging) (Page[TenantCode], error) {
	p, err := paging.Open(page, "tenant-codes", 500)
	if err != nil {
		return Page[TenantCode]{}, err
	}
	found := t.own.Stored(p, layer.TextFilter(text))
	return paging.Map(found, func(m layer.Match) TenantCode { return m.Own.AsTenantCode(t.set, t.tenantID) }), nil
}
