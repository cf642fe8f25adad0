package store

import (
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// SQL for looking back. None of it takes longer as a layer's history grows.
// Arguments are named: @set, and @tenant for a tenant's layer.

// layerSQL names the tables of the baseline or of a tenant's layer.
type layerSQL struct {
	*rowTable
	journal string
	imports string
	owned   string // picks the layer's rows in each
}

var (
	baselineLayer = layerSQL{rowTable: &baselineRows, journal: "acuan.journal", imports: "acuan.imports", owned: "set_key = @set"}
	tenantLayer   = layerSQL{rowTable: &tenantRows, journal: "acuan.tenant_journal", imports: "acuan.tenant_imports", owned: "tenant_id = @tenant AND set_key = @set"}
)

// sqlOf returns the tables of a layer.
func sqlOf(key layer.Key) layerSQL {
	if key.Tenant == "" {
		return baselineLayer
	}
	return tenantLayer
}

// ownedBy returns a statement's arguments: more, and those that pick a layer's rows.
func ownedBy(key layer.Key, more pgx.NamedArgs) args {
	all := pgx.NamedArgs{"set": searchKey(key.Set), "tenant": key.Tenant}
	maps.Copy(all, more)
	return args{all}
}

// writtenAt selects the time of @version.
func (l layerSQL) writtenAt() string {
	return `SELECT at FROM ` + l.journal + ` WHERE ` + l.owned + ` AND version = @version`
}

// supersededSince selects the rows that were current at @version and are no
// longer. A row that lasted fewer than 10^n versions ended within that many of
// @version, so the rows of each lifetime are one short range of an index.
func (l layerSQL) supersededSince(also string) string {
	return `SELECT past.* FROM generate_series(1, 18) digits, LATERAL (` + l.selectPast + ` WHERE ` + l.owned + `
		AND lifetime_digits = digits AND until_version > @version AND until_version < @version + (10 ^ digits)::bigint
		AND version <= @version` + also + ` OFFSET 0) past`
}

// lastVersionWhere selects the last version whose journal entry meets a condition,
// or 0. Versions have no gaps, and once the condition fails it must fail for all
// later ones: halving the range then needs no further index.
func (l layerSQL) lastVersionWhere(condition string) string {
	return `WITH RECURSIVE range (low, high) AS (
			SELECT 0::bigint, (SELECT max(version) FROM ` + l.journal + ` WHERE ` + l.owned + `)
			UNION ALL SELECT CASE WHEN met THEN version ELSE low END, CASE WHEN met THEN high ELSE version - 1 END
			FROM range, LATERAL (SELECT version, ` + condition + ` AS met FROM ` + l.journal + `
				WHERE ` + l.owned + ` AND version = (low + high + 1) / 2 LIMIT 1) middle
			WHERE low < high
		) SELECT max(low) FROM range`
}

// changedCode is a condition on the journal: the entry changed @code. It holds for
// at least the last @enough such entries before @before. columns are those of the
// history that name a version which changed a row.
func (l layerSQL) changedCode(columns ...string) string {
	ofCode := ` WHERE ` + l.owned + ` AND code = @code`
	versions := `WITH bound AS (` + l.lastVersionWhere(`seq < @before`) + `) SELECT version FROM ` + l.name + ofCode
	for _, column := range columns {
		versions += ` UNION ALL (SELECT DISTINCT ` + column + ` FROM ` + l.history + ofCode + `
			AND ` + column + ` <= (TABLE bound) ORDER BY 1 DESC LIMIT @enough)`
	}
	return `version = ANY (ARRAY(` + versions + `))`
}

// CodeVersions are the rows of one code that some versions wrote and superseded.
type CodeVersions struct {
	written, superseded layer.Periods
	until               []int64 // the version that superseded each
}

// CodeVersions reads what the versions did to a code.
func (r *Reads) CodeVersions(key layer.Key, code string, versions []int64) *CodeVersions {
	l := sqlOf(key)
	ofCode := ` WHERE ` + l.owned + ` AND code = @code AND `
	byStart := ofCode + `version = ANY (@versions)`
	byEnd := ofCode + `until_version = ANY (@versions) ORDER BY until_version, id`
	arguments := ownedBy(key, pgx.NamedArgs{"code": searchKey(code), "versions": versions})
	return add(r, func(b *pgx.Batch, into *CodeVersions) {
		l.queueRead(b, l.selectRows+byStart+` UNION ALL `+l.selectPast+byStart, arguments, &into.written)
		l.queueRead(b, l.selectPast+byEnd, arguments, &into.superseded)
		queueList(b, `SELECT until_version FROM `+l.history+byEnd, arguments, &into.until, pgx.RowTo[int64])
	})
}

// Changes returns what each version changed.
func (v *CodeVersions) Changes() map[int64][]layer.Change {
	before := map[int64]layer.Periods{}
	after := map[int64]layer.Periods{}
	for i, r := range v.superseded {
		before[v.until[i]] = append(before[v.until[i]], r)
	}
	for _, r := range v.written {
		after[r.Version] = append(after[r.Version], r)
	}
	changes := map[int64][]layer.Change{}
	for _, side := range []map[int64]layer.Periods{before, after} {
		for version := range side {
			changes[version] = layer.Compare(before[version], after[version])
		}
	}
	return changes
}
