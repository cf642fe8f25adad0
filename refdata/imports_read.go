package refdata

import (
	"context"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/store"
)

// GetImport returns an import.
func (s *Service) GetImport(ctx context.Context, ref ImportRef) (Import, error) {
	i, err := s.readImport(ctx, ref)
	return i.Import, err
}

func (s *Service) readImport(ctx context.Context, ref ImportRef) (store.Import, error) {
	var reads store.Reads
	i := reads.Import(s.importKey(ref.ValueSet), ref.ID)
	set, err := s.readImports(ctx, ref.ValueSet, &reads)
	if err == nil {
		err = requireImport(i, set, ref)
	}
	return *i, err
}

// requireImport refuses an import that was not found, and completes one that was.
func requireImport(found *store.Import, set ValueSet, ref ImportRef) error {
	if found.ID == uuid.Nil {
		return refuse.With(ErrNotFound, "value set %q has no import %s", set.Key, ref.ID)
	}
	found.ValueSetID = set.ID
	return nil
}

// ListImports returns a set's imports, newest first. A page has 100 by default.
func (s *Service) ListImports(ctx context.Context, valueSet string, page Paging) (Page[Import], error) {
	p, err := paging.Open(page, "imports", 100)
	if err != nil {
		return Page[Import]{}, err
	}
	var reads store.Reads
	imports := reads.Imports(s.importKey(valueSet), &p)
	set, err := s.readImports(ctx, valueSet, &reads)
	place := func(i store.Import) paging.Position {
		return paging.Position{Rank: i.CreatedAt.UnixMicro(), Code: i.ID.String()}
	}
	public := func(i store.Import) Import {
		i.ValueSetID = set.ID
		return i.Import
	}
	return paging.Map(paging.PageOf(p, *imports, place), public), err
}

// LastMapping returns the [SourceFile] mapping of a set's last whole, committed import
// that had one, else of its last dry run; it is empty if there is none.
func (s *Service) LastMapping(ctx context.Context, valueSet string) (JSON, error) {
	var reads store.Reads
	mapping := reads.LastMapping(s.importKey(valueSet))
	_, err := s.readImports(ctx, valueSet, &reads)
	return *mapping, err
}

// ImportChanges returns, with before and after, what an import's DiffSummary counts.
func (s *Service) ImportChanges(ctx context.Context, ref ImportRef, q ChangeQuery) (Page[Change], error) {
	i, err := s.readImport(ctx, ref)
	if err != nil {
		return Page[Change]{}, err
	}
	if i.Status == ImportDiscarded {
		return Page[Change]{}, refuse.With(ErrInvalidStatus, "import %s has been discarded", i.ID)
	}
	current, err := s.currentLayers(ctx, ref.ValueSet, new(store.Reads))
	if err != nil {
		return Page[Change]{}, err
	}
	p, err := s.reviewedPlan(ctx, s.db(), i, current)
	if err != nil {
		return Page[Change]{}, store.Translate(err)
	}
	if p.Tenant {
		return layer.PageOfChanges(q, i.ValueSetID, "", nil, p.Shown)
	}
	return layer.PageOfChanges(q, i.ValueSetID, "", p.Shown, nil)
}
