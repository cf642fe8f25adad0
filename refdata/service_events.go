package refdata

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
)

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
