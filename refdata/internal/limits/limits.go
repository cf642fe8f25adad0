// Package limits has the limits on reference data that users need no constant
// for. Those that they do are in package reftype. Any package under refdata may import it.
package limits

// Lengths of text, in characters.
const (
	Key            = 100
	Name           = 200
	SetDescription = 2000
	Schema         = 8000
	Code           = 255
	Label          = 1000
	Description    = 10_000
	Locale         = 100
	Reason         = 2000
	Query          = 1000
	Attribute      = 255
)

// Counts.
const (
	Locales       = 1000 // of one code
	Periods       = 1000 // of one code
	BatchSets     = 1000 // value sets that one batch names
	Links         = 100  // of one set
	Conditions    = 20   // of one Where
	MetadataDepth = 8
)

// Sizes in bytes.
const (
	MetadataBytes = 16 << 10
	CodeBytes     = 1 << 20 // its labels, descriptions and metadata together

	// An index entry holds both a tenant and an actor, and at most about 2,700 bytes.
	TenantBytes = 1024
	Actor       = 1024
)
