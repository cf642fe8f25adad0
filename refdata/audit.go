package refdata

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/store"
)

// AuditQuery filters the audit trail. A page has 100 records by default.
type AuditQuery struct {
	Paging
	ValueSet string
	Code     string // needs ValueSet; includes the imports that changed the code
	Actor    string // a subject
	Person   string // a subject, or the name that it had
}

// ListAudit returns audit records, newest first.
func (s *Service) ListAudit(ctx context.Context, viewer Viewer, q AuditQuery) (Page[AuditRecord], error) {
	page, err := s.readAudit(ctx, viewer, q, "audit")
	return paging.Map(page, auditRecordOf), err
}

// readAudit reads the journal for a list, whose name keeps its cursors apart from others'.
func (s *Service) readAudit(ctx context.Context, viewer Viewer, q AuditQuery, list string) (none Page[store.JournalEntry], err error) {
	p, err := paging.Open(q.Paging, list, 100)
	if err := cmp.Or(err, rules.CheckTenant(viewer.TenantID)); err != nil {
		return none, err
	}
	if q.Code != "" && q.ValueSet == "" {
		return none, refuse.Invalid("valueSet", "is required with code")
	}
	return store.ReadAudit(ctx, s.db(), viewer, store.AuditFilter{ValueSet: q.ValueSet, Code: q.Code, Actor: q.Actor, Person: q.Person}, p)
}

var auditWording = map[string]struct{ action, severity string }{
	"erased":      {"erase", "critical"},
	"created":     {"create", "info"},
	"updated":     {"update", "info"},
	"deprecated":  {"delete", "warning"},
	"restored":    {"restore", "warning"},
	"validated":   {"create", "info"},
	"rejected":    {"create", "warning"},
	"discarded":   {"delete", "info"},
	"committed":   {"commit", "critical"},
	"rolled-back": {"rollback", "critical"},
	"synced":      {"sync", "info"},
}

func auditRecordOf(e store.JournalEntry) AuditRecord {
	resource, verb := e.Kind()
	subject := strings.ReplaceAll(resource, "-", " ")
	if e.Payload.Code != "" {
		subject += fmt.Sprintf(" %q", e.Payload.Code)
	}
	switch resource {
	case "tenant": // it is of no set
	case "value-set":
		subject += " " + e.Payload.Key
	default:
		subject += " of " + e.Payload.Key
	}
	return AuditRecord{
		ID: e.ID, ModuleKey: rules.CuratorModule, Action: auditWording[verb].action, Severity: auditWording[verb].severity,
		ResourceType: resourceType(e), ResourceID: e.Resource, ValueSet: e.Payload.Key, Tenant: e.Tenant, SetVersion: e.Version,
		Message:    subject + " " + strings.ReplaceAll(verb, "-", " "),
		Attributes: e.Payload, Before: e.Before, After: e.After,
		TenantID: e.By.TenantID, Actor: e.By.Subject, ActorName: e.By.Name, CorrelationID: e.By.CorrelationID, CreatedAt: e.At,
	}
}

func resourceType(e store.JournalEntry) string {
	resource, _ := e.Kind()
	return "reference_" + strings.ReplaceAll(resource, "-", "_")
}
