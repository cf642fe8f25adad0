package store

import (
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// Periods reads the rows of one baseline code, earliest first.
func (r *Reads) Periods(set, code string) *layer.Periods {
	return r.rows(&baselineRows, baselineRows.selectRows+` WHERE set_key = $1 AND code = $2 ORDER BY valid_from`,
		searchKey(set), searchKey(code))
}

// BaselineRow reads one period, if the set has it.
func (r *Reads) BaselineRow(set string, id uuid.UUID) *layer.Periods {
	return r.rows(&baselineRows, baselineRows.selectRows+` WHERE id = $2 AND set_key = $1`, searchKey(set), nullID(id))
}

// Successors reads a baseline row and those that follow it.
func (r *Reads) Successors(set string, id uuid.UUID) *layer.Periods {
	return r.rows(&baselineRows, `WITH RECURSIVE chain (link) AS (
			SELECT $2::uuid UNION SELECT successor_id FROM acuan.codes, chain WHERE id = link
		) `+baselineRows.selectRows+` WHERE set_key = $1 AND id = ANY (ARRAY(SELECT link FROM chain))`, set, nullID(id))
}

// Lineage reads a baseline code and all above it.
func (r *Reads) Lineage(set, code string) *layer.Periods {
	return r.rows(&baselineRows, lineageSQL(&baselineRows, `set_key = $1`), set, code)
}

// TenantLineage reads an extension and the tenant's extensions above it.
func (r *Reads) TenantLineage(tenant, set, code string) *layer.Periods {
	return r.rows(&tenantRows, lineageSQL(&tenantRows, `set_key = $1 AND tenant_id = $3 AND base_code_id IS NULL`), set, code, tenant)
}

func lineageSQL(t *rowTable, owned string) string {
	// OFFSET 0 keeps each step an index look-up, also before a new set has statistics.
	ofCode := ` WHERE ` + owned + ` AND code = name OFFSET 0`
	return `WITH RECURSIVE line (name) AS (
			SELECT $2::text COLLATE "C"
			UNION SELECT parent FROM line, LATERAL (SELECT parent FROM ` + t.name + ofCode + `) step
		) SELECT found.* FROM line, LATERAL (` + t.selectRows + ofCode + `) found`
}

// TenantPeriods reads a tenant's rows of one code.
func (r *Reads) TenantPeriods(tenant, set, code string) *layer.Periods {
	return r.rows(&tenantRows, tenantRows.selectRows+` WHERE tenant_id = $1 AND set_key = $2 AND code = $3`,
		tenant, searchKey(set), searchKey(code))
}

// TenantPeriodsOf reads one of a tenant's rows, and its others of the same code.
func (r *Reads) TenantPeriodsOf(tenant string, id uuid.UUID) *layer.Periods {
	return r.rows(&tenantRows, tenantRows.selectRows+` WHERE tenant_id = $1 AND (set_key, code) =
		(SELECT set_key, code FROM acuan.tenant_codes WHERE id = $2 AND tenant_id = $1)`, tenant, nullID(id))
}

// OverriddenRow reads the baseline row under one of a tenant's rows, if that is an override.
func (r *Reads) OverriddenRow(tenant string, id uuid.UUID) *layer.Periods {
	return r.rows(&baselineRows, baselineRows.selectRows+` WHERE id =
		(SELECT base_code_id FROM acuan.tenant_codes WHERE id = $2 AND tenant_id = $1)`, tenant, nullID(id))
}

// UnknownCodes reads those of the codes that neither the baseline nor the tenant has, in order.
func (r *Reads) UnknownCodes(tenant, set string, codes []string) *[]string {
	return add(r, func(b *pgx.Batch, into *[]string) {
		queueList(b, `SELECT unnest($3::text[]) COLLATE "C"
			EXCEPT SELECT code FROM acuan.codes WHERE set_key = $2 AND code = ANY ($3)
			EXCEPT SELECT code FROM acuan.tenant_codes WHERE tenant_id = $1 AND set_key = $2 AND code = ANY ($3)
			ORDER BY 1`, args{tenant, searchKey(set), codes}, into, pgx.RowTo[string])
	})
}
