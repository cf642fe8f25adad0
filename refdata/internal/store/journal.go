package store

import (
	"cmp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/acuan/acuan/internal/wire"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// JournalEntry is one mutation's audit record and event.
type JournalEntry struct {
	Type          reftype.EventType
	Resource      uuid.UUID
	Codes         []string // those that it changed; nil if they are too many to list
	Payload       reftype.EventPayload
	Before, After reftype.JSON

	// The rest is filled in when it is saved.
	Seq     int64
	ID      uuid.UUID
	By      reftype.Actor
	Tenant  bool  // it changed a tenant's layer
	Version int64 // 0 if it raised none
	At      time.Time
}

// eventPrefix begins every type of event, and is not stored.
const eventPrefix = "awcms-mini.reference-data."

// A dry run is audited, but is no event: nothing that anyone reads has changed.
const (
	dryRunValidated reftype.EventType = eventPrefix + "import.validated"
	dryRunRejected  reftype.EventType = eventPrefix + "import.rejected"
	dryRunDiscarded reftype.EventType = eventPrefix + "import.discarded"
)

func kindOf(t reftype.EventType) string { return strings.TrimPrefix(string(t), eventPrefix) }

// Kind splits the type in two: "tenant-code" and "created".
func (e JournalEntry) Kind() (resource, verb string) {
	resource, verb, _ = strings.Cut(kindOf(e.Type), ".")
	return resource, verb
}

func (e *JournalEntry) describeRow(r *layer.Row) {
	e.Resource = r.ID
	e.Codes = []string{r.Code}
	e.Payload.Code = r.Code
}

// Snapshot is a resource as the audit trail keeps it.
func Snapshot[T any](resource *T) reftype.JSON {
	if resource == nil {
		return ""
	}
	text, _ := wire.Marshal(resource) // its text has been checked
	return reftype.JSON(text)
}

// decode reads what Snapshot wrote.
func decode[T any](snapshot reftype.JSON, into *T) error {
	return json.Unmarshal([]byte(cmp.Or(snapshot, "null")), into)
}

func (e JournalEntry) queue(b *pgx.Batch, set reftype.ValueSet) {
	table := baselineLayer.journal
	if e.Tenant {
		table = tenantLayer.journal
	}
	e.Payload.ValueSetID = set.ID
	e.Payload.Key = set.Key
	b.Queue(`INSERT INTO `+table+` (id, tenant_id, set_key, version, kind, resource_id, codes, actor, correlation_id, payload, before, after, at, actor_name)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10::text::json, $11::text::json, $12::text::json, $13, nullif($14, ''))`,
		nullID(layer.NewID()), e.By.TenantID, set.Key, pgtype.Int8{Int64: e.Version, Valid: e.Version > 0}, kindOf(e.Type), nullID(e.Resource),
		e.Codes, e.By.Subject, e.By.CorrelationID, string(Snapshot(&e.Payload)), nullText(e.Before), nullText(e.After), e.At, e.By.Name)
}
