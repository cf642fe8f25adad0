package refdata

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// GetImport returns an import.
func (s *Service) GetImport(ctx context.Context, ref ImportRef) (Import, error) {
	var found []Import
	set, err := s.readSet(ctx, ref.ValueSet, func(b *pgx.Batch) { queueImport(b, ref, &found) })
	if err != nil {
		return Import{}, err
	}
	return theImport(found, set, ref.ID)
}

// ListImports returns a set's imports, newest first. A page has 100 by default.
func (s *Service) ListImports(ctx context.Context, valueSet string, paging Paging) (Page[Import], error) {
	p, err := paging.open("imports", 100)
	if err != nil {
		return Page[Import]{}, err
	}
	var imports []Import
	created, name := p.olderThan()
	id, _ := uuid.Parse(name) // nil on the first page
	set, err := s.readSet(ctx, valueSet, func(b *pgx.Batch) {
		queueList(b, selectImports+` WHERE set_key = $1 AND (created_at, id) < ($2, $3) ORDER BY created_at DESC, id DESC LIMIT $4`,
			args{valueSet, created, pgtype.UUID{Bytes: id, Valid: true}, p.limit + 1}, &imports, scanImport)
	})
	for i := range imports {
		imports[i].ValueSetID = set.ID
	}
	return pageOf(p, imports, func(i Import) position { return position{Rank: i.CreatedAt.UnixMicro(), Code: i.ID.String()} }), err
}

// LastMapping returns the [SourceFile] mapping of a set's last committed import
// that had one, else of its last dry run; it is empty if there is none.
func (s *Service) LastMapping(ctx context.Context, valueSet string) (JSON, error) {
	var mapping string
	_, err := s.readSet(ctx, valueSet, func(b *pgx.Batch) {
		queueScan(b, `SELECT file->>'mapping' FROM acuan.imports WHERE set_key = $1 AND file->>'mapping' IS NOT NULL
			ORDER BY status = 'committed' DESC, updated_at DESC LIMIT 1`, args{valueSet}, &mapping)
	})
	return JSON(mapping), err
}

// ImportChanges returns, with before and after, what an import's DiffSummary counts.
func (s *Service) ImportChanges(ctx context.Context, ref ImportRef, q ChangeQuery) (Page[Change], error) {
	i, err := s.GetImport(ctx, ref)
	if err != nil {
		return Page[Change]{}, err
	}
	current, err := s.currentBaseline(ctx, ref.ValueSet)
	if err != nil {
		return Page[Change]{}, err
	}
	p, err := s.reviewedPlan(ctx, s.db(), i, current)
	if err != nil {
		return Page[Change]{}, translate(err)
	}
	return q.page(i.ValueSetID, "", p.changes, nil)
}
