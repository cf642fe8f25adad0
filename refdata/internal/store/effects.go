package store

import (
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
)

// TenantVersion is what one revision of a tenant's layer did to a code.
type TenantVersion struct {
	written, superseded layer.Periods
	baseline            layer.Periods // the code's rows up to then, newest first
}

// TenantVersion reads it, for a revision that was made at a time.
func (r *Reads) TenantVersion(key layer.Key, code string, version int64, at time.Time) *TenantVersion {
	const (
		own  = ` WHERE tenant_id = $1 AND set_key = $2 AND code = $3 AND `
		base = ` WHERE set_key = $1 AND code = $2 AND updated_at <= $3`
	)
	ownArgs := args{key.Tenant, key.Set, searchKey(code), version}
	return add(r, func(b *pgx.Batch, into *TenantVersion) {
		tenantRows.queueRead(b, tenantRows.selectRows+own+`version = $4 UNION ALL `+tenantRows.selectPast+own+`version = $4`, ownArgs, &into.written)
		tenantRows.queueRead(b, tenantRows.selectPast+own+`until_version = $4`, ownArgs, &into.superseded)
		baselineRows.queueRead(b, baselineRows.selectRows+base+` UNION ALL (`+baselineRows.selectPast+base+` ORDER BY version DESC LIMIT $4)`,
			args{key.Set, searchKey(code), at, limits.Periods}, &into.baseline)
	})
}

// Changes returns the changes to the tenant's rows.
func (v *TenantVersion) Changes() []layer.Change { return layer.Compare(v.superseded, v.written) }

// Baseline returns the code's periods as they were then.
func (v *TenantVersion) Baseline() (periods layer.Periods) {
	for _, r := range v.baseline {
		if periods.Find(r.ID) == nil {
			periods = append(periods, r)
		}
	}
	periods.Sort()
	return periods
}
