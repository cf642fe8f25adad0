package refdata

import (
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// journalQuery reads both journals as one, in the order of seq.
type journalQuery struct {
	viewer           Viewer
	where            string // for both; named arguments
	baseline, tenant string // further conditions for each
	arguments        pgx.NamedArgs
	order            string
	limit            int
	withSnapshots    bool
}

func (q journalQuery) queue(b *pgx.Batch, into *[]entry) {
	columns := `seq, id, tenant_id, coalesce(version, 0), kind, resource_id, actor, correlation_id, payload::text, at, `
	if q.withSnapshots {
		columns += `coalesce(before::text, ''), coalesce(after::text, '')`
	} else {
		columns += `'', ''`
	}
	page := ` ORDER BY seq ` + q.order + ` LIMIT @limit`
	q.arguments["tenant"], q.arguments["limit"] = q.viewer.TenantID, q.limit
	queueList(b, `(SELECT false, `+columns+` FROM acuan.journal WHERE `+q.where+q.baseline+page+`) UNION ALL
		(SELECT true, `+columns+` FROM acuan.tenant_journal WHERE tenant_id = @tenant AND `+q.where+q.tenant+page+`)`+page,
		args{q.arguments}, into, q.scan)
}

func (q journalQuery) scan(rows pgx.CollectableRow) (e entry, err error) {
	var id, resource pgtype.UUID
	var kind, payload, before, after string
	err = rows.Scan(&e.tenant, &e.seq, &id, &e.by.TenantID, &e.version, &kind, &resource, &e.by.Subject, &e.by.CorrelationID,
		&payload, &e.at, &before, &after)
	if err != nil {
		return e, err
	}
	e.id, e.resource, e.what, e.at = id.Bytes, resource.Bytes, EventType(eventPrefix+kind), e.at.UTC()
	e.before, e.after = JSON(before), JSON(after)
	if !e.tenant && !q.viewer.Steward {
		e.by = Actor{}
	}
	return e, JSON(payload).Decode(&e.payload)
}

// filter adds a condition if its value is given.
func (q journalQuery) filter(conditions *string, value, name, condition string) {
	if value != "" {
		*conditions += condition
		q.arguments[name] = searchKey(value)
	}
}
