package refdata

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// checkDefinition refuses new fields for a set that its stored codes, or its tenants'
// codes, do not allow. pending are changes to the baseline that come with them.
func (s *Service) checkDefinition(ctx context.Context, db store.DB, change rules.Redefinition, pending []layer.Change) error {
	if !change.ConcernsTenants() {
		return nil
	}
	if err := s.source.RequireLatestTenants(ctx, db, change.Was.Key); err != nil {
		return err
	}
	stored, err := s.baselineOf(ctx, db, change.Was)
	if err != nil {
		return err
	}
	base := rules.WithChanges(stored, pending)
	if err := change.CheckBaseline(base); err != nil {
		return err
	}
	return change.CheckTenants(base, store.Overlays(ctx, db, change.Was.Key))
}
