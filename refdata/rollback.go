package refdata

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// RollbackImport puts back exactly what a committed import found, as a new
// version. It refuses, naming the codes, where one has been changed since
// ([ErrChangedSinceImport]) or one that it would delete is referred to by a
// tenant, a child, a predecessor or a host's foreign key ([ErrReferenced]).
func (s *Service) RollbackImport(ctx context.Context, by Actor, ref ImportRef) (Import, error) {
	return s.changeImport(ctx, by, ref, ImportCommitted, func(step importStep) error {
		if !step.of.DiffSummary.Changed() {
			return step.SaveRollback(ctx, step.of, nil) // it made no version
		}
		undo, err := s.planUndo(ctx, step)
		if err != nil {
			return err
		}
		if err := s.checkUndo(ctx, step, undo); err != nil {
			return err
		}
		return step.SaveRollback(ctx, step.of, undo.Changes)
	})
}

func (s *Service) planUndo(ctx context.Context, step importStep) (rules.Undo, error) {
	left, err := s.rewind(ctx, step.Tx, step.layers, step.of.BaseVersion+1)
	if err != nil {
		return rules.Undo{}, err
	}
	found, err := s.rewind(ctx, step.Tx, left, step.of.BaseVersion)
	if err != nil {
		return rules.Undo{}, err
	}
	return rules.PlanUndo(rules.ImportVersions{Found: found.Changed(), Left: left.Changed(), Current: step.layers.Changed()})
}

func (s *Service) checkUndo(ctx context.Context, step importStep, undo rules.Undo) error {
	if step.layers.Own != nil {
		return undo.CheckTenant(step.layers)
	}
	references, err := s.referencesTo(ctx, step.Write, undo.Deleted)
	if err != nil {
		return err
	}
	return undo.Check(step.Set, references)
}

// referencesTo lists the uses that tenants and the host's tables make of some rows.
func (s *Service) referencesTo(ctx context.Context, w *store.Write, codeByID map[uuid.UUID]string) ([]layer.Reference, error) {
	if len(codeByID) == 0 {
		return nil, nil
	}
	tenants, err := s.source.References(ctx, w.Tx, w.Set.Key, slices.Collect(maps.Values(codeByID)))
	if err != nil {
		return nil, err
	}
	hosts, err := store.HostReferences(ctx, w.Tx, codeByID)
	return append(tenants, hosts...), err
}
