package refdata

import (
	"context"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"
)

// GetSelection returns the codes to which a tenant has limited a set.
func (s *Service) GetSelection(ctx context.Context, tenantID, valueSet string) (Selection, error) {
	var stored storedSelection
	_, err := s.readTenant(ctx, tenantID, bySetKey(valueSet), func(b *pgx.Batch) {
		queueSelection(b, tenantID, valueSet, math.MaxInt64, &stored)
	})
	return stored.Selection, err
}

// SelectCodes limits a set, for the actor's tenant, to the given codes. The
// others leave its lists and searches and fail validation, but still resolve.
func (s *Service) SelectCodes(ctx context.Context, by Actor, valueSet string, codes []string) (Selection, error) {
	if len(codes) == 0 || len(codes) > MaxSelection {
		return Selection{}, invalid("codes", "must list from 1 to %d codes; clear the selection to use them all", MaxSelection)
	}
	var f faults
	for _, code := range codes {
		checkCode("codes", code, &f)
	}
	if err := f.err(); err != nil {
		return Selection{}, err
	}
	return s.saveSelection(ctx, by, valueSet, slices.Compact(slices.Sorted(slices.Values(codes))))
}

// ClearSelection lets the actor's tenant use every code of a set again.
func (s *Service) ClearSelection(ctx context.Context, by Actor, valueSet string) (Selection, error) {
	return s.saveSelection(ctx, by, valueSet, nil)
}

func (s *Service) saveSelection(ctx context.Context, by Actor, key string, codes []string) (Selection, error) {
	var stored storedSelection
	var unknown []string
	read := func(b *pgx.Batch) {
		queueSelection(b, by.TenantID, key, math.MaxInt64, &stored)
		queueList(b, `SELECT unnest($3::text[]) COLLATE "C"
			EXCEPT SELECT code FROM acuan.codes WHERE set_key = $2 AND code = ANY ($3)
			EXCEPT SELECT code FROM acuan.tenant_codes WHERE tenant_id = $1 AND set_key = $2 AND code = ANY ($3)
			ORDER BY 1`, args{by.TenantID, searchKey(key), codes}, &unknown, pgx.RowTo[string])
	}
	err := s.changeTenant(ctx, by, bySetKey(key), read, func(w *tenantWrite) error {
		if !w.set.OverridePolicy.AllowsOverride() {
			return refuse(ErrPolicyForbids, "the policy of value set %q, %s, allows no selection", key, w.set.OverridePolicy)
		}
		if len(unknown) > 0 {
			return invalid("codes", "not in value set %q: %s", key, nameCodes(unknown))
		}
		if err := s.checkVersion(stored.Version); err != nil {
			return err
		}
		if err := w.set.acceptsCodes(); err != nil || slices.Equal(codes, stored.Codes) {
			return err
		}
		before := stored.Selection
		if !stored.id.Valid {
			stored.id = nullID(newID())
		}
		stored.Selection = Selection{ValueSet: key, Limited: codes != nil, Codes: codes, Version: w.version}
		e := entry{what: EventSelectionUpdated, resource: stored.id.Bytes, codes: []string{}, before: snapshot(&before), after: snapshot(&stored.Selection)}
		return w.save(ctx, e, func(b *pgx.Batch) {
			b.Queue(`INSERT INTO acuan.tenant_selections VALUES ($1, $2, $3, $4, $5)`, by.TenantID, key, w.version, stored.id, codes)
			queueDropReferences(b, key, stored.id.Bytes, before.Codes)
			queueReferences(b, key, stored.id.Bytes, codes, [16]byte{})
		})
	})
	return stored.Selection, err
}
