package reftype

// Actor is who makes a change, for its audit record and event.
type Actor struct {
	TenantID      string // required for tenant codes and selections
	Subject       string // the user or program; required
	CorrelationID string
	Name          string // what people call the Subject; optional
}
