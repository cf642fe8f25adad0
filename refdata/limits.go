package refdata

// Limits that no setting changes. Text is counted in characters.
const (
	MaxImportEntries = 1_000_000  // entries of one import
	MaxImportLabels  = 10_000_000 // labels of all its entries together
	MaxImportBytes   = 200 << 20  // size of a file or request to import
	MaxBatch         = 10_000     // items of one [Resolver.ValidateAll]
	MaxPage          = 10_000     // items of one page
	MaxFaults        = 10_000     // faults listed in one [Error]
	MaxSelection     = 10_000     // codes in a tenant's selection

	maxKey            = 100
	maxName           = 200
	maxSetDescription = 2000
	maxSchema         = 8000
	maxCode           = 255
	maxLabel          = 1000
	maxDescription    = 10_000
	maxLocale         = 100
	maxLocales        = 1000
	maxPeriods        = 1000
	maxBatchSets      = 1000
	maxReason         = 2000
	maxQuery          = 1000
	maxMetadataBytes  = 16 << 10
	maxMetadataDepth  = 8

	// In bytes: an index entry holds both, and at most about 2,700.
	maxTenantBytes = 1024
	maxActor       = 1024
)
