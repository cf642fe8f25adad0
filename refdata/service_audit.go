package refdata

import (
	"cmp"
	"context"
	"math"

	"github.com/jackc/pgx/v5"
)

// AuditQuery filters the audit trail. A page has 100 records by default.
type AuditQuery struct {
	Paging
	ValueSet string
	Code     string // needs ValueSet; includes the imports that changed the code
	Actor    string
}

// ListAudit returns audit records, newest first.
func (s *Service) ListAudit(ctx context.Context, viewer Viewer, q AuditQuery) (Page[AuditRecord], error) {
	page, err := s.audit(ctx, viewer, q, "audit")
	return mapPage(page, entry.auditRecord), err
}

func (s *Service) audit(ctx context.Context, viewer Viewer, q AuditQuery, list string) (Page[entry], error) {
	p, err := q.open(list, 100)
	if err = cmp.Or(err, checkTenant(viewer.TenantID)); err != nil {
		return Page[entry]{}, err
	}
	if q.Code != "" && q.ValueSet == "" {
		return Page[entry]{}, invalid("valueSet", "is required with code")
	}
	query := journalQuery{
		viewer: viewer, order: "DESC", limit: p.limit + 1, withSnapshots: true,
		where: `seq < @before`, arguments: pgx.NamedArgs{"before": p.rank(math.MaxInt64)},
	}
	query.filter(&query.where, q.ValueSet, "set", ` AND set_key = @set`)
	query.filter(&query.where, q.Actor, "actor", ` AND actor = @actor`)
	query.filter(&query.tenant, q.Code, "code", ` AND `+tenantLayer.changedCode("version"))
	query.filter(&query.baseline, q.Code, "code", ` AND `+baselineLayer.changedCode("version", "until_version")) // a rollback deletes rows
	query.arguments["enough"] = query.limit
	if q.Actor != "" {
		query.arguments["enough"] = math.MaxInt32
	}
	if q.Actor != "" && !viewer.Steward {
		query.baseline += ` AND false` // filtering would show who changed the baseline
	}
	var entries []entry
	err = sendAs(ctx, s.db(), viewer.TenantID, func(b *pgx.Batch) { query.queue(b, &entries) })
	return pageOf(p, entries, func(e entry) position { return position{Rank: e.seq} }), translate(err)
}
