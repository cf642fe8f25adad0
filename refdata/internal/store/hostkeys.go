package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// HostReferences looks through the host's foreign keys to acuan.codes. Left
// to PostgreSQL, a key would name one code only, or cascade into the host's rows.
func HostReferences(ctx context.Context, db DB, deleted map[uuid.UUID]string) (found []layer.Reference, err error) {
	type foreignKey struct {
		Table, Column      string
		Readable, Complete bool
		Cascades           bool
	}
	var keys []foreignKey
	err = send(ctx, db, func(b *pgx.Batch) {
		queueList(b, `SELECT format('%I.%I', nspname, relname), quote_ident(attname),
				has_schema_privilege(relnamespace, 'USAGE') AND has_column_privilege(conrelid, attnum, 'SELECT'),
				NOT row_security_active(conrelid), confdeltype NOT IN ('a', 'r')
			FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
			JOIN pg_class ON pg_class.oid = conrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
			WHERE contype = 'f' AND confrelid = 'acuan.codes'::regclass AND conrelid <> 'acuan.code_references'::regclass AND conparentid = 0`,
			nil, &keys, pgx.RowToStructByPos[foreignKey])
	})
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	ids := make([]pgtype.UUID, 0, len(deleted))
	for id := range deleted {
		ids = append(ids, nullID(id))
	}
	for _, key := range keys {
		if key.Cascades && (!key.Readable || !key.Complete) {
			return nil, refuse.With(reftype.ErrReferenced, "deleting codes would cascade into %s, whose rows this role cannot all see; "+
				"make its foreign key ON DELETE RESTRICT", key.Table)
		}
	}
	err = send(ctx, db, func(b *pgx.Batch) {
		// The lock keeps new references out until the codes are gone.
		b.Queue(`SELECT count(*) FROM (SELECT FROM acuan.codes WHERE id = ANY ($1) FOR UPDATE) locked`, ids)
		for _, key := range keys {
			if key.Readable && key.Complete {
				queueList(b, `SELECT DISTINCT `+key.Column+` FROM `+key.Table+` WHERE `+key.Column+` = ANY ($1)`, args{ids}, &found,
					func(rows pgx.CollectableRow) (layer.Reference, error) {
						id, err := pgx.RowTo[pgtype.UUID](rows)
						return layer.Reference{Code: deleted[id.Bytes], Period: id.Bytes}, err
					})
			}
		}
	})
	return found, err
}
