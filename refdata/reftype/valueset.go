package reftype

import (
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
)

// ValueSet is a code list that all tenants share.
type ValueSet struct {
	ID                  uuid.UUID `json:"id"`
	Key                 string    `json:"key"`
	OwnerModule         string    `json:"ownerModule"`
	Name                string    `json:"name"`
	Description         string    `json:"description"`
	Scope               Scope     `json:"scope"`
	OverridePolicy      Policy    `json:"overridePolicy"`
	ValidationSchema    JSON      `json:"validationSchema"`
	Links               Links     `json:"links,omitzero"`
	DefaultLocale       string    `json:"defaultLocale"`
	TimeZone            string    `json:"timeZone"`
	ManagedByDescriptor bool      `json:"managedByDescriptor"`
	Version             int64     `json:"version"` // rises with every change to the set or its baseline
	Size                int       `json:"size"`    // baseline codes, each period and the deprecated included
	Status              Status    `json:"status"`
	CreatedAt           time.Time `json:"createdAt"`
	UpdatedAt           time.Time `json:"updatedAt"` // when Version last rose
	DeprecatedAt        time.Time `json:"deprecatedAt"`
}

// Scope says who looks after a value set.
type Scope string

// The scopes.
const (
	ScopeModule   Scope = "module_contributed" // declared in Go
	ScopePlatform Scope = "platform_curated"   // made by a steward
)

// Policy says what tenants may do to a value set.
type Policy string

// The policies.
const (
	PolicyNone              Policy = "none"
	PolicyExtend            Policy = "tenant_extend"
	PolicyOverride          Policy = "tenant_override"
	PolicyExtendAndOverride Policy = "tenant_extend_and_override"
)

// AllowsExtension reports whether a tenant may add codes of its own.
func (p Policy) AllowsExtension() bool { return p == PolicyExtend || p == PolicyExtendAndOverride }

// AllowsOverride reports whether a tenant may change baseline codes for
// itself, and limit the set to a selection.
func (p Policy) AllowsOverride() bool { return p == PolicyOverride || p == PolicyExtendAndOverride }

// Status says whether a value set is in use.
type Status string

// The statuses.
const (
	StatusActive     Status = "active"
	StatusDeprecated Status = "deprecated"
)

// ValueSetInput describes a new value set. Key and Name are required.
type ValueSetInput struct {
	Key              string `json:"key"`
	Name             string `json:"name"`
	Description      string `json:"description"`
	OverridePolicy   Policy `json:"overridePolicy"`   // default PolicyNone
	ValidationSchema JSON   `json:"validationSchema"` // a JSON Schema for every code's metadata
	DefaultLocale    string `json:"defaultLocale"`    // default "en"
	TimeZone         string `json:"timeZone"`         // an IANA name; default "UTC"
	// Links names the attributes that hold a code, or an array of codes, of another set, each with that set's key.
	Links map[string]string `json:"links,omitzero"`
}

// ValueSetPatch changes the fields of a value set that are not fixed. A schema and
// links are replaced whole, and null removes them.
type ValueSetPatch struct {
	Name        patch.Field[string] `json:"name,omitzero" patch:"notnull"`
	Description patch.Field[string] `json:"description,omitzero"`

	OverridePolicy   patch.Field[Policy] `json:"overridePolicy,omitzero" patch:"notnull"`
	ValidationSchema patch.Field[JSON]   `json:"validationSchema,omitzero"`
	Links            patch.Field[Links]  `json:"links,omitzero"`
}
