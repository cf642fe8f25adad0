package refdata

import (
	"time"

	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

// The values of package reftype under this package's name, so that a user of the
// Service needs one import. Each is documented there.

// Reading codes: see the type of this name in package [reftype].
type (
	ReferenceDataPort = reftype.ReferenceDataPort
	Options           = reftype.Options
	ResolvedCode      = reftype.ResolvedCode
	Snapshot          = reftype.Snapshot
	Reason            = reftype.Reason
	CodeCounts        = reftype.CodeCounts
	CodeOverview      = reftype.CodeOverview
)

// These constants are documented in package [reftype].
const (
	ReasonUnknownSet    = reftype.ReasonUnknownSet
	ReasonUnknownCode   = reftype.ReasonUnknownCode
	ReasonNotYetValid   = reftype.ReasonNotYetValid
	ReasonExpired       = reftype.ReasonExpired
	ReasonDeprecated    = reftype.ReasonDeprecated
	ReasonNotSelected   = reftype.ReasonNotSelected
	ReasonNotSelectable = reftype.ReasonNotSelectable
)

// Questions and their answers: see the type of this name in package [reftype].
type (
	ChangeQuery  = reftype.ChangeQuery
	CompareQuery = reftype.CompareQuery
	Sort         = reftype.Sort
	ListQuery    = reftype.ListQuery
	SearchQuery  = reftype.SearchQuery
	Found        = reftype.Found
	PathStep     = reftype.PathStep
	CodeQuery    = reftype.CodeQuery
	Check        = reftype.Check
	Verdict      = reftype.Verdict
)

// These constants are documented in package [reftype].
const (
	SortByOrder = reftype.SortByOrder
	SortByLabel = reftype.SortByLabel
)

// Codes as they are stored and changed: see the type of this name in package [reftype].
type (
	Label           = reftype.Label
	Period          = reftype.Period
	Code            = reftype.Code
	Provenance      = reftype.Provenance
	TenantCode      = reftype.TenantCode
	CodeInput       = reftype.CodeInput
	TenantCodeInput = reftype.TenantCodeInput
	CodePatch       = reftype.CodePatch
	DatedChange     = reftype.DatedChange
	CodeRef         = reftype.CodeRef
	Deprecation     = reftype.Deprecation
	Selection       = reftype.Selection
)

// These constants are documented in package [reftype].
const (
	ProvenanceManual = reftype.ProvenanceManual
	ProvenanceModule = reftype.ProvenanceModule
	ProvenanceImport = reftype.ProvenanceImport
)

// Value sets: see the type of this name in package [reftype].
type (
	ValueSet      = reftype.ValueSet
	Scope         = reftype.Scope
	Policy        = reftype.Policy
	Status        = reftype.Status
	ValueSetInput = reftype.ValueSetInput
	ValueSetPatch = reftype.ValueSetPatch
)

// These constants are documented in package [reftype].
const (
	ScopeModule             = reftype.ScopeModule
	ScopePlatform           = reftype.ScopePlatform
	PolicyNone              = reftype.PolicyNone
	PolicyExtend            = reftype.PolicyExtend
	PolicyOverride          = reftype.PolicyOverride
	PolicyExtendAndOverride = reftype.PolicyExtendAndOverride
	StatusActive            = reftype.StatusActive
	StatusDeprecated        = reftype.StatusDeprecated
)

// Imports: see the type of this name in package [reftype].
type (
	Entry         = reftype.Entry
	EntryLabel    = reftype.EntryLabel
	ImportOptions = reftype.ImportOptions
	FieldEdit     = reftype.FieldEdit
	ImportInput   = reftype.ImportInput
	Duplicates    = reftype.Duplicates
	SourceFile    = reftype.SourceFile
	Account       = reftype.Account
	RowGroup      = reftype.RowGroup
	RowFate       = reftype.RowFate
	Import        = reftype.Import
	ImportStatus  = reftype.ImportStatus
	Diff          = reftype.Diff
	DiffCounts    = reftype.DiffCounts
	Change        = reftype.Change
	ChangeKind    = reftype.ChangeKind
	DryRun        = reftype.DryRun
	ImportRef     = reftype.ImportRef
	CommitInput   = reftype.CommitInput
)

// These constants are documented in package [reftype].
const (
	DuplicatesRefuse = reftype.DuplicatesRefuse
	DuplicatesMerge  = reftype.DuplicatesMerge
	RowTitle         = reftype.RowTitle
	RowHeader        = reftype.RowHeader
	RowBlank         = reftype.RowBlank
	RowFiltered      = reftype.RowFiltered
	RowSkipped       = reftype.RowSkipped
	RowMerged        = reftype.RowMerged
	ImportValidated  = reftype.ImportValidated
	ImportRejected   = reftype.ImportRejected
	ImportCommitted  = reftype.ImportCommitted
	ImportDiscarded  = reftype.ImportDiscarded
	ImportRolledBack = reftype.ImportRolledBack
	ChangeCreated    = reftype.ChangeCreated
	ChangeUpdated    = reftype.ChangeUpdated
	ChangeDeprecated = reftype.ChangeDeprecated
	ChangeRestored   = reftype.ChangeRestored
	ChangeDeleted    = reftype.ChangeDeleted
)

// Events and audit records: see the type of this name in package [reftype].
type (
	EventType    = reftype.EventType
	EventPayload = reftype.EventPayload
	Event        = reftype.Event
	AuditRecord  = reftype.AuditRecord
	Viewer       = reftype.Viewer
)

// These constants are documented in package [reftype].
const (
	EventValueSetCreated      = reftype.EventValueSetCreated
	EventValueSetUpdated      = reftype.EventValueSetUpdated
	EventValueSetDeprecated   = reftype.EventValueSetDeprecated
	EventValueSetRestored     = reftype.EventValueSetRestored
	EventValueSetSynced       = reftype.EventValueSetSynced
	EventCodeCreated          = reftype.EventCodeCreated
	EventCodeUpdated          = reftype.EventCodeUpdated
	EventCodeDeprecated       = reftype.EventCodeDeprecated
	EventCodeRestored         = reftype.EventCodeRestored
	EventImportCommitted      = reftype.EventImportCommitted
	EventImportRolledBack     = reftype.EventImportRolledBack
	EventTenantCodeCreated    = reftype.EventTenantCodeCreated
	EventTenantCodeUpdated    = reftype.EventTenantCodeUpdated
	EventTenantCodeDeprecated = reftype.EventTenantCodeDeprecated
	EventTenantCodeRestored   = reftype.EventTenantCodeRestored
	EventSelectionUpdated     = reftype.EventSelectionUpdated
	EventTenantErased         = reftype.EventTenantErased
)

// Refusals: see the type of this name in package [reftype].
type (
	ErrorCode = reftype.ErrorCode
	Error     = reftype.Error
	Fault     = reftype.Fault
)

// These constants are documented in package [reftype].
const (
	ErrInvalid            = reftype.ErrInvalid
	ErrNotFound           = reftype.ErrNotFound
	ErrUnavailable        = reftype.ErrUnavailable
	ErrDuplicateKey       = reftype.ErrDuplicateKey
	ErrDuplicateCode      = reftype.ErrDuplicateCode
	ErrAlreadyDeprecated  = reftype.ErrAlreadyDeprecated
	ErrNotDeprecated      = reftype.ErrNotDeprecated
	ErrValueSetDeprecated = reftype.ErrValueSetDeprecated
	ErrDescriptorManaged  = reftype.ErrDescriptorManaged
	ErrStaleEdit          = reftype.ErrStaleEdit
	ErrPolicyForbids      = reftype.ErrPolicyForbids
	ErrCodeMismatch       = reftype.ErrCodeMismatch
	ErrCodeCollides       = reftype.ErrCodeCollides
	ErrTenantCodeLimit    = reftype.ErrTenantCodeLimit
	ErrInvalidStatus      = reftype.ErrInvalidStatus
	ErrChecksumMismatch   = reftype.ErrChecksumMismatch
	ErrImportStale        = reftype.ErrImportStale
	ErrMassDeprecation    = reftype.ErrMassDeprecation
	ErrReplaceBlocked     = reftype.ErrReplaceBlocked
	ErrReferenced         = reftype.ErrReferenced
	ErrChangedSinceImport = reftype.ErrChangedSinceImport
)

// Limits that no setting changes.
const (
	MaxImportEntries = reftype.MaxImportEntries
	MaxImportLabels  = reftype.MaxImportLabels
	MaxImportBytes   = reftype.MaxImportBytes
	MaxBatch         = reftype.MaxBatch
	MaxPage          = reftype.MaxPage
	MaxFaults        = reftype.MaxFaults
	MaxSelection     = reftype.MaxSelection
)

// Pages: see the type of this name in package [reftype].
type (
	Paging      = reftype.Paging
	Page[T any] = reftype.Page[T]
)

// Common values: see the type of this name in package [reftype].
type (
	Date  = reftype.Date
	JSON  = reftype.JSON
	Actor = reftype.Actor
)

// See the type of this name in package [resolve].
type (
	Resolver          = resolve.Resolver
	Declaration       = resolve.Declaration
	Static            = resolve.Static
	StaticDeprecation = resolve.StaticDeprecation
	StaticTenant      = resolve.StaticTenant
)

// NewStatic is [resolve.NewStatic]: a Resolver without a database, for tests.
func NewStatic(declarations ...Declaration) (*Resolver, error) {
	return resolve.NewStatic(declarations...)
}

// At is [reftype.At]: the instant t.
func At(t time.Time) Date { return reftype.At(t) }

// Day is [reftype.Day]: a calendar day in the value set's time zone.
func Day(y int, m time.Month, d int) Date { return reftype.Day(y, m, d) }

// ParseDate is [reftype.ParseDate], which reads ISO 8601.
func ParseDate(text string) (Date, error) { return reftype.ParseDate(text) }

// CanonicalLocale returns a BCP 47 tag as it is stored: "deu" and "DE" are "de".
func CanonicalLocale(tag string) (string, error) { return locales.Canonical(tag) }
