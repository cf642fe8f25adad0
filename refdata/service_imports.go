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

// ChangeQuery asks for changes, by code. A page has 500 by default.
type ChangeQuery struct {
	Paging
	Kind ChangeKind // only this kind; ChangeUpdated includes ChangeRestored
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
	return q.page(i.ValueSetID, p.changes, nil)
}

// page lists baseline changes and then the tenant's. The lists never change, so
// a cursor is an index.
func (q ChangeQuery) page(setID uuid.UUID, baseline, tenant []change) (page Page[Change], err error) {
	switch q.Kind {
	case "", ChangeCreated, ChangeUpdated, ChangeDeprecated, ChangeRestored, ChangeDeleted:
	default:
		return page, invalid("kind", "must be created, updated, deprecated, restored or deleted")
	}
	p, err := q.open("changes", 500)
	if err != nil {
		return page, err
	}
	for i := p.rank(0); i < int64(len(baseline)+len(tenant)); i++ {
		var c change
		own := i >= int64(len(baseline))
		if own {
			c = tenant[i-int64(len(baseline))]
		} else {
			c = baseline[i]
		}
		if kind := c.kind(); q.Kind != "" && kind != q.Kind && (kind != ChangeRestored || q.Kind != ChangeUpdated) {
			continue
		}
		if len(page.Items) == p.limit {
			page.NextCursor = p.cursor(position{Rank: i})
			break
		}
		page.Items = append(page.Items, c.public(setID, own))
	}
	return page, nil
}

// DiffQuery compares two revisions, or two bare versions such as "3". Without
// To it compares with the present.
type DiffQuery struct {
	ChangeQuery
	From, To string
}

// Compare returns what differs between two revisions: in the baseline, and then
// in the tenant's own codes.
func (r *Resolver) Compare(ctx context.Context, tenantID, valueSet string, q DiffQuery) (Page[Change], error) {
	to, err := r.open(ctx, tenantID, valueSet, Options{})
	if err != nil {
		return Page[Change]{}, err
	}
	var from view
	if err := r.lookAtRevision(ctx, &from, tenantID, valueSet, "from", q.From); err != nil {
		return Page[Change]{}, err
	}
	if q.To != "" {
		if err := r.lookAtRevision(ctx, to, tenantID, valueSet, "to", q.To); err != nil {
			return Page[Change]{}, err
		}
	}
	return q.page(to.set.ID, compare(from.baseline, to.baseline), compare(from.own, to.own))
}
