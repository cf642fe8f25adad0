package refdata

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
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
func (s *Service) CodeHistory(ctx context.Context, viewer Viewer, valueSet, code string, paging Paging) (Page[HistoryItem], error) {
	var history Page[HistoryItem]
	if code == "" || !validKey(valueSet) {
		return history, unknownCode(valueSet, code)
	}
	page, err := s.audit(ctx, viewer, AuditQuery{Paging: paging, ValueSet: valueSet, Code: code}, "history")
	if err != nil {
		return history, err
	}
	var versions []int64
	for _, e := range page.Items {
		if !e.tenant {
			versions = append(versions, e.version)
		}
	}
	written, superseded, set, err := s.readVersions(ctx, valueSet, code, versions)
	if err != nil {
		return history, err
	}
	if len(page.Items) == 0 && paging.Cursor == "" {
		return history, unknownCode(valueSet, code)
	}
	for _, e := range page.Items {
		item := HistoryItem{Version: e.version, Cause: e.what, Reason: e.payload.Reason, Actor: e.by.Subject, At: e.at}
		if e.what == EventImportCommitted || e.what == EventImportRolledBack {
			item.ImportID = e.resource
		}
		if e.tenant {
			if item.Change, err = e.tenantChange(); err != nil {
				return history, err
			}
			history.Items = append(history.Items, item)
			continue
		}
		for _, c := range compare(superseded[e.version], written[e.version]) {
			item.Change = c.public(set.ID, false)
			history.Items = append(history.Items, item)
		}
	}
	history.NextCursor = page.NextCursor
	return history, nil
}

// readVersions returns the rows of a code that each version wrote and superseded.
func (s *Service) readVersions(ctx context.Context, key, code string, versions []int64) (written, superseded map[int64]periods, set ValueSet, err error) {
	var after, before []row
	var until []int64
	const own, byUntil = ` WHERE set_key = $1 AND code = $2 AND `, `until_version = ANY ($3) ORDER BY until_version, id`
	at := args{key, searchKey(code), versions}
	set, err = s.readSet(ctx, key, func(b *pgx.Batch) {
		queueRows(b, baselineRows.selectRows+own+`version = ANY ($3) UNION ALL `+baselineRows.selectPast+own+`version = ANY ($3)`, at, &after)
		queueRows(b, baselineRows.selectPast+own+byUntil, at, &before)
		queueList(b, `SELECT until_version FROM acuan.code_history`+own+byUntil, at, &until, pgx.RowTo[int64])
	})
	written, superseded = map[int64]periods{}, map[int64]periods{}
	if err != nil {
		return written, superseded, set, err
	}
	for _, r := range after {
		written[r.version] = append(written[r.version], r)
	}
	for i, r := range before {
		superseded[until[i]] = append(superseded[until[i]], r)
	}
	return written, superseded, set, nil
}

func (e entry) tenantChange() (Change, error) {
	_, verb, _ := strings.Cut(e.what.kind(), ".")
	c := Change{Code: e.payload.Code, Kind: ChangeKind(verb), Tenant: true}
	err := errors.Join(e.before.Decode(&c.Before), e.after.Decode(&c.After))
	return c, err
}
