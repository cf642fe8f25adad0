package layer

// Key names a tenant's overlay or, without a tenant, a baseline.
type Key struct{ Set, Tenant string }
