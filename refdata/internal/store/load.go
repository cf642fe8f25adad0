package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// maxCatchUp is the number of versions, and of codes in one, past which a set is
// read afresh.
const maxCatchUp = 2000

// CatchUp reads the current version of a set. Given an older one, it reads only
// the codes that the journal says have changed, unless that one has been lost. db must give it one snapshot.
func CatchUp(ctx context.Context, db DB, key string, known layer.Baseline) (layer.Baseline, error) {
	var set reftype.ValueSet
	var changedByVersion [][]string
	var lost bool
	err := send(ctx, db, func(b *pgx.Batch) {
		queueSet(b, key, &set)
		if known.Exists() {
			witnessOf(known).queueCheck(b, &lost)
			queueList(b, `SELECT codes FROM acuan.journal WHERE set_key = $1 AND version > $2 LIMIT $3`,
				args{key, known.Set.Version, maxCatchUp}, &changedByVersion, pgx.RowTo[[]string])
		}
	})
	if err != nil || set.Version == 0 {
		return layer.NoBaseline, err
	}
	if layer.SetStamp(set) == known.Stamp {
		return known, nil
	}
	unlisted := slices.ContainsFunc(changedByVersion, func(codes []string) bool { return codes == nil })
	if lost || unlisted || len(changedByVersion) == 0 || len(changedByVersion) == maxCatchUp {
		return loadBaseline(ctx, db, set)
	}
	changed, err := loadCodes(ctx, db, key, slices.Concat(changedByVersion...))
	if err != nil {
		return layer.NoBaseline, err
	}
	return known.With(set, changed)
}

func loadBaseline(ctx context.Context, db DB, set reftype.ValueSet) (layer.Baseline, error) {
	rows := make(layer.Periods, 0, set.Size)
	err := send(ctx, db, func(b *pgx.Batch) {
		baselineRows.queueRead(b, baselineRows.selectRows+` WHERE set_key = $1`, args{set.Key}, &rows)
	})
	if err != nil {
		return layer.NoBaseline, err
	}
	return layer.NewBaseline(set, rows)
}

// loadCodes reads the periods of each code. One that is gone has none.
func loadCodes(ctx context.Context, db DB, key string, codes []string) (map[string]layer.Periods, error) {
	var reads Reads
	rows := reads.rows(&baselineRows, baselineRows.selectRows+` WHERE set_key = $1 AND code = ANY ($2)`, key, codes)
	if err := send(ctx, db, reads.queue); err != nil {
		return nil, err
	}
	return layer.Replacing(codes, *rows), nil
}

// Rewind works out an earlier version from a later one and the history.
func Rewind(ctx context.Context, db DB, later layer.Baseline, version int64) (layer.Baseline, error) {
	if version == later.Set.Version {
		return later, nil
	}
	var described reftype.JSON
	var written time.Time
	var superseded layer.Periods
	var lost bool
	at := args{pgx.NamedArgs{"set": later.Set.Key, "version": version, "later": later.Set.Version}}
	err := send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT after::text FROM acuan.journal
			WHERE set_key = @set AND version <= @version AND kind LIKE 'value-set.%' ORDER BY version DESC LIMIT 1`, at, (*string)(&described))
		queueScan(b, baselineLayer.writtenAt(), at, &written)
		witnessOf(later).queueCheck(b, &lost)
		baselineRows.queueRead(b, baselineLayer.supersededSince(` AND until_version <= @later`), at, &superseded)
	})
	if err != nil {
		return layer.NoBaseline, err
	}
	if lost {
		return layer.NoBaseline, refuse.Unavailable(fmt.Errorf("version %d of value set %q is not in the history", later.Set.Version, later.Set.Key))
	}
	var set reftype.ValueSet
	if err := decode(described, &set); err != nil {
		return layer.NoBaseline, err
	}
	set.Version = version
	set.UpdatedAt = written
	set.Size = later.Set.Size
	return later.Rewound(set, superseded)
}

// LoadOverlay reads a tenant's current revision. db must give it one snapshot.
func LoadOverlay(ctx context.Context, db DB, key layer.Key) (*layer.Overlay, error) {
	var reads Reads
	state := reads.TenantState(key.Tenant, key.Set)
	rows := reads.rows(&tenantRows, tenantRows.selectRows+` WHERE tenant_id = $1 AND set_key = $2`, key.Tenant, key.Set)
	selection := reads.Selection(key.Tenant, key.Set)
	if err := sendAs(ctx, db, key.Tenant, reads.queue); err != nil {
		return layer.NoOverlay, err
	}
	return layer.NewOverlay(state.Stamp(), *rows, selection.Selection), nil
}

// LoadPastOverlay reads an earlier revision of a tenant's layer.
func LoadPastOverlay(ctx context.Context, db DB, key layer.Key, revision int64) (*layer.Overlay, error) {
	at := pgx.NamedArgs{"tenant": key.Tenant, "set": key.Set, "version": revision}
	var reads Reads
	written := add(&reads, func(b *pgx.Batch, into *time.Time) { queueScan(b, tenantLayer.writtenAt(), args{at}, into) })
	rows := reads.rows(&tenantRows,
		tenantRows.selectRows+` WHERE `+tenantLayer.owned+` AND version <= @version UNION ALL `+tenantLayer.supersededSince(""), at)
	selection := reads.selectionAt(key, revision)
	if err := sendAs(ctx, db, key.Tenant, reads.queue); err != nil {
		return layer.NoOverlay, err
	}
	if written.IsZero() {
		return layer.NoOverlay, refuse.Unavailable(fmt.Errorf("revision %d of a tenant is not in the history", revision))
	}
	return layer.NewOverlay(layer.StampOf(revision, *written), *rows, selection.Selection), nil
}

// loadRevisionAt finds the last version and tenant revision written by then.
func loadRevisionAt(ctx context.Context, db DB, key layer.Key, knownAt time.Time) (layer.Revision, error) {
	then := layer.Revision{At: layer.Never}
	at := args{pgx.NamedArgs{"tenant": key.Tenant, "set": key.Set, "known": knownAt}}
	err := sendAs(ctx, db, key.Tenant, func(b *pgx.Batch) {
		queueScan(b, baselineLayer.lastVersionWhere(`at <= @known`), at, &then.Version)
		queueScan(b, tenantLayer.lastVersionWhere(`at <= @known`), at, &then.Tenant)
	})
	return then, err
}
