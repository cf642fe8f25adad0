package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Events are committed events in order, and the place to go on from.
type Events struct {
	Entries []JournalEntry
	Next    paging.Position
}

// Position is the entry's place in a cursor. Its time tells it from an entry that
// was given the same number after this one was lost.
func (e JournalEntry) Position() paging.Position {
	return paging.Position{Rank: e.Seq, Period: e.At.UnixMicro()}
}

// ReadEvents returns the events that the viewer may see after the pager's place.
// It uses no caller's transaction, because the watermark needs a snapshot of its own.
func (s *Source) ReadEvents(ctx context.Context, viewer reftype.Viewer, valueSet string, p paging.Pager) (events Events, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// One connection, so that the watermark and the entries are of one server.
	err = s.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		events, err = readEvents(ctx, conn, viewer, valueSet, p)
		return err
	})
	return events, Translate(err)
}

func readEvents(ctx context.Context, db DB, viewer reftype.Viewer, valueSet string, p paging.Pager) (Events, error) {
	var mark watermark
	var continuity layer.Continuity
	err := send(ctx, db, func(b *pgx.Batch) {
		mark.queue(b)
		queueContinuity(b, &continuity)
	})
	if err != nil {
		return Events{}, err
	}
	var from paging.Position
	if p.After != nil {
		from = *p.After
	}
	query := journalQuery{
		viewer: viewer, order: "ASC", pager: &p,
		where: `seq > @after AND seq <= @complete` +
			` AND kind NOT IN ('` + kindOf(dryRunValidated) + `', '` + kindOf(dryRunRejected) + `', '` + kindOf(dryRunDiscarded) + `')`,
		arguments: pgx.NamedArgs{"after": from.Rank, "complete": mark.complete},
	}
	query.ofSet(valueSet)
	var reads Reads
	entries := reads.journal(&query)
	atCursor := reads.lastEntry(viewer.TenantID, from.Rank)
	last := reads.lastEntry(viewer.TenantID, max(mark.complete, from.Rank))
	if err := sendAs(ctx, db, viewer.TenantID, reads.queue); err != nil {
		return Events{}, err
	}

	lost := from.Compare(*atCursor) != 0
	if from.Period == 0 { // the start, or a cursor of the first release, which has no time
		lost = from.Rank > mark.drawn || continuity.MayReuse(atCursor.Period)
	}
	if lost {
		return Events{}, refuse.Invalid("cursor", "is of another tenant or database, or of events that a failover or a restore has lost; "+
			"go on from the cursor of an earlier event, or from the start")
	}
	if len(*entries) > p.Limit {
		return Events{Entries: (*entries)[:p.Limit], Next: (*entries)[p.Limit-1].Position()}, nil
	}
	return Events{Entries: *entries, Next: *last}, nil
}

// lastEntry reads the place of the last entry up to seq that a tenant may see.
func (r *Reads) lastEntry(tenant string, seq int64) *paging.Position {
	return add(r, func(b *pgx.Batch, into *paging.Position) {
		queueEach(b, `(SELECT seq, at FROM acuan.journal WHERE seq <= $2 ORDER BY seq DESC LIMIT 1) UNION ALL
			(SELECT seq, at FROM acuan.tenant_journal WHERE tenant_id = $1 AND seq <= $2 ORDER BY seq DESC LIMIT 1)
			ORDER BY seq DESC LIMIT 1`, args{tenant, seq}, func(rows pgx.Rows) error {
			var e JournalEntry
			err := rows.Scan(&e.Seq, &e.At)
			*into = e.Position()
			return err
		})
	})
}
