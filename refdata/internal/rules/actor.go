package rules

import (
	"cmp"

	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// CheckReason checks the reason for a deprecation.
func CheckReason(reason string) error {
	var f refuse.Faults
	f.Required("reason", reason, limits.Reason)
	return f.Err()
}

// CheckTenant accepts "" too, which readers give for the baseline alone.
func CheckTenant(tenant string) error {
	if len(tenant) > limits.TenantBytes || !refuse.Storable(tenant) {
		return refuse.Invalid("tenantId", "must be valid UTF-8 of at most %d bytes, without NUL characters", limits.TenantBytes)
	}
	return nil
}

// RequireTenant checks the id of a tenant whose own rows are wanted.
func RequireTenant(tenant string) error {
	if tenant == "" {
		return refuse.Invalid("tenantId", "must not be empty")
	}
	return CheckTenant(tenant)
}

// CheckActor checks who a mutation says that it is by.
func CheckActor(a reftype.Actor) error {
	var f refuse.Faults
	f.Required("actor", a.Subject, limits.Actor)
	if f.Count == 0 && len(a.Subject) > limits.Actor {
		f.Add("actor", "must be at most %d bytes", limits.Actor)
	}
	f.Text("actorName", a.Name, limits.Name)
	f.Text("correlationId", a.CorrelationID, limits.Actor)
	return cmp.Or(CheckTenant(a.TenantID), f.Err())
}
