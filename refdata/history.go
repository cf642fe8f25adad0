package refdata

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// HistoryItem is one change in the life of a code.
type HistoryItem struct {
	Change
	Version  int64     `json:"version"` // the set's version, or the tenant's revision, that it made
	Cause    EventType `json:"cause"`
	ImportID uuid.UUID `json:"importId"`
	Reason   string    `json:"reason"`
	Actor    string    `json:"actor"` // empty on a baseline change, unless the viewer is a steward
	At       time.Time `json:"at"`
}

// CodeHistory returns each change to a code, in the baseline and by the viewer's
// tenant, newest first. A page covers 100 mutations by default.
func (s *Service) CodeHistory(ctx context.Context, viewer Viewer, valueSet, code string, page Paging) (Page[HistoryItem], error) {
	var history Page[HistoryItem]
	if code == "" || !rules.ValidKey(valueSet) {
		return history, refuse.UnknownCode(valueSet, code)
	}
	entries, err := s.readAudit(ctx, viewer, AuditQuery{Paging: page, ValueSet: valueSet, Code: code}, "history")
	if err != nil {
		return history, err
	}
	var versions []int64
	for _, e := range entries.Items {
		if !e.Tenant {
			versions = append(versions, e.Version)
		}
	}
	var reads store.Reads
	rows := reads.CodeVersions(valueSet, code, versions)
	set, err := s.readSet(ctx, valueSet, &reads)
	if err != nil {
		return history, err
	}
	if len(entries.Items) == 0 && page.Cursor == "" {
		return history, refuse.UnknownCode(valueSet, code)
	}
	changes := rows.Changes()
	for _, e := range entries.Items {
		item := HistoryItem{Version: e.Version, Cause: e.Type, Reason: e.Payload.Reason, Actor: e.By.Subject, At: e.At}
		if e.Type == EventImportCommitted || e.Type == EventImportRolledBack {
			item.ImportID = e.Resource
		}
		if e.Tenant {
			item.Change, err = tenantChangeOf(e)
			if err != nil {
				return history, err
			}
			history.Items = append(history.Items, item)
			continue
		}
		for _, c := range changes[e.Version] {
			item.Change = c.Public(set.ID, false)
			history.Items = append(history.Items, item)
		}
	}
	history.NextCursor = entries.NextCursor
	return history, nil
}

func tenantChangeOf(e store.JournalEntry) (Change, error) {
	_, verb := e.Kind()
	c := Change{Code: e.Payload.Code, Kind: ChangeKind(verb), Tenant: true}
	err := errors.Join(e.Before.Decode(&c.Before), e.After.Decode(&c.After))
	return c, err
}
