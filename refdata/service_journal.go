package refdata

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"time"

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

// EventQuery asks for the events after a cursor; without one, from the first.
// A page has 100 by default.
type EventQuery struct {
	Paging
	ValueSet string // only this set's
}

// ListEvents returns events in order, and skips none however transactions
// interleave: an event waits until all before it are committed. NextCursor is
// never empty; ask with it again for what has happened since.
func (s *Service) ListEvents(ctx context.Context, viewer Viewer, q EventQuery) (Page[Event], error) {
	p, err := q.open("events", 100)
	if err = cmp.Or(err, checkTenant(viewer.TenantID)); err != nil {
		return Page[Event]{}, err
	}
	// The watermark needs a snapshot of its own, whatever transaction the caller is in.
	var settled int64
	if err := send(ctx, s.cache.pool, func(b *pgx.Batch) { queueWatermark(b, &settled, new(int64)) }); err != nil {
		return Page[Event]{}, translate(err)
	}
	query := journalQuery{
		viewer: viewer, order: "ASC", limit: p.limit, where: `seq > @after AND seq <= @settled`,
		baseline:  ` AND kind NOT IN ('` + dryRunValidated.kind() + `', '` + dryRunRejected.kind() + `')`,
		arguments: pgx.NamedArgs{"after": p.rank(0), "settled": settled},
	}
	query.filter(&query.where, q.ValueSet, "set", ` AND set_key = @set`)
	var entries []entry
	if err := sendAs(ctx, s.cache.pool, viewer.TenantID, func(b *pgx.Batch) { query.queue(b, &entries) }); err != nil {
		return Page[Event]{}, translate(err)
	}
	last := max(settled, p.rank(0))
	if len(entries) == p.limit {
		last = entries[len(entries)-1].seq
	}
	return mapPage(Page[entry]{entries, p.cursor(position{Rank: last})}, func(e entry) Event {
		return e.event(p.cursor(position{Rank: e.seq}))
	}), nil
}

// filter adds a condition if its value is given.
func (q journalQuery) filter(conditions *string, value, name, condition string) {
	if value != "" {
		*conditions += condition
		q.arguments[name] = searchKey(value)
	}
}

// Subscribe yields the events of [Service.ListEvents] as they happen, until ctx
// ends or the loop does. Store an event's Cursor to resume after it. It yields an
// [ErrUnavailable] and carries on; any other error is its last word.
func (s *Service) Subscribe(ctx context.Context, viewer Viewer, q EventQuery) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for q := q; ; {
			page, err := s.ListEvents(ctx, viewer, q)
			if ctx.Err() != nil || err != nil && (!yield(Event{}, err) || !errors.Is(err, ErrUnavailable)) {
				return
			}
			for _, event := range page.Items {
				if !yield(event, nil) {
					return
				}
			}
			if err == nil {
				q.Cursor = page.NextCursor
			}
			if len(page.Items) == 0 {
				select {
				case <-ctx.Done():
				case <-time.After(pollInterval):
				}
			}
		}
	}
}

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
	query.filter(&query.baseline, q.Code, "code", ` AND version = ANY (ARRAY(
		SELECT version FROM acuan.codes WHERE set_key = @set AND code = @code UNION ALL
		SELECT unnest(ARRAY[version, until_version]) FROM acuan.code_history WHERE set_key = @set AND code = @code))`)
	if q.Actor != "" && !viewer.Steward {
		query.baseline += ` AND false` // filtering would show who changed the baseline
	}
	var entries []entry
	err = sendAs(ctx, s.db(), viewer.TenantID, func(b *pgx.Batch) { query.queue(b, &entries) })
	return pageOf(p, entries, func(e entry) position { return position{Rank: e.seq} }), translate(err)
}
