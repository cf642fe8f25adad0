package refdata

import (
	"cmp"
	"context"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// ExportTenant writes all that a tenant has as one JSON object, from one snapshot:
// for each set its selection, codes, their earlier versions and imports, and then
// what its people did, newest first. Each value is in its HTTP form.
func (s *Service) ExportTenant(ctx context.Context, tenantID string, w io.Writer) error {
	if err := rules.RequireTenant(tenantID); err != nil {
		return err
	}
	if s.bound == nil {
		return store.InSnapshot(ctx, s.pool, func(tx pgx.Tx) error { return s.WithTx(tx).ExportTenant(ctx, tenantID, w) })
	}
	keys, err := store.SetsOfTenant(ctx, s.db(), tenantID)
	if err != nil {
		return err
	}
	out := wire.NewStream(w)
	return out.Object(func() {
		out.Member("tenantId", tenantID)
		out.Array("valueSets", func() error {
			for _, key := range keys {
				if err := s.exportLayer(ctx, out, layer.Key{Set: key, Tenant: tenantID}); err != nil {
					return err
				}
			}
			return nil
		})
		out.Array("audit", func() error { return s.exportAudit(ctx, out, tenantID) })
	})
}

func (s *Service) exportLayer(ctx context.Context, out *wire.Stream, key layer.Key) error {
	var reads store.Reads
	selection := reads.Selection(key.Tenant, key.Set)
	set, err := s.readTenant(ctx, store.BySetKey(key.Tenant, key.Set), &reads)
	if err != nil {
		return err
	}
	const current, superseded = false, true
	writeRow := func(r *layer.Row) error { return out.Item(r.AsTenantCode(set, key.Tenant)) }
	return out.Object(func() {
		out.Member("valueSet", key.Set)
		out.Member("selection", selection.Selection)
		out.Array("codes", func() error { return store.EachTenantRow(ctx, s.db(), key, current, writeRow) })
		out.Array("earlierVersions", func() error { return store.EachTenantRow(ctx, s.db(), key, superseded, writeRow) })
		out.Array("imports", func() error { return s.exportImports(ctx, out, key) })
	})
}

func (s *Service) exportImports(ctx context.Context, out *wire.Stream, key layer.Key) error {
	type withList struct {
		Import
		Codes []Entry `json:"codes"`
	}
	list := func(next Paging) (Page[Import], error) {
		return s.ImportingFor(key.Tenant).ListImports(ctx, key.Set, next)
	}
	return eachItem(list, func(i Import) error {
		if i.Status == ImportDiscarded {
			return out.Item(withList{Import: i})
		}
		in, err := store.LoadList(ctx, s.db(), key, i.ID, nil)
		return cmp.Or(err, out.Item(withList{Import: i, Codes: in.Codes}))
	})
}

func (s *Service) exportAudit(ctx context.Context, out *wire.Stream, tenantID string) error {
	viewer := Viewer{TenantID: tenantID, Steward: true} // the filter leaves only its own people
	list := func(next Paging) (Page[store.JournalEntry], error) {
		p, err := paging.Open(next, "audit", 500)
		if err != nil {
			return Page[store.JournalEntry]{}, err
		}
		return store.ReadAudit(ctx, s.db(), viewer, store.AuditFilter{OwnTenant: true}, p)
	}
	return eachItem(list, func(e store.JournalEntry) error { return out.Item(auditRecordOf(e)) })
}

// eachItem calls each for the items of all of a list's pages.
func eachItem[T any](list func(Paging) (Page[T], error), each func(T) error) error {
	var next Paging
	for {
		page, err := list(next)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			if err := each(item); err != nil {
				return err
			}
		}
		if page.NextCursor == "" {
			return nil
		}
		next.Cursor = page.NextCursor
	}
}
