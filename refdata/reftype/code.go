package reftype

import (
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
)

// Label is a code's name in one locale.
type Label struct {
	Locale      string `json:"locale"`
	Label       string `json:"label"`
	Description string `json:"description"`
}

// Period is what a code means during one window, [ValidFrom, ValidTo). Most
// codes have one period; a reused or renamed code has several. A zero time
// means "since always", "no end" or "not deprecated".
type Period struct {
	ID           uuid.UUID `json:"id"`
	ValueSetID   uuid.UUID `json:"valueSetId"`
	Code         string    `json:"code"`
	Parent       string    `json:"parent"`
	Labels       []Label   `json:"labels"`
	SortOrder    int32     `json:"sortOrder"`
	Metadata     JSON      `json:"metadata"`
	Heading      bool      `json:"heading,omitzero"` // it resolves and stands in the tree, but fails validation
	ValidFrom    time.Time `json:"validFrom"`
	ValidTo      time.Time `json:"validTo"`
	DeprecatedAt time.Time `json:"deprecatedAt"`
	Version      int64     `json:"version"` // the set's version, or the tenant's revision, that wrote it last
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`

	// InheritsSortOrder marks an override that follows its baseline code's sort order.
	// SortOrder is then what that was when the override was written.
	InheritsSortOrder bool `json:"inheritsSortOrder,omitzero"`
}

// Code is one period of a baseline code.
type Code struct {
	Period
	SupersededByCodeID  uuid.UUID  `json:"supersededByCodeId"`
	SupersededBy        string     `json:"supersededBy"` // the successor's code
	Provenance          Provenance `json:"provenance"`
	ManagedByDescriptor bool       `json:"managedByDescriptor"`
	ImportBatchID       uuid.UUID  `json:"importBatchId"` // the import that created it

	// ViewOf is the tenant whose view it is from, in an export. It is empty for the baseline.
	ViewOf string `json:"-"`
}

// Provenance says how a baseline code came to be.
type Provenance string

// The provenances.
const (
	ProvenanceManual Provenance = "manual"
	ProvenanceModule Provenance = "module"
	ProvenanceImport Provenance = "import"
)

// MarshalJSON writes the empty Provenance, which a tenant's row has, as null.
func (p Provenance) MarshalJSON() ([]byte, error) { return wordOrNull(string(p)), nil }

// TenantCode is a tenant's override of a baseline code or, where BaseCodeID is
// nil, a code of its own (an extension).
type TenantCode struct {
	Period
	TenantID   string    `json:"tenantId"`
	ValueSet   string    `json:"valueSet"`
	BaseCodeID uuid.UUID `json:"baseCodeId"`
}

// CodeInput describes a new baseline code, or a new period of one. Code and a
// label in the set's default locale are required.
type CodeInput struct {
	Code      string  `json:"code"`
	Parent    string  `json:"parent"`
	Labels    []Label `json:"labels"`
	SortOrder int32   `json:"sortOrder"`
	Metadata  JSON    `json:"metadata"`
	Heading   bool    `json:"heading,omitzero"`
	ValidFrom Date    `json:"validFrom,omitzero"`
	ValidTo   Date    `json:"validTo,omitzero"`
}

// TenantCodeInput describes an override, when BaseCodeID is given, or an
// extension. An override holds only what it sets: a label, description, sort order
// or metadata key that it leaves out follows its baseline code.
type TenantCodeInput struct {
	ValueSet   string             `json:"valueSet"`
	BaseCodeID uuid.UUID          `json:"baseCodeId,omitzero"`
	Code       string             `json:"code"`
	Parent     string             `json:"parent"`
	Labels     []Label            `json:"labels"`
	SortOrder  patch.Field[int32] `json:"sortOrder,omitzero"`
	Metadata   JSON               `json:"metadata"`
	Heading    bool               `json:"heading,omitzero"` // for an extension
	ValidFrom  Date               `json:"validFrom,omitzero"`
	ValidTo    Date               `json:"validTo,omitzero"`
}

// CodePatch changes a baseline or tenant code. Labels and Metadata are
// replaced whole; null clears a field. A cleared SortOrder is 0 or, on an
// override, follows the baseline.
type CodePatch struct {
	Parent    patch.Field[string]  `json:"parent,omitzero"`
	Labels    patch.Field[[]Label] `json:"labels,omitzero" patch:"notnull"`
	SortOrder patch.Field[int32]   `json:"sortOrder,omitzero"`
	Metadata  patch.Field[JSON]    `json:"metadata,omitzero"`
	Heading   patch.Field[bool]    `json:"heading,omitzero"`
	ValidFrom patch.Field[Date]    `json:"validFrom,omitzero" patch:"notnull"`
	ValidTo   patch.Field[Date]    `json:"validTo,omitzero"`
}

// DatedChange is a patch that holds from a date on. It may not have ValidFrom or ValidTo.
type DatedChange struct {
	From Date `json:"from"`
	CodePatch
}

// CodeRef names a baseline code. Of several periods it means the one that
// holds AsOf or, without AsOf, the one in force, else the nearest.
type CodeRef struct {
	ValueSet string
	Code     string
	AsOf     Date
}

// Deprecation says why a baseline code is withdrawn, and what follows it.
type Deprecation struct {
	Reason             string    `json:"reason"`
	SupersededByCodeID uuid.UUID `json:"supersededByCodeId,omitzero"` // a code of the same set
}

// Selection is the baseline codes to which a tenant has limited a value set.
// The tenant's extensions are always in.
type Selection struct {
	ValueSet string   `json:"valueSet"`
	Limited  bool     `json:"limited"` // false: the tenant uses every code
	Codes    []string `json:"codes"`
	Version  int64    `json:"version"` // the tenant's revision that wrote it; 0 if none has
}
