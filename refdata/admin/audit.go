package admin

import (
	"cmp"
	"errors"
	"strings"

	"github.com/acuan/acuan/refdata"
)

type auditPage struct {
	frame
	Rows  []auditRow
	Pager pager
	// NeedsSet says that a code was given without a set.
	NeedsSet bool
}

type auditRow struct {
	refdata.AuditRecord
	Text    string // what was done
	URL     string // of what it was done to
	Effects []effect
	From    string // the date from which an import takes effect, if it has one
}

// An effect is the fields that changed in one period, or in a record that has no periods.
type effect struct {
	Note    string // which period, or from when
	Changes []fieldChange
}

func showAudit(v *visit) error {
	q := refdata.AuditQuery{
		Paging: v.paging(), ValueSet: strings.TrimSpace(v.query.Get("valueSet")),
		Code: strings.TrimSpace(v.query.Get("code")), Person: strings.TrimSpace(v.query.Get("actor")),
	}
	page := auditPage{frame: v.frame("Audit trail", "/audit"), NeedsSet: q.Code != "" && q.ValueSet == ""}
	if !page.NeedsSet {
		if err := page.read(q); err != nil {
			return err
		}
	}
	return v.render("audit", page)
}

// read fills in one page of records. With a code in q, each says what it did to that code.
func (page *auditPage) read(q refdata.AuditQuery) error {
	v := page.v
	records, err := v.service.ListAudit(v.ctx, v.who.Viewer(), q)
	if err != nil {
		return err
	}
	page.Pager = v.pager(records.NextCursor)
	calendars := map[string]calendar{}
	for _, record := range records.Items {
		if _, known := calendars[record.ValueSet]; !known && record.ValueSet != "" {
			set, err := v.service.GetValueSet(v.ctx, record.ValueSet)
			if err != nil {
				return err
			}
			calendars[set.Key], _ = calendarOf(set) // without its zone, a calendar writes UTC and says so
		}
		row := auditRow{AuditRecord: record, Text: auditText(record)}
		row.From = calendars[record.ValueSet].date(record.Attributes.ChangeFrom)
		row.URL, err = page.subjectURL(record)
		if err != nil {
			return err
		}
		row.Effects, err = v.effectsOf(record, q.Code, calendars[record.ValueSet])
		if err != nil {
			return err
		}
		page.Rows = append(page.Rows, row)
	}
	return nil
}

func isAbout(r refdata.AuditRecord, resource string) bool {
	return r.ResourceType == "reference_"+resource
}

// auditText says what was done, without the set.
func auditText(r refdata.AuditRecord) string {
	if isAbout(r, "tenant") {
		return "A tenant's data erased"
	}
	subject := words(strings.TrimPrefix(r.ResourceType, "reference_"))
	verb := r.Message[strings.LastIndex(r.Message, " ")+1:]
	switch {
	case r.Action == "rollback":
		verb = "rolled back"
	case r.Attributes.Cancelled:
		return "Planned change to " + r.Attributes.Code + " cancelled"
	case r.Attributes.Code != "" && !r.Attributes.ChangeFrom.IsZero():
		verb = "changed from a date"
	case verb == "validated":
		verb = "checked"
	case r.Attributes.Kind != "":
		subject = r.Attributes.Kind
		verb = strings.Replace(verb, deprecated, withdrawn, 1)
	}
	return strings.TrimSuffix(sentence(strings.Join(splitAt(subject+"\n"+r.Attributes.Code+"\n"+verb, "\n"), " ")), ".")
}

func (f frame) subjectURL(r refdata.AuditRecord) (string, error) {
	switch {
	case r.ValueSet == "":
		return "", nil
	case r.Attributes.Code != "":
		return f.Link("/codes/view", "valueSet", r.ValueSet, "code", r.Attributes.Code)
	case isAbout(r, "import") && r.Tenant:
		return f.Link(tenantImports+"/view", "valueSet", r.ValueSet, "id", r.ResourceID.String())
	case isAbout(r, "import"):
		return f.Link("/imports/view", "valueSet", r.ValueSet, "id", r.ResourceID.String())
	case r.Tenant:
		return f.Link("/tenant-codes", "valueSet", r.ValueSet)
	}
	return f.Link("/codes", "valueSet", r.ValueSet)
}

func (v *visit) effectsOf(r refdata.AuditRecord, code string, c calendar) ([]effect, error) {
	switch {
	case isAbout(r, "selection"):
		return recordEffect(r, selectionValues)
	case isAbout(r, "value_set") && r.Before != "" && code == "":
		return recordEffect(r, setValues)
	}
	found, err := v.service.Effects(v.ctx, v.who.Viewer(), r, code)
	var effects []effect
	for _, e := range found {
		effects = append(effects, c.effect(e, len(found) > 1))
	}
	return effects, err
}

func (c calendar) effect(e refdata.Effect, amongOthers bool) effect {
	shown := effect{Changes: c.codeChanges(e.Before, e.After)}
	period := cmp.Or(e.After, e.Before)
	switch {
	case !e.From.IsZero():
		shown.Note = "From " + c.start(e.From)
	case amongOthers:
		shown.Note = "The period " + c.window(period.ValidFrom, period.ValidTo)
	}
	return shown
}

// recordEffect compares the two states that a record keeps of a set or a selection.
func recordEffect[T any](r refdata.AuditRecord, valuesOf func(T) values) ([]effect, error) {
	var before, after T
	err := errors.Join(r.Before.Decode(&before), r.After.Decode(&after))
	return []effect{{Changes: changesBetween(valuesOf(before), valuesOf(after))}}, err
}
