package web

const (
	// TenantFileBytes is for a tenant's own list, which has far fewer codes than a baseline.
	TenantFileBytes = 16 << 20
	// TenantParses bounds the memory of tenants' files that a handler reads at once. Their
	// uploads take none of the places for the baseline's, which one tenant could otherwise fill.
	TenantParses = 2
)
