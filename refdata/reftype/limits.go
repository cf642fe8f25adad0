package reftype

// Limits that no setting changes.
const (
	MaxImportEntries = 1_000_000  // entries of one import
	MaxImportLabels  = 10_000_000 // labels of all its entries together
	MaxImportBytes   = 200 << 20  // size of a file or request to import
	MaxBatch         = 10_000     // items of one batch, such as ValidateAll
	MaxPage          = 10_000     // items of one page
	MaxFaults        = 10_000     // faults listed in one [Error]
	MaxSelection     = 10_000     // codes in a tenant's selection
)
