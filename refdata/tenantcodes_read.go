package refdata

import (
	"context"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/store"
)

// GetTenantCode returns one of a tenant's codes as it is stored.
func (s *Service) GetTenantCode(ctx context.Context, tenantID string, id uuid.UUID) (TenantCode, error) {
	var reads store.Reads
	own := reads.TenantPeriodsOf(tenantID, id)
	target := store.ByTenantCode(tenantID, id)
	set, err := s.readTenant(ctx, target, &reads)
	if err != nil {
		return TenantCode{}, err
	}
	r := own.Find(id)
	if r == nil {
		return TenantCode{}, target.Missing()
	}
	return r.AsTenantCode(set, tenantID), nil
}

// ListTenantCodes returns a tenant's overrides and extensions as they are
// stored, by sortOrder and then code.
func (s *Service) ListTenantCodes(ctx context.Context, tenantID, valueSet string, q CodeQuery) (Page[TenantCode], error) {
	p, err := paging.Open(q.Paging, "tenant-codes", 500)
	if err != nil {
		return Page[TenantCode]{}, err
	}
	set, own, err := s.currentOverlay(ctx, tenantID, valueSet)
	if err != nil {
		return Page[TenantCode]{}, err
	}
	page := own.Stored(p, layer.CodeFilter(q))
	return paging.Map(page, func(m layer.Match) TenantCode { return m.Own.AsTenantCode(set, tenantID) }), nil
}
