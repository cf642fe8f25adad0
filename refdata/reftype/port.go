package reftype

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// ReferenceDataPort is what an application needs in order to read reference
// data. A refdata.Service is one, and so is resolve.NewStatic for tests without a database.
// An empty tenantID reads the baseline alone. No permission is checked.
type ReferenceDataPort interface {
	// ResolveCode returns a code as the tenant sees it. An unknown or deprecated
	// set, an unknown code and a code not in force are [ErrNotFound].
	ResolveCode(ctx context.Context, tenantID, valueSet, code string, opts Options) (ResolvedCode, error)

	// Snapshot returns the whole set as the tenant sees it, even a deprecated one.
	Snapshot(ctx context.Context, tenantID, valueSet string, opts Options) (Snapshot, error)
}

// Options shape an answer. The zero value asks what is in force now.
type Options struct {
	Locale            string // a BCP 47 tag; default the set's default locale
	AsOf              Date   // what is in force then, by today's data
	IncludeDeprecated bool   // also what is not in force, with the Reason

	// Revision, from an earlier answer, or KnownAt asks what would have been
	// answered then, whatever has changed since. AsOf defaults to that time.
	Revision string
	KnownAt  time.Time
}

// ResolvedCode is a code as one tenant sees it.
type ResolvedCode struct {
	Code             string    `json:"code"`
	Label            string    `json:"label"`
	Description      string    `json:"description"`
	Locale           string    `json:"locale"` // of the label that was found
	Parent           string    `json:"parent"`
	SortOrder        int32     `json:"sortOrder"`
	Metadata         JSON      `json:"metadata"`
	Heading          bool      `json:"heading,omitzero"` // it stands in the tree, but fails validation
	ValidFrom        time.Time `json:"validFrom"`
	ValidTo          time.Time `json:"validTo"`
	Deprecated       bool      `json:"deprecated"`
	Reason           Reason    `json:"reason"`           // why it is not in force; empty if it is
	IsTenantOverride bool      `json:"isTenantOverride"` // true for an extension too
	ShadowsBaseline  bool      `json:"shadowsBaseline"`  // an extension whose code the baseline has since gained
	Revision         string    `json:"revision"`         // store it to get this answer again

	CodeID       uuid.UUID `json:"-"` // the baseline period that answered, if any
	TenantCodeID uuid.UUID `json:"-"` // the tenant's row that answered, if any
}

// Snapshot is a whole value set as one tenant sees it, by sortOrder and then code.
type Snapshot struct {
	Key            string         `json:"key"`
	Name           string         `json:"name"`
	Status         Status         `json:"status"`
	OverridePolicy Policy         `json:"overridePolicy"`
	Revision       string         `json:"revision"`
	Codes          []ResolvedCode `json:"codes"`
}

// Reason says why a code may not be used. The empty Reason means that it may.
type Reason string

// The reasons.
const (
	ReasonUnknownSet    Reason = "unknown_set"
	ReasonUnknownCode   Reason = "unknown_code"
	ReasonNotYetValid   Reason = "not_yet_valid"
	ReasonExpired       Reason = "expired"
	ReasonDeprecated    Reason = "deprecated" // the code, or its whole set
	ReasonNotSelected   Reason = "not_selected"
	ReasonNotSelectable Reason = "not_selectable" // a heading
)

// MarshalJSON writes the empty Reason as null.
func (r Reason) MarshalJSON() ([]byte, error) { return wordOrNull(string(r)), nil }
