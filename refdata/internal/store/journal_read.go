package store

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/reftype"
)

// AuditFilter picks journal entries. An empty field picks all. Code needs ValueSet.
type AuditFilter struct {
	ValueSet, Code, Actor string
	Person                string // a subject or a name
	OwnTenant             bool   // of the baseline's entries, only those by the viewer's tenant
}

// ReadAudit returns a page of the entries that the viewer may see, newest first.
func ReadAudit(ctx context.Context, db DB, viewer reftype.Viewer, filter AuditFilter, p paging.Pager) (reftype.Page[JournalEntry], error) {
	query := journalQuery{
		viewer: viewer, order: "DESC", pager: &p, withSnapshots: true,
		where:     `seq < @before`,
		arguments: pgx.NamedArgs{"before": p.Rank(math.MaxInt64), "enough": p.Limit + 1, "code": searchKey(filter.Code)},
	}
	query.ofSet(filter.ValueSet)
	if filter.Code != "" {
		query.tenant += ` AND ` + tenantLayer.changedCode("version", "until_version")
		query.baseline += ` AND ` + baselineLayer.changedCode("version", "until_version") // a rollback deletes rows
	}
	if filter.OwnTenant {
		query.baseline += ` AND tenant_id = @tenant`
	}
	if filter.Actor != "" {
		query.where += ` AND actor = @actor`
		query.arguments["actor"] = searchKey(filter.Actor)
	}
	if filter.Person != "" {
		query.where += ` AND (actor = @person OR actor_name = @person)`
		query.arguments["person"] = searchKey(filter.Person)
	}
	if filter.Actor != "" || filter.Person != "" {
		query.arguments["enough"] = math.MaxInt32
		if !viewer.Steward {
			query.baseline += ` AND false` // filtering would show who changed the baseline
		}
	}
	var reads Reads
	entries := reads.journal(&query)
	err := sendAs(ctx, db, viewer.TenantID, reads.queue)
	return paging.PageOf(p, *entries, func(e JournalEntry) paging.Position { return paging.Position{Rank: e.Seq} }), Translate(err)
}

// journalQuery reads both journals as one, in the order of seq.
type journalQuery struct {
	viewer           reftype.Viewer
	where            string // for both; named arguments
	baseline, tenant string // further conditions for each
	arguments        pgx.NamedArgs
	order            string
	pager            *paging.Pager
	withSnapshots    bool
}

func (q *journalQuery) ofSet(key string) {
	if key != "" {
		q.where += ` AND set_key = @set`
		q.arguments["set"] = searchKey(key)
	}
}

// journal adds a query, which must be sent as the viewer's tenant.
func (r *Reads) journal(q *journalQuery) *[]JournalEntry {
	columns := `seq, id, tenant_id, coalesce(version, 0), kind, resource_id, actor, coalesce(actor_name, ''), correlation_id, payload::text, at, `
	if q.withSnapshots {
		columns += `coalesce(before::text, ''), coalesce(after::text, '')`
	} else {
		columns += `'', ''`
	}
	if !q.viewer.Steward {
		q.baseline += ` AND kind <> '` + kindOf(reftype.EventTenantErased) + `'` // it tells of another tenant
	}
	page := ` ORDER BY seq ` + q.order + ` LIMIT @limit`
	q.arguments["tenant"] = q.viewer.TenantID
	q.arguments["limit"] = q.pager.Limit + 1
	return add(r, func(b *pgx.Batch, into *[]JournalEntry) {
		queuePage(b, `(SELECT false, `+columns+` FROM acuan.journal WHERE `+q.where+q.baseline+page+`) UNION ALL
			(SELECT true, `+columns+` FROM acuan.tenant_journal WHERE tenant_id = @tenant AND `+q.where+q.tenant+page+`)`+page,
			args{q.arguments}, q.pager, into, q.scan)
	})
}

func (q *journalQuery) scan(rows pgx.CollectableRow) (e JournalEntry, err error) {
	var kind, payload string
	err = rows.Scan(&e.Tenant, &e.Seq, (*idTarget)(&e.ID), &e.By.TenantID, &e.Version, &kind, (*idTarget)(&e.Resource),
		&e.By.Subject, &e.By.Name, &e.By.CorrelationID, &payload, &e.At, (*string)(&e.Before), (*string)(&e.After))
	if err != nil {
		return e, err
	}
	e.Type = reftype.EventType(eventPrefix + kind)
	e.At = e.At.UTC()
	if !e.Tenant && !q.viewer.Steward {
		e.By = reftype.Actor{}
	}
	return e, decode(reftype.JSON(payload), &e.Payload)
}
