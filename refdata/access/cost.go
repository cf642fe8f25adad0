package access

// Cost is what a request takes from a server while it runs. Each route of the HTTP
// API and the admin pages declares one, and a host that limits load asks their
// handlers for it.
type Cost uint8

// The costs.
const (
	// CostDatabase is for a request that uses a pooled connection.
	CostDatabase Cost = iota
	// CostMemory is for one that is answered from memory, or refused at once.
	CostMemory
	// CostUpload is for one that brings a whole list, which may arrive slowly.
	CostUpload
	// CostBulk is for one that writes a whole list: a commit or a rollback.
	CostBulk
	// CostWait is for one that stays open to wait for changes, and holds nothing meanwhile.
	CostWait
)
