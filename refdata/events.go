package refdata

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// EventQuery asks for the events after a cursor; without one, from the first.
// A page has 100 by default.
type EventQuery struct {
	Paging
	ValueSet string // only this set's
}

// ListEvents returns events in order, and skips none however transactions
// interleave: an event waits until all before it are committed. NextCursor is
// never empty; ask with it again for what has happened since. A cursor of events
// that the database has lost is [ErrInvalid].
func (s *Service) ListEvents(ctx context.Context, viewer Viewer, q EventQuery) (Page[Event], error) {
	p, err := paging.Open(q.Paging, "events", 100)
	if err := cmp.Or(err, rules.CheckTenant(viewer.TenantID)); err != nil {
		return Page[Event]{}, err
	}
	read, err := s.source.ReadEvents(ctx, viewer, q.ValueSet, p)
	if err != nil {
		return Page[Event]{}, err
	}
	page := Page[store.JournalEntry]{Items: read.Entries, NextCursor: p.Cursor(read.Next)}
	return paging.Map(page, func(e store.JournalEntry) Event { return eventOf(e, p.Cursor(e.Position())) }), nil
}

func eventOf(e store.JournalEntry, cursor string) Event {
	return Event{
		ID: e.ID, Sequence: e.Seq, Type: e.Type, Version: "1.0", Producer: rules.CuratorModule,
		AggregateType: resourceType(e), AggregateID: e.Resource, OrderKey: resourceType(e) + ":" + e.Resource.String(),
		ValueSet: e.Payload.Key, Tenant: e.Tenant, SetVersion: e.Version, Payload: e.Payload,
		TenantID: e.By.TenantID, Actor: e.By.Subject, CorrelationID: e.By.CorrelationID, OccurredAt: e.At, Cursor: cursor,
	}
}

// Subscribe yields the events of [Service.ListEvents] as they happen, until ctx
// ends or the loop does. Store an event's Cursor to resume after it. It yields an
// [ErrUnavailable] and carries on; any other error is its last word.
func (s *Service) Subscribe(ctx context.Context, viewer Viewer, q EventQuery) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		next := q
		for {
			page, err := s.ListEvents(ctx, viewer, next)
			if ctx.Err() != nil {
				return
			}
			if err == nil {
				next.Cursor = page.NextCursor
			} else if !yield(Event{}, err) || !errors.Is(err, ErrUnavailable) {
				return
			}
			for _, event := range page.Items {
				if !yield(event, nil) {
					return
				}
			}
			if len(page.Items) == 0 {
				select {
				case <-ctx.Done():
				case <-time.After(store.PollInterval):
				}
			}
		}
	}
}
