package reftype

import (
	"time"

	"github.com/google/uuid"

	"github.com/acuan/acuan/patch"
)

// Entry is one code of an import. What it leaves out is kept from the stored
// code, unless Replace is set; null clears.
type Entry struct {
	Code      string              `json:"code"`
	Labels    []EntryLabel        `json:"labels,omitzero"`
	Parent    patch.Field[string] `json:"parent,omitzero"`
	SortOrder patch.Field[int32]  `json:"sortOrder,omitzero"`
	Metadata  patch.Field[JSON]   `json:"metadata,omitzero"` // merged by key; a null member clears its key
	Heading   patch.Field[bool]   `json:"heading,omitzero"`
	ValidFrom patch.Field[Date]   `json:"validFrom,omitzero"`
	ValidTo   patch.Field[Date]   `json:"validTo,omitzero"`

	// Deprecated brings the code in deprecated, or leaves it so. Without it, being
	// in a whole list lifts a deprecation, unless that is a steward's edit.
	Deprecated bool `json:"deprecated,omitzero"`
	Replace    bool `json:"replace,omitzero"`

	// An export has these three, so that a copy of a set is the same set.
	SupersededBy patch.Field[string] `json:"supersededBy,omitzero"` // the successor of a deprecated code
	DeprecatedAt Date                `json:"deprecatedAt,omitzero"` // of a new code that comes in deprecated
	Provenance   Provenance          `json:"provenance,omitzero"`   // of a new code of an export

	// ViewOf marks an entry from an export of a tenant's view. The baseline takes no list that has one.
	ViewOf string `json:"viewOfTenant,omitzero"`

	// Row is where the entry stands in its file; 0 means its place in the list.
	Row int `json:"-"`
}

// EntryLabel changes one locale of a code. A null Label removes the locale.
type EntryLabel struct {
	Locale      string              `json:"locale"`
	Label       patch.Field[string] `json:"label,omitzero"`
	Description patch.Field[string] `json:"description,omitzero"`
}

// ImportInput is a release of a value set: the complete list of its imported codes.
// It is merged with the last release and with what stewards have done since. What
// the publisher has not changed stays as the steward left it.
type ImportInput struct {
	Codes            []Entry `json:"codes"`
	SourceProvenance string  `json:"sourceProvenance"`

	// Duplicates says what becomes of entries of one code that overlap in time
	// and disagree. Entries that agree are always one code, and entries with
	// disjoint windows are always periods.
	Duplicates Duplicates `json:"duplicates,omitzero"`

	ImportOptions

	// ValueSet is the definition that a JSON export carries, for creating the set
	// elsewhere. An import never changes a set's own fields.
	ValueSet *ValueSetInput `json:"valueSet,omitzero"`

	// File describes the file that Codes were read from, if any.
	File *SourceFile `json:"-"`
}

// ImportOptions say how a list is applied.
type ImportOptions struct {
	// Partial touches only the codes that are listed, hand-made ones too, and the
	// fields that are given. It drops no code and restores none.
	Partial bool `json:"partial,omitzero"`
	// Overwrite keeps no steward's edit, and changes the hand-made codes that are listed.
	Overwrite bool `json:"overwrite,omitzero"`
	// Effective applies the list from a date: new codes start then, dropped codes end
	// then, and changed codes get a dated change. Earlier dates keep their answers.
	Effective Date `json:"effective,omitzero"`
	// Export says that the list is an export that comes back. It is a steward's own edit
	// of all codes but a module's, and later releases keep what it changes.
	Export bool `json:"export,omitzero"`
	// Links are declared on the set by the commit, except where it has a link of that name.
	Links Links `json:"links,omitzero"`
}

// Duplicates is a rule for entries that repeat a code.
type Duplicates string

// The rules; the default is DuplicatesRefuse.
const (
	DuplicatesRefuse Duplicates = "refuse"
	DuplicatesMerge  Duplicates = "merge" // the window spans them all; the one that ends last gives the rest
)

// SourceFile is what a file reader knows beyond the entries. It is kept with
// the import.
type SourceFile struct {
	Name    string   `json:"name"`
	SHA256  string   `json:"sha256"`
	Mapping JSON     `json:"mapping"`
	Skipped []int    `json:"skipped"` // rows without a code
	Notes   []string `json:"notes"`   // what the reader assumed
	// Account is nil for an import that was checked without one.
	Account *Account `json:"account,omitzero"`

	// Faults are the reader's own, which a dry run reports with the rest.
	Faults []Fault `json:"-"`
	// Advice adds its Problem and its Fix to the first fault in its Field, if there is one.
	Advice []Fault `json:"-"`
	// Columns gives the column behind each field that a fault can name: code,
	// parent, sortOrder, metadata, validFrom, validTo, labels.LOCALE and
	// descriptions.LOCALE.
	Columns map[string]string `json:"-"`
}

// Import is a checked list and what became of it.
type Import struct {
	ID               uuid.UUID    `json:"id"`
	ValueSetID       uuid.UUID    `json:"valueSetId"`
	Status           ImportStatus `json:"status"`
	SourceProvenance string       `json:"sourceProvenance"`
	File             *SourceFile  `json:"file"`
	Checksum         string       `json:"checksum"`
	// DiffSummary is the dry run's diff and, once committed, the one applied.
	// Its lists stop at 2,000 codes each, and then it is Truncated.
	DiffSummary     Diff      `json:"diffSummary"`
	RejectionReason string    `json:"rejectionReason"`
	BaseVersion     int64     `json:"baseVersion"` // the set's version, or the tenant's revision, that DiffSummary starts from
	CreatedAt       time.Time `json:"createdAt"`
	UpdatedAt       time.Time `json:"updatedAt"`

	ImportOptions

	// Who took each step, and when. The dry run was at CreatedAt.
	CheckedBy    string    `json:"checkedBy"`
	CommittedBy  string    `json:"committedBy,omitzero"`
	CommittedAt  time.Time `json:"committedAt,omitzero"`
	RolledBackBy string    `json:"rolledBackBy,omitzero"`
	RolledBackAt time.Time `json:"rolledBackAt,omitzero"`
	DiscardedBy  string    `json:"discardedBy,omitzero"`
	DiscardedAt  time.Time `json:"discardedAt,omitzero"`
	// ActorNames has the names of those subjects whose sign-in gave one.
	ActorNames map[string]string `json:"actorNames,omitzero"`
}

// ImportStatus is how far an import has come.
type ImportStatus string

// The statuses of an import.
const (
	ImportValidated  ImportStatus = "validated"
	ImportRejected   ImportStatus = "rejected"
	ImportCommitted  ImportStatus = "committed"
	ImportRolledBack ImportStatus = "rolled_back"
	ImportDiscarded  ImportStatus = "discarded"
)

// Diff is what an import changes. A code stands in a list once for each period.
type Diff struct {
	Counts              DiffCounts `json:"counts"`
	ToCreate            []string   `json:"toCreate"`
	ToUpdate            []string   `json:"toUpdate"`
	ToDeprecate         []string   `json:"toDeprecate"`
	BlockedReplacements []string   `json:"blockedReplacements"` // to be replaced, but a tenant refers to them
	Conflicts           []string   `json:"conflicts"`           // manual or module codes that differ, and are left alone
	Unchanged           int        `json:"unchanged"`
	MassDeprecation     bool       `json:"massDeprecation"` // the commit needs AllowMassDeprecation

	// Kept are the first 1,000 of KeptCount fields that differ from the list and stay,
	// since the publisher has not changed them. Overwritten are the edits that give way.
	Kept             []FieldEdit `json:"kept,omitzero"`
	KeptCount        int         `json:"keptCount,omitzero"`
	Overwritten      []FieldEdit `json:"overwritten,omitzero"`
	OverwrittenCount int         `json:"overwrittenCount,omitzero"`
	// Links are, in a dry run, the first 1,000 of LinkCount links from baselines to the codes that it deprecates.
	Links     []CodeLink `json:"links,omitzero"`
	LinkCount int        `json:"linkCount,omitzero"`
	// SetDiffers names, in a dry run, the set's own fields that are not as in [ImportInput.ValueSet].
	SetDiffers []string `json:"setDiffers,omitzero"`

	// Changes has before and after for the first 1,000 updates and
	// deprecations of a dry run. Service.ImportChanges pages through all.
	Changes []Change `json:"changes,omitzero"`
	// Truncated says that a list or Changes is shorter than its count.
	Truncated bool `json:"truncated"`
}

// Changed reports whether any code is created, updated or deprecated.
func (d Diff) Changed() bool { return d.Counts.Created+d.Counts.Updated+d.Counts.Deprecated > 0 }

// FieldEdit is a field that has been edited since the last release. Its values are
// text, cut at 200 characters, and empty where there is none.
type FieldEdit struct {
	Code      string    `json:"code"`
	ValidFrom time.Time `json:"validFrom"` // of the period
	// Field is parent, sortOrder, heading, validFrom, validTo, deprecated,
	// labels.LOCALE, descriptions.LOCALE or metadata.KEY.
	Field  string `json:"field"`
	Stored string `json:"stored"`
	File   string `json:"file"`
}

// DiffCounts are the full lengths of a [Diff]'s lists.
type DiffCounts struct {
	Created    int `json:"created"`
	Updated    int `json:"updated"`
	Deprecated int `json:"deprecated"`
	Blocked    int `json:"blocked"`
	Conflicts  int `json:"conflicts"`
}

// Change is one period before and after. Before is nil for a creation, and
// After for a deletion by a rollback.
type Change struct {
	Code   string     `json:"code"`
	Kind   ChangeKind `json:"kind"`
	Tenant bool       `json:"tenant"` // to the tenant's own row, not to the baseline
	Before *Code      `json:"before"`
	After  *Code      `json:"after"`
}

// ChangeKind says what a [Change] did.
type ChangeKind string

// The kinds of change.
const (
	ChangeCreated    ChangeKind = "created"
	ChangeUpdated    ChangeKind = "updated"
	ChangeDeprecated ChangeKind = "deprecated"
	ChangeRestored   ChangeKind = "restored" // an import counts these as updated
	ChangeDeleted    ChangeKind = "deleted"
)

// DryRun is the outcome of Service.DryRunImport.
type DryRun struct {
	Import Import `json:"import"`
	Diff   Diff   `json:"diff"` // with every code in its lists
}

// ImportRef names an import.
type ImportRef struct {
	ValueSet string
	ID       uuid.UUID
}

// CommitInput confirms a dry run.
type CommitInput struct {
	Checksum string `json:"checksum"`
	// AllowMassDeprecation is needed to deprecate more than 5 codes that are
	// also more than 2% of the set, or 2 or more that are over half of it, as a
	// cut-off file would.
	AllowMassDeprecation bool `json:"allowMassDeprecation"`
}
