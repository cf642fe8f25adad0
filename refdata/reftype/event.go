package reftype

import (
	"time"

	"github.com/google/uuid"
)

// EventType names what happened. Its text is the type that the HTTP API sends.
type EventType string

const eventPrefix = "awcms-mini.reference-data."

// The types of event.
const (
	EventValueSetCreated      EventType = eventPrefix + "value-set.created"
	EventValueSetUpdated      EventType = eventPrefix + "value-set.updated"
	EventValueSetDeprecated   EventType = eventPrefix + "value-set.deprecated"
	EventValueSetRestored     EventType = eventPrefix + "value-set.restored"
	EventValueSetSynced       EventType = eventPrefix + "value-set.synced"
	EventCodeCreated          EventType = eventPrefix + "code.created"
	EventCodeUpdated          EventType = eventPrefix + "code.updated"
	EventCodeDeprecated       EventType = eventPrefix + "code.deprecated"
	EventCodeRestored         EventType = eventPrefix + "code.restored"
	EventImportCommitted      EventType = eventPrefix + "import.committed"
	EventImportRolledBack     EventType = eventPrefix + "import.rolled-back"
	EventTenantCodeCreated    EventType = eventPrefix + "tenant-code.created"
	EventTenantCodeUpdated    EventType = eventPrefix + "tenant-code.updated"
	EventTenantCodeDeprecated EventType = eventPrefix + "tenant-code.deprecated"
	EventTenantCodeRestored   EventType = eventPrefix + "tenant-code.restored"
	EventSelectionUpdated     EventType = eventPrefix + "selection.updated"
	EventTenantErased         EventType = eventPrefix + "tenant.erased" // of no set, and for stewards only
)

// EventPayload has the particulars of an [Event] or [AuditRecord].
type EventPayload struct {
	ValueSetID     uuid.UUID `json:"valueSetId"`
	Key            string    `json:"key"` // of the value set
	OverridePolicy Policy    `json:"overridePolicy,omitzero"`
	Code           string    `json:"code,omitzero"`
	Kind           string    `json:"kind,omitzero"` // of a tenant code: override or extension
	Reason         string    `json:"reason,omitzero"`
	ChangeFrom     Date      `json:"changeFrom,omitzero"` // of a dated change, or an import's effective date
	Cancelled      bool      `json:"cancelled,omitzero"`  // the dated change was taken back
	*DiffCounts              // of an import or a sync
}

// Event tells of one mutation. The fields that say who acted are empty on a
// baseline change, unless the [Viewer] is a steward.
type Event struct {
	ID            uuid.UUID    `json:"id"`
	Sequence      int64        `json:"sequence"` // rises, with gaps
	Type          EventType    `json:"type"`
	Version       string       `json:"version"` // of the event's form: 1.0
	Producer      string       `json:"producer"`
	AggregateType string       `json:"aggregateType"`
	AggregateID   uuid.UUID    `json:"aggregateId"`
	OrderKey      string       `json:"orderKey"`
	ValueSet      string       `json:"valueSet"`
	Tenant        bool         `json:"tenant"`              // a change to the viewer's own rows, not to the baseline
	SetVersion    int64        `json:"setVersion,omitzero"` // the version, or the tenant's revision, that it made
	Payload       EventPayload `json:"payload"`
	TenantID      string       `json:"tenantId"`
	Actor         string       `json:"actorTenantUserId"`
	CorrelationID string       `json:"correlationId"`
	OccurredAt    time.Time    `json:"occurredAt"`
	Cursor        string       `json:"cursor"` // resumes after this event
}

// AuditRecord says who changed what. As on an [Event], only a steward sees who
// changed the baseline. Before and After are the resource in its HTTP form.
type AuditRecord struct {
	ID            uuid.UUID    `json:"id"`
	ModuleKey     string       `json:"moduleKey"`
	Action        string       `json:"action"`   // create, update, delete, restore, commit, rollback, sync or erase
	Severity      string       `json:"severity"` // info, warning or critical
	ResourceType  string       `json:"resourceType"`
	ResourceID    uuid.UUID    `json:"resourceId"`
	ValueSet      string       `json:"valueSet"`
	Tenant        bool         `json:"tenant"`
	SetVersion    int64        `json:"setVersion,omitzero"`
	Message       string       `json:"message"`
	Attributes    EventPayload `json:"attributes"`
	Before        JSON         `json:"before"`
	After         JSON         `json:"after"`
	TenantID      string       `json:"tenantId"`
	Actor         string       `json:"actorTenantUserId"`
	ActorName     string       `json:"actorName,omitzero"` // at the time, if the sign-in gave one
	CorrelationID string       `json:"correlationId"`
	CreatedAt     time.Time    `json:"createdAt"`
}

// Viewer is who reads events, audit records or history. Everyone sees what
// happened to the baseline and to their own tenant's rows, and nobody another's.
type Viewer struct {
	TenantID string // empty for the baseline alone
	Steward  bool   // also sees who changed the baseline
}
