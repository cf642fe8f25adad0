package reftype

import "github.com/google/uuid"

// Erasure says how much of a tenant was erased. The counts are not stored.
type Erasure struct {
	// ID is the resource id of the audit record. It follows from the tenant's id alone.
	ID           uuid.UUID `json:"id"`
	ValueSets    int       `json:"valueSets"` // that the tenant had changed
	Codes        int       `json:"codes"`
	AuditRecords int       `json:"auditRecords"`
}
