package refdata

import (
	"cmp"
	"context"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/store"
	"github.com/acuan/acuan/refdata/reftype"
)

// Effect is documented in package reftype.
type Effect = reftype.Effect

// Effects returns what the write behind one of the viewer's audit records did to its code.
// For a write of many codes, such as an import, it returns what that did to the code given.
func (s *Service) Effects(ctx context.Context, viewer Viewer, record AuditRecord, code string) ([]Effect, error) {
	code = cmp.Or(record.Attributes.Code, code)
	if code == "" || record.SetVersion == 0 {
		return nil, nil
	}
	var reads store.Reads
	if !record.Tenant {
		rows := reads.CodeVersions(layer.Key{Set: record.ValueSet}, code, []int64{record.SetVersion})
		set, err := s.readSet(ctx, record.ValueSet, &reads)
		return layer.Effects(rows.Changes()[record.SetVersion], set.ID, false), err
	}
	rows := reads.TenantVersion(layer.Key{Set: record.ValueSet, Tenant: viewer.TenantID}, code, record.SetVersion, record.CreatedAt)
	set, err := s.readTenant(ctx, store.BySetKey(viewer.TenantID, record.ValueSet), &reads)
	if err != nil {
		return nil, err
	}
	isOverride := func(c layer.Change) bool { return cmp.Or(c.After, c.Before).IsOverride() }
	effects := layer.Effects(slices.DeleteFunc(rows.Changes(), isOverride), set.ID, true)
	for _, c := range rows.Changes() {
		if isOverride(c) {
			effects = append(effects, layer.OverrideEffect(c, rows.Baseline(), layer.InstantOf(record.CreatedAt), set))
		}
	}
	return effects, nil
}
