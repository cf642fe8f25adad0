package refdata

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/layer"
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
	var versions, revisions []int64
	for _, e := range entries.Items {
		if e.Tenant {
			revisions = append(revisions, e.Version)
		} else {
			versions = append(versions, e.Version)
		}
	}
	var reads, ownReads store.Reads
	rows := reads.CodeVersions(layer.Key{Set: valueSet}, code, versions)
	ownRows := ownReads.CodeVersions(layer.Key{Set: valueSet, Tenant: viewer.TenantID}, code, revisions)
	set, err := s.readSet(ctx, valueSet, &reads)
	if err == nil && len(revisions) > 0 {
		_, err = s.readTenant(ctx, store.BySetKey(viewer.TenantID, valueSet), &ownReads)
	}
	if err != nil {
		return history, err
	}
	if len(entries.Items) == 0 && page.Cursor == "" {
		return history, refuse.UnknownCode(valueSet, code)
	}
	byVersion := rows.Changes()
	byRevision := ownRows.Changes()
	for _, e := range entries.Items {
		item := HistoryItem{Version: e.Version, Cause: e.Type, Reason: e.Payload.Reason, Actor: e.By.Subject, At: e.At}
		if e.Type == EventImportCommitted || e.Type == EventImportRolledBack {
			item.ImportID = e.Resource
		}
		changes := byVersion[e.Version]
		if e.Tenant {
			changes = byRevision[e.Version]
		}
		for _, c := range changes {
			item.Change = c.Public(set.ID, e.Tenant)
			history.Items = append(history.Items, item)
		}
	}
	history.NextCursor = entries.NextCursor
	return history, nil
}
