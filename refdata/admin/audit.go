package admin

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata"
)

type auditPage struct {
	frame
	Sets  []refdata.ValueSet
	Rows  []auditRow
	Pager pager
	// NeedsSet says that a code was given without a set.
	NeedsSet bool
}

type auditRow struct {
	refdata.AuditRecord
	IsImport bool
	Changes  []fieldChange
}

func showAudit(v *visit) error {
	sets, err := everyPage(func(paging refdata.Paging) (refdata.Page[refdata.ValueSet], error) {
		return v.service.ListValueSets(v.ctx, refdata.ValueSetQuery{Paging: paging})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(sets, func(a, b refdata.ValueSet) int { return cmp.Compare(a.Key, b.Key) })
	q := refdata.AuditQuery{
		Paging: v.paging(), ValueSet: v.query.Get("valueSet"),
		Code: strings.TrimSpace(v.query.Get("code")), Actor: strings.TrimSpace(v.query.Get("actor")),
	}
	v.set = nil // here the set is a filter, not the place
	page := auditPage{frame: v.frame("Audit trail", "/audit"), Sets: sets, NeedsSet: q.Code != "" && q.ValueSet == ""}
	if page.NeedsSet {
		return v.render("audit", page)
	}
	records, err := v.service.ListAudit(v.ctx, v.who.Viewer(), q)
	if err != nil {
		return err
	}
	for _, record := range records.Items {
		c := calendar{time.UTC} // for a set made since they were listed
		if i, ok := slices.BinarySearchFunc(sets, record.ValueSet, func(s refdata.ValueSet, key string) int { return cmp.Compare(s.Key, key) }); ok {
			c, err = calendarOf(sets[i])
			if err != nil {
				return err
			}
		}
		row := auditRow{AuditRecord: record, IsImport: strings.Contains(record.ResourceType, "import")}
		row.Changes, err = c.auditedChanges(record)
		if err != nil {
			return err
		}
		page.Rows = append(page.Rows, row)
	}
	page.Pager = v.pager(records.NextCursor)
	return v.render("audit", page)
}

func (c calendar) auditedChanges(r refdata.AuditRecord) ([]fieldChange, error) {
	switch {
	case r.Attributes.Code != "":
		before, after, err := decodeStates[refdata.Code](r)
		return c.codeChanges(&before, &after), err
	case strings.Contains(r.ResourceType, "selection"):
		before, after, err := decodeStates[refdata.Selection](r)
		return changesBetween(selectionValues(before), selectionValues(after)), err
	case r.Action == "update":
		before, after, err := decodeStates[refdata.ValueSet](r)
		return changesBetween(setValues(before), setValues(after)), err
	}
	return nil, nil
}

func decodeStates[T any](r refdata.AuditRecord) (before, after T, err error) {
	err = errors.Join(r.Before.Decode(&before), r.After.Decode(&after))
	return before, after, err
}
