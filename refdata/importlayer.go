package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// An import goes into the baseline or into one tenant's layer, through the same steps.
// This file has what differs between the two.

// ImportingFor returns a Service whose imports are a tenant's own. Its DryRunImport,
// CommitImport, RollbackImport, DiscardImport and the methods that read imports work on that
// tenant's own codes, and take only its actors. A listed code that the baseline has becomes an
// override, and any other an extension, as the set's policy allows. Nobody else sees these imports.
func (s *Service) ImportingFor(tenantID string) *Service {
	own := *s
	own.importTenant = &tenantID
	return &own
}

// importKey names the layer of a set that this Service imports into.
func (s *Service) importKey(valueSet string) layer.Key {
	if s.importTenant == nil {
		return layer.Key{Set: valueSet}
	}
	return layer.Key{Set: valueSet, Tenant: *s.importTenant}
}

func (s *Service) checkImporter(by Actor) error {
	if s.importTenant != nil && by.TenantID != *s.importTenant {
		return refuse.Invalid("tenantId", "the actor must be of the tenant whose import it is")
	}
	return nil
}

// readImports reads a set that has to exist, together with reads of its imports.
func (s *Service) readImports(ctx context.Context, valueSet string, reads *store.Reads) (ValueSet, error) {
	if s.importTenant == nil {
		return s.readSet(ctx, valueSet, reads)
	}
	return s.readTenant(ctx, store.BySetKey(*s.importTenant, valueSet), reads)
}

// currentLayers returns what an import would be planned against now, and sends reads on the way.
func (s *Service) currentLayers(ctx context.Context, valueSet string, reads *store.Reads) (layers rules.Layers, err error) {
	key := s.importKey(valueSet)
	var state *store.TenantState
	if s.importTenant != nil {
		state = reads.TenantState(key.Tenant, key.Set)
	}
	set, err := s.readImports(ctx, valueSet, reads)
	if err != nil {
		return layers, err
	}
	layers.Base, err = s.baselineOf(ctx, s.db(), set)
	if err == nil && state != nil {
		layers.Own, err = s.overlayOf(ctx, s.db(), key, *state)
	}
	return layers, store.Translate(err)
}

// rewind works out the layers at an earlier version of the one that imports change.
// Under a tenant's, the baseline stays as it is.
func (s *Service) rewind(ctx context.Context, db store.DB, layers rules.Layers, version int64) (_ rules.Layers, err error) {
	switch {
	case layers.Own == nil:
		layers.Base, err = store.Rewind(ctx, db, layers.Base, version)
	case version == 0:
		layers.Own = layer.NoOverlay
	case version != layers.Version():
		layers.Own, err = store.LoadPastOverlay(ctx, db, s.importKey(layers.Base.Set.Key), version)
	}
	return layers, err
}

// basisFor is what an import is merged with. A tenant's also depends on the baseline under it.
func basisFor(committed store.CommittedImports, options ImportOptions, layers rules.Layers) store.Basis {
	basis := committed.BasisFor(options)
	if layers.Own != nil {
		basis.SetVersion = layers.Base.Set.Version
	}
	return basis
}

// An importWrite is a write to the layer that imports go into, with that layer locked and in memory.
type importWrite struct {
	*store.Write
	store.ImportSaver
	layers rules.Layers
}

// lockImports runs fn with the layer locked, after sending reads.
func (s *Service) lockImports(ctx context.Context, by Actor, valueSet string, reads *store.Reads, fn func(importWrite) error) error {
	if err := s.checkImporter(by); err != nil {
		return err
	}
	if s.importTenant == nil {
		return s.changeSet(ctx, store.SetLock{By: by, ValueSet: valueSet, Reads: reads}, func(w *store.SetWrite) error {
			base, err := s.lockedBaseline(ctx, &w.Write)
			if err != nil {
				return err
			}
			return fn(importWrite{Write: &w.Write, ImportSaver: w, layers: rules.Layers{Base: base}})
		})
	}
	lock := store.TenantLock{By: by, Target: store.BySetKey(by.TenantID, valueSet), Reads: reads}
	return s.changeTenant(ctx, lock, func(w *store.TenantWrite) error {
		base, err := s.lockedBaseline(ctx, &w.Write)
		if err != nil {
			return err
		}
		own, err := s.lockedOverlay(ctx, w)
		if err != nil {
			return err
		}
		layers := rules.Layers{Base: base, Own: own}
		saver := store.TenantImportWrite{TenantWrite: w, IsBaselineParent: layers.IsBaselineParent}
		return fn(importWrite{Write: &w.Write, ImportSaver: saver, layers: layers})
	})
}

// lockedOverlay returns the very revision that a write has locked.
func (s *Service) lockedOverlay(ctx context.Context, w *store.TenantWrite) (*layer.Overlay, error) {
	key := layer.Key{Set: w.Set.Key, Tenant: w.By.TenantID}
	own, err := s.overlayOf(ctx, w.Tx, key, w.State)
	if err != nil || w.State.Revision == 0 || own.Stamp == w.State.Stamp() {
		return own, err
	}
	return store.LoadOverlay(ctx, w.Tx, key) // memory has a revision that was lost or erased
}

// checkRoom refuses a plan that would give a tenant too many codes.
func (s *Service) checkRoom(layers rules.Layers, p *rules.Plan) error {
	if layers.Own == nil {
		return nil
	}
	created := 0
	for _, c := range p.Changes {
		if c.Before == nil {
			created++
		}
	}
	size := created
	for range layers.Own.All() {
		size++
	}
	if created > 0 && size > s.config.MaxTenantCodes {
		return refuse.With(ErrTenantCodeLimit, "the import would give the tenant %d codes in this value set, and it may have at most %d",
			size, s.config.MaxTenantCodes)
	}
	return nil
}
