package refdata

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// catchUp reads the current version of a set. Given an older one, it reads only
// the codes that the journal says have changed. db must give it one snapshot.
func catchUp(ctx context.Context, db batcher, key string, known baseline) (baseline, error) {
	var (
		set     ValueSet
		entries [][]string
		rows    []row
	)
	err := send(ctx, db, func(b *pgx.Batch) {
		queueSet(b, key, &set)
		if known.exists() {
			queueList(b, `SELECT codes FROM acuan.journal WHERE set_key = $1 AND version > $2 LIMIT $3`,
				args{key, known.set.Version, maxCatchUp}, &entries, pgx.RowTo[[]string])
		}
	})
	if err != nil || set.Version == 0 {
		return noBaseline, err
	}
	if set.Version == known.set.Version {
		return known, nil
	}
	codes, listed := []string{}, len(entries) > 0
	for _, entry := range entries {
		codes, listed = append(codes, entry...), listed && entry != nil
	}
	if !listed || len(entries) == maxCatchUp {
		rows = make([]row, 0, set.Size)
		if err := send(ctx, db, func(b *pgx.Batch) { queueRows(b, baselineRows.selectRows+` WHERE set_key = $1`, args{key}, &rows) }); err != nil {
			return noBaseline, err
		}
		return newBaseline(set, rows)
	}
	err = send(ctx, db, func(b *pgx.Batch) {
		queueRows(b, baselineRows.selectRows+` WHERE set_key = $1 AND code = ANY ($2)`, args{key, codes}, &rows)
	})
	if err != nil {
		return noBaseline, err
	}
	changed := groupByCode(rows)
	for _, code := range codes {
		if changed[code] == nil {
			changed[code] = periods{}
		}
	}
	return known.with(set, changed)
}

// maxCatchUp is the number of versions, and of codes in one, past which a set is
// read afresh.
const maxCatchUp = 2000

// rewind works out an earlier version from a later one and the history.
func rewind(ctx context.Context, db batcher, later baseline, version int64) (baseline, error) {
	if version == later.set.Version {
		return later, nil
	}
	var (
		set        ValueSet
		described  string
		superseded []row
	)
	at := args{later.set.Key, version}
	var written time.Time
	err := send(ctx, db, func(b *pgx.Batch) {
		queueScan(b, `SELECT after::text FROM acuan.journal
			WHERE set_key = $1 AND version <= $2 AND kind LIKE 'value-set.%' ORDER BY version DESC LIMIT 1`, at, &described)
		queueScan(b, `SELECT at FROM acuan.journal WHERE set_key = $1 AND version = $2`, at, &written)
		queueRows(b, baselineLayer.supersededSince(` AND until_version <= @later`),
			args{pgx.NamedArgs{"set": later.set.Key, "version": version, "later": later.set.Version}}, &superseded)
	})
	if err == nil {
		err = JSON(described).Decode(&set)
	}
	if err != nil {
		return noBaseline, err
	}
	set.Version, set.UpdatedAt, set.Size = version, written, later.set.Size
	return later.rewound(set, superseded)
}

// loadOverlay reads a tenant's current revision. db must give it one snapshot.
func loadOverlay(ctx context.Context, db batcher, tenant, set string) (*overlay, error) {
	var (
		state     tenantState
		rows      []row
		selection storedSelection
	)
	err := sendAs(ctx, db, tenant, func(b *pgx.Batch) {
		queueTenantState(b, tenant, set, &state)
		queueRows(b, tenantRows.selectRows+` WHERE tenant_id = $1 AND set_key = $2`, args{tenant, set}, &rows)
		queueSelection(b, tenant, set, math.MaxInt64, &selection)
	})
	return newOverlay(state.revision, state.updated, rows, selection.Selection), err
}

func loadPastOverlay(ctx context.Context, db batcher, tenant, set string, revision int64) (*overlay, error) {
	var (
		written   time.Time
		rows      []row
		selection storedSelection
	)
	at := args{pgx.NamedArgs{"tenant": tenant, "set": set, "version": revision}}
	own := ` WHERE ` + tenantLayer.owned
	err := sendAs(ctx, db, tenant, func(b *pgx.Batch) {
		queueScan(b, `SELECT at FROM acuan.tenant_journal`+own+` AND version = @version`, at, &written)
		queueRows(b, tenantRows.selectRows+own+` AND version <= @version UNION ALL `+tenantLayer.supersededSince(""), at, &rows)
		queueSelection(b, tenant, set, revision, &selection)
	})
	return newOverlay(revision, written, rows, selection.Selection), err
}

// loadRevisionAt finds the last version and tenant revision written by then.
func loadRevisionAt(ctx context.Context, db batcher, tenant, set string, knownAt time.Time) (revision, error) {
	then := revision{arrived: earliest}
	err := sendAs(ctx, db, tenant, func(b *pgx.Batch) {
		at := args{pgx.NamedArgs{"tenant": tenant, "set": set, "known": knownAt}}
		queueScan(b, baselineLayer.lastVersionWhere(`at <= @known`), at, &then.version)
		queueScan(b, tenantLayer.lastVersionWhere(`at <= @known`), at, &then.tenant)
	})
	return then, err
}

// tenantState is a tenant's row of tenant_revisions.
type tenantState struct {
	revision int64
	size     int
	updated  time.Time
}

func queueTenantState(b *pgx.Batch, tenant, set string, into *tenantState) {
	queueScan(b, `SELECT revision, size, updated_at FROM acuan.tenant_revisions WHERE tenant_id = $1 AND set_key = $2`,
		args{tenant, searchKey(set)}, &into.revision, &into.size, &into.updated)
}

type storedSelection struct {
	Selection
	id pgtype.UUID
}

func queueSelection(b *pgx.Batch, tenant, set string, revision int64, into *storedSelection) {
	into.ValueSet = set
	queueScan(b, `SELECT id, version, codes IS NOT NULL, codes FROM acuan.tenant_selections
		WHERE tenant_id = $1 AND set_key = $2 AND version <= $3 ORDER BY version DESC LIMIT 1`,
		args{tenant, searchKey(set), revision}, &into.id, &into.Version, &into.Limited, &into.Codes)
}
