package refdata

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// readTenant reads a target's set, and what also adds from the tenant's tables.
func (s *Service) readTenant(ctx context.Context, tenant string, target tenantTarget, also func(*pgx.Batch)) (set ValueSet, err error) {
	if err := requireTenant(tenant); err != nil {
		return set, err
	}
	err = sendAs(ctx, s.db(), tenant, func(b *pgx.Batch) {
		queueSetWhere(b, target.setIs, args{tenant, target.value}, &set)
		also(b)
	})
	if err == nil && set.Version == 0 {
		err = target.missing
	}
	return set, translate(err)
}

// GetTenantCode returns one of a tenant's codes as it is stored.
func (s *Service) GetTenantCode(ctx context.Context, tenantID string, id uuid.UUID) (TenantCode, error) {
	var rows []row
	target := byTenantCode(id)
	set, err := s.readTenant(ctx, tenantID, target, func(b *pgx.Batch) {
		queueRows(b, tenantRows.selectRows+` WHERE id = $2 AND tenant_id = $1`, args{tenantID, target.value}, &rows)
	})
	if err != nil {
		return TenantCode{}, err
	}
	return rows[0].asTenantCode(set, tenantID), nil // tenant codes are never deleted
}

// ListTenantCodes returns a tenant's overrides and extensions as they are
// stored, by sortOrder and then code.
func (s *Service) ListTenantCodes(ctx context.Context, tenantID, valueSet string, q CodeQuery) (Page[TenantCode], error) {
	p, err := q.open("tenant-codes", 500)
	if err != nil {
		return Page[TenantCode]{}, err
	}
	var rows []row
	target := bySetKey(valueSet)
	set, err := s.readTenant(ctx, tenantID, target, func(b *pgx.Batch) {
		queueRows(b, tenantRows.selectRows+` WHERE tenant_id = $1 AND set_key = $2`, args{tenantID, target.value}, &rows)
	})
	if err != nil {
		return Page[TenantCode]{}, err
	}
	var hits []hit
	keep := q.filter()
	for i := range rows {
		if r := &rows[i]; keep(r) {
			// Overrides of two periods can share all else.
			hits = append(hits, hit{match{own: r}, position{Order: r.sortOrder, Code: r.code + "\x01" + r.id.String()}})
		}
	}
	items, next := p.take(func(func(hit) bool) {}, hits)
	return mapPage(Page[match]{items, next}, func(m match) TenantCode { return m.own.asTenantCode(set, tenantID) }), nil
}
