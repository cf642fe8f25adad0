package refdata

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const selectImports = `SELECT id, status, source_provenance, coalesce(file::text, ''), checksum, diff::text,
	rejection_reason, base_version, created_at, updated_at FROM acuan.imports`

func scanImport(rows pgx.CollectableRow) (Import, error) {
	var (
		i          Import
		id         pgtype.UUID
		file, diff string
	)
	err := rows.Scan(&id, &i.Status, &i.SourceProvenance, &file, &i.Checksum, &diff,
		&i.RejectionReason, &i.BaseVersion, &i.CreatedAt, &i.UpdatedAt)
	if err != nil {
		return i, err
	}
	i.ID, i.CreatedAt, i.UpdatedAt = id.Bytes, i.CreatedAt.UTC(), i.UpdatedAt.UTC()
	return i, errors.Join(JSON(file).Decode(&i.File), JSON(diff).Decode(&i.DiffSummary))
}

func queueImport(b *pgx.Batch, ref ImportRef, into *[]Import) {
	queueList(b, selectImports+` WHERE id = $2 AND set_key = $1`, args{ref.ValueSet, nullID(ref.ID)}, into, scanImport)
}

// theImport is the result of queueImport.
func theImport(found []Import, set ValueSet, id uuid.UUID) (Import, error) {
	if len(found) == 0 {
		return Import{}, refuse(ErrNotFound, "value set %q has no import %s", set.Key, id)
	}
	found[0].ValueSetID = set.ID
	return found[0], nil
}

func queueNewImport(b *pgx.Batch, set string, i Import, data []byte) {
	b.Queue(`INSERT INTO acuan.imports VALUES ($1, $2, $3, $4, $5::text::json, $6, $7::text::json, $8, $9, $10, $10, $11)`,
		nullID(i.ID), set, string(i.Status), i.SourceProvenance, nullText(snapshot(i.File)), i.Checksum,
		string(snapshot(&i.DiffSummary)), i.RejectionReason, i.BaseVersion, i.CreatedAt, data)
}

func queueImportOutcome(b *pgx.Batch, i Import) {
	b.Queue(`UPDATE acuan.imports SET (status, diff, base_version, updated_at) = ($2, $3::text::json, $4, $5) WHERE id = $1`,
		nullID(i.ID), string(i.Status), string(snapshot(&i.DiffSummary)), i.BaseVersion, i.UpdatedAt)
}

func loadEntries(ctx context.Context, db batcher, id uuid.UUID) ([]Entry, Duplicates, error) {
	var data []byte
	err := send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT payload FROM acuan.imports WHERE id = $1`, args{nullID(id)}, &data)
	})
	if err != nil {
		return nil, "", err
	}
	return unpackPayload(data)
}

// reference is some tenant's use of a baseline code.
type reference struct {
	code   string
	period uuid.UUID // nil if any period of the code serves
}

func queueReferencesTo(b *pgx.Batch, set string, codes []string, into *[]reference) {
	queueList(b, `SELECT DISTINCT code, code_id FROM acuan.code_references WHERE set_key = $1 AND code = ANY ($2)`,
		args{set, codes}, into, func(rows pgx.CollectableRow) (r reference, err error) {
			var period pgtype.UUID
			err = rows.Scan(&r.code, &period)
			r.period = period.Bytes
			return r, err
		})
}

// blockedReplacements lists the codes that a plan replaces and a tenant refers to.
func (s *Service) blockedReplacements(ctx context.Context, tx pgx.Tx, set string, p *plan) (codes []string, err error) {
	references, err := s.references(ctx, tx, set, p.replaced)
	for _, r := range references {
		codes = append(codes, r.code)
	}
	return slices.Compact(codes), err
}
