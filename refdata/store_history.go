package refdata

// SQL for looking back. None of it takes longer as a layer's history grows.
// Arguments are named: @set, and @tenant for a tenant's layer.

// layerSQL names the tables of the baseline or of a tenant's layer.
type layerSQL struct {
	*rowTable
	journal string
	owned   string // picks the layer's rows in each
}

var (
	baselineLayer = layerSQL{&baselineRows, "acuan.journal", "set_key = @set"}
	tenantLayer   = layerSQL{&tenantRows, "acuan.tenant_journal", "tenant_id = @tenant AND set_key = @set"}
)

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
