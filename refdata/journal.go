package refdata

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/internal/wire"
)

// entry is a row of the journal: one mutation's audit record and event.
type entry struct {
	what          EventType
	resource      uuid.UUID
	codes         []string // nil: too many to list
	payload       EventPayload
	before, after JSON

	seq     int64
	id      uuid.UUID
	by      Actor
	tenant  bool
	version int64 // 0 if it raised none
	at      time.Time
}

// snapshot is a resource as the audit trail keeps it.
func snapshot[T any](resource *T) JSON {
	if resource == nil {
		return ""
	}
	text, _ := wire.Marshal(resource) // its text has been checked
	return JSON(text)
}

func (e entry) queue(b *pgx.Batch, set ValueSet) {
	table := "acuan.journal"
	if e.tenant {
		table = "acuan.tenant_journal"
	}
	e.payload.ValueSetID, e.payload.Key = set.ID, set.Key
	b.Queue(`INSERT INTO `+table+` (id, tenant_id, set_key, version, kind, resource_id, codes, actor, correlation_id, payload, before, after, at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10::text::json, $11::text::json, $12::text::json, $13)`,
		nullID(newID()), e.by.TenantID, set.Key, pgtype.Int8{Int64: e.version, Valid: e.version > 0}, e.what.kind(), nullID(e.resource),
		e.codes, e.by.Subject, e.by.CorrelationID, string(snapshot(&e.payload)), nullText(e.before), nullText(e.after), e.at)
}

func (e entry) resourceType() string {
	resource, _, _ := strings.Cut(e.what.kind(), ".")
	return "reference_" + strings.ReplaceAll(resource, "-", "_")
}

func (e entry) event(cursor string) Event {
	return Event{
		ID: e.id, Sequence: e.seq, Type: e.what, Version: "1.0", Producer: curatorModule,
		AggregateType: e.resourceType(), AggregateID: e.resource, OrderKey: e.resourceType() + ":" + e.resource.String(),
		ValueSet: e.payload.Key, Tenant: e.tenant, SetVersion: e.version, Payload: e.payload,
		TenantID: e.by.TenantID, Actor: e.by.Subject, CorrelationID: e.by.CorrelationID, OccurredAt: e.at, Cursor: cursor,
	}
}

var auditWording = map[string]struct{ action, severity string }{
	"created": {"create", "info"}, "updated": {"update", "info"},
	"deprecated": {"delete", "warning"}, "restored": {"restore", "warning"},
	"validated": {"create", "info"}, "rejected": {"create", "warning"},
	"committed": {"commit", "critical"}, "rolled-back": {"rollback", "critical"},
	"synced": {"sync", "info"},
}

func (e entry) auditRecord() AuditRecord {
	resource, verb, _ := strings.Cut(e.what.kind(), ".")
	subject := strings.ReplaceAll(resource, "-", " ")
	if e.payload.Code != "" {
		subject += fmt.Sprintf(" %q", e.payload.Code)
	}
	if resource != "value-set" {
		subject += " of"
	}
	return AuditRecord{
		ID: e.id, ModuleKey: curatorModule, Action: auditWording[verb].action, Severity: auditWording[verb].severity,
		ResourceType: e.resourceType(), ResourceID: e.resource, ValueSet: e.payload.Key, Tenant: e.tenant, SetVersion: e.version,
		Message:    fmt.Sprintf("%s %s %s", subject, e.payload.Key, strings.ReplaceAll(verb, "-", " ")),
		Attributes: e.payload, Before: e.before, After: e.after,
		TenantID: e.by.TenantID, Actor: e.by.Subject, CorrelationID: e.by.CorrelationID, CreatedAt: e.at,
	}
}
