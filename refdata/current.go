package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// The Resolver may be a moment behind the database. What is here never is, and
// sees the writes of the caller's own transaction.

// readSet reads a set that has to exist, together with reads.
func (s *Service) readSet(ctx context.Context, key string, reads *store.Reads) (ValueSet, error) {
	if !rules.ValidKey(key) {
		return ValueSet{}, refuse.UnknownSet(key)
	}
	return store.ReadSet(ctx, s.db(), key, reads)
}

// readTenant reads a target's set, together with reads from the tenant's tables.
func (s *Service) readTenant(ctx context.Context, target store.TenantTarget, reads *store.Reads) (ValueSet, error) {
	if err := rules.RequireTenant(target.Tenant); err != nil {
		return ValueSet{}, err
	}
	return store.ReadTenant(ctx, s.db(), target, reads)
}

// baselineOf returns, in memory, a set that was just read through db, or a later version.
// It trusts what the cache holds only if db has that very version, so nothing is ever
// planned from a write that the database has lost.
func (s *Service) baselineOf(ctx context.Context, db store.DB, set ValueSet) (layer.Baseline, error) {
	wanted := layer.SetStamp(set)
	b, err := s.cache.Baseline(ctx, set.Key, cache.Exactly(wanted))
	if err != nil || b.Stamp == wanted || b.Set.Version > set.Version {
		return b, err
	}
	return store.CatchUp(ctx, db, set.Key, b) // db is a transaction that has changed the set
}

// lockedBaseline returns the very version that a write has locked.
func (s *Service) lockedBaseline(ctx context.Context, w *store.Write) (layer.Baseline, error) {
	b, err := s.baselineOf(ctx, w.Tx, w.Set)
	if err == nil && b.Stamp != layer.SetStamp(w.Set) {
		err = store.OutdatedSnapshot(w.Set.Key)
	}
	return b, err
}

// currentBaseline is baselineOf by key.
func (s *Service) currentBaseline(ctx context.Context, key string) (layer.Baseline, error) {
	set, err := s.GetValueSet(ctx, key)
	if err != nil {
		return layer.NoBaseline, err
	}
	b, err := s.baselineOf(ctx, s.db(), set)
	return b, store.Translate(err)
}

// overlayOf is baselineOf for a tenant's layer, whose state was just read through db.
func (s *Service) overlayOf(ctx context.Context, db store.DB, key layer.Key, state store.TenantState) (*layer.Overlay, error) {
	if state.Revision == 0 {
		return layer.NoOverlay, nil
	}
	own, err := s.cache.Overlay(ctx, key, cache.Exactly(state.Stamp()))
	if err != nil || own.Stamp == state.Stamp() || own.Stamp.Version > state.Revision {
		return own, err
	}
	return store.LoadOverlay(ctx, db, key)
}

// currentOverlay is overlayOf by key.
func (s *Service) currentOverlay(ctx context.Context, tenant, key string) (ValueSet, *layer.Overlay, error) {
	var reads store.Reads
	state := reads.TenantState(tenant, key)
	set, err := s.readTenant(ctx, store.BySetKey(tenant, key), &reads)
	if err != nil {
		return set, layer.NoOverlay, err
	}
	own, err := s.overlayOf(ctx, s.db(), layer.Key{Set: set.Key, Tenant: tenant}, *state)
	return set, own, store.Translate(err)
}
