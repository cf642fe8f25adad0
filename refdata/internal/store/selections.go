package store

import (
	"cmp"
	"context"
	"math"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// Selection is a tenant's selection with the id that all its versions share.
type Selection struct {
	reftype.Selection
	id uuid.UUID
}

// Selection reads a tenant's current selection.
func (r *Reads) Selection(tenant, set string) *Selection {
	return r.selectionAt(layer.Key{Set: set, Tenant: tenant}, math.MaxInt64)
}

func (r *Reads) selectionAt(key layer.Key, revision int64) *Selection {
	return add(r, func(b *pgx.Batch, into *Selection) {
		into.ValueSet = key.Set
		queueScan(b, `SELECT id, version, codes IS NOT NULL, codes FROM acuan.tenant_selections
			WHERE tenant_id = $1 AND set_key = $2 AND version <= $3 ORDER BY version DESC LIMIT 1`,
			args{key.Tenant, searchKey(key.Set), revision}, (*idTarget)(&into.id), &into.Version, &into.Limited, &into.Codes)
	})
}

// SaveSelection replaces the stored selection with codes. Nil means every code.
func (w *TenantWrite) SaveSelection(ctx context.Context, stored Selection, codes []string) (reftype.Selection, error) {
	holder := referenceHolder{set: w.Set.Key, id: cmp.Or(stored.id, layer.NewID())}
	saved := reftype.Selection{ValueSet: w.Set.Key, Limited: codes != nil, Codes: codes, Version: w.Version}
	e := JournalEntry{
		Type: reftype.EventSelectionUpdated, Resource: holder.id, Codes: []string{},
		Before: Snapshot(&stored.Selection), After: Snapshot(&saved),
	}
	return saved, w.save(ctx, e, func(b *pgx.Batch) {
		b.Queue(`INSERT INTO acuan.tenant_selections VALUES ($1, $2, $3, $4, $5)`, w.By.TenantID, w.Set.Key, w.Version, nullID(holder.id), codes)
		holder.queueDrop(b, stored.Codes)
		holder.queueAdd(b, codes, uuid.Nil)
	})
}
