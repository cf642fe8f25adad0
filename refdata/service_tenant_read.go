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
	set, own, err := s.currentOverlay(ctx, tenantID, valueSet)
	if err != nil {
		return Page[TenantCode]{}, err
	}
	var hits []hit
	keep := q.filter()
	for r := range own.all() {
		if keep(r) {
			// Overrides of two periods can share all else.
			hits = append(hits, hit{match{own: r}, position{Order: r.sortOrder, Code: r.code + "\x01" + r.id.String()}})
		}
	}
	items, next := p.take(func(func(hit) bool) {}, hits)
	return mapPage(Page[match]{items, next}, func(m match) TenantCode { return m.own.asTenantCode(set, tenantID) }), nil
}

// currentOverlay returns a tenant's layer, never behind the database: the cached
// one, unless the caller's transaction has changed it.
func (s *Service) currentOverlay(ctx context.Context, tenant, key string) (ValueSet, *overlay, error) {
	var state tenantState
	set, err := s.readTenant(ctx, tenant, bySetKey(key), func(b *pgx.Batch) { queueTenantState(b, tenant, key, &state) })
	if err != nil || state.revision == 0 {
		return set, noOverlay, err
	}
	layer := layerKey{set.Key, tenant}
	s.cache.markBelow(layer, state.revision)
	own, err := s.cache.readOverlay(ctx, layer)
	if err == nil && own.revision < state.revision {
		own, err = loadOverlay(ctx, s.db(), tenant, key)
	}
	return set, own, translate(err)
}
