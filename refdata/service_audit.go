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
	query.filter(&query.tenant, q.Code, "code", ` AND @code = ANY (codes)`)
	passed := int64(math.MaxInt64)
	if p.after != nil {
		passed = cmp.Or(p.after.Version, passed)
	}
	query.filter(&query.baseline, q.Code, "code", ` AND version = ANY (ARRAY(`+versionsOfCode+`))`)
	query.arguments["passed"], query.arguments["enough"] = passed, query.limit
	if q.Actor != "" {
		query.arguments["enough"] = math.MaxInt32
	}
	if q.Actor != "" && !viewer.Steward {
		query.baseline += ` AND false` // filtering would show who changed the baseline
	}
	var entries []entry
	err = sendAs(ctx, s.db(), viewer.TenantID, func(b *pgx.Batch) { query.queue(b, &entries) })
	for _, e := range entries[:min(len(entries), p.limit)] {
		if !e.tenant && e.version > 0 {
			passed = e.version
		}
	}
	return pageOf(p, entries, func(e entry) position { return position{Rank: e.seq, Version: passed} }), translate(err)
}

// versionsOfCode lists the versions that wrote or superseded a row of a code:
// at least the last @enough before @passed.
const versionsOfCode = `WITH past AS NOT MATERIALIZED (
		SELECT version, until_version FROM acuan.code_history WHERE set_key = @set AND code = @code)
	SELECT version FROM acuan.codes WHERE set_key = @set AND code = @code
	UNION ALL SELECT version FROM past WHERE until_version >= @passed AND version < @passed
	UNION ALL SELECT unnest(ARRAY[version, until_version]) FROM past WHERE until_version < @passed AND until_version >= coalesce(
		(SELECT DISTINCT until_version FROM past WHERE until_version < @passed ORDER BY until_version DESC OFFSET @enough LIMIT 1), 0)`
