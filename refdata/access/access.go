// Package access says who a caller is and what it may do, for the HTTP API and
// the admin pages alike. No role changes another tenant's rows, and only
// the [AllTenantsReader] reads them.
//
// A host plugs in its own sign-in as an [Authenticator].
package access

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/acuan/acuan/refdata/reftype"
)

// Principal is a caller that has been recognised.
type Principal struct {
	TenantID string
	Subject  string // a stable name of the user or program, never its token
	Roles    []Role
	// Name is optional. The admin pages and the audit trail show it for a Subject that is only an id.
	Name string
}

// Can reports whether one of the principal's roles grants the permission.
func (p Principal) Can(permission Permission) bool {
	if p.ReadsAllTenants() {
		return AllTenantsReader.Grants(permission) // whatever else it has
	}
	return slices.ContainsFunc(p.Roles, func(r Role) bool { return r.Grants(permission) })
}

// ReadsAllTenants reports whether the principal is an [AllTenantsReader].
func (p Principal) ReadsAllTenants() bool { return slices.Contains(p.Roles, AllTenantsReader) }

// Actor is the principal as the maker of a change.
func (p Principal) Actor(correlationID string) reftype.Actor {
	return reftype.Actor{TenantID: p.TenantID, Subject: p.Subject, Name: p.Name, CorrelationID: correlationID}
}

// Viewer is the principal as a reader of events, audit records and history.
func (p Principal) Viewer() reftype.Viewer {
	return reftype.Viewer{TenantID: p.TenantID, Steward: slices.Contains(p.Roles, Steward) && !p.ReadsAllTenants()}
}

// Authenticator recognises the caller of a request. It returns an error that is
// [ErrUnauthenticated] for missing or bad credentials. Any other error means that
// it could not tell, and the caller is asked to try again.
type Authenticator interface {
	Authenticate(r *http.Request) (Principal, error)
}

// AuthenticatorFunc makes a function an [Authenticator].
type AuthenticatorFunc func(r *http.Request) (Principal, error)

// Authenticate calls f.
func (f AuthenticatorFunc) Authenticate(r *http.Request) (Principal, error) { return f(r) }

// ErrUnauthenticated means that a request has no credentials, or bad ones.
var ErrUnauthenticated = errors.New("the token is missing, unknown, expired or revoked")

// SecondCheck lets a host refuse what a role allows, for instance a
// [Permission.HighRisk] action without a recent sign-in. Its error is shown to the caller.
type SecondCheck func(r *http.Request, who Principal, permission Permission) error

// Role is a set of permissions. Each includes the one before.
type Role string

// The roles.
const (
	Reader  Role = "reader"  // reads sets, codes and its tenant's codes
	Editor  Role = "editor"  // also changes its tenant's codes
	Steward Role = "steward" // also changes the baseline and imports, which every tenant sees

	// AllTenantsReader is a Reader of whichever tenant a request to the API names. It is for a
	// back-end service, never a person: it can write nothing, and cannot open the admin pages.
	AllTenantsReader Role = "all_tenants_reader"
)

// ParseRole returns the role of one tenant that has the given name.
func ParseRole(name string) (Role, error) {
	if r := Role(name); r == Reader || r == Editor || r == Steward {
		return r, nil
	}
	return "", fmt.Errorf("%.40q is not a role: use %s, %s or %s", name, Reader, Editor, Steward)
}

// Grants reports whether the role has the permission.
func (r Role) Grants(p Permission) bool {
	switch p {
	case ReadValueSets, ReadCodes, ReadTenantCodes:
		return r == Reader || r == Editor || r == Steward || r == AllTenantsReader
	case CreateTenantCodes, UpdateTenantCodes, DeleteTenantCodes, RestoreTenantCodes:
		return r == Editor || r == Steward
	}
	return r == Steward
}

// Permission is the right to one kind of action.
type Permission string

// The permissions.
const (
	ReadValueSets    Permission = "reference_data.value_sets.read"
	CreateValueSets  Permission = "reference_data.value_sets.create"
	UpdateValueSets  Permission = "reference_data.value_sets.update"
	DeleteValueSets  Permission = "reference_data.value_sets.delete"
	RestoreValueSets Permission = "reference_data.value_sets.restore"

	ReadCodes    Permission = "reference_data.codes.read"
	CreateCodes  Permission = "reference_data.codes.create"
	UpdateCodes  Permission = "reference_data.codes.update"
	DeleteCodes  Permission = "reference_data.codes.delete"
	RestoreCodes Permission = "reference_data.codes.restore"

	ReadImports     Permission = "reference_data.imports.read"
	CreateImports   Permission = "reference_data.imports.create"
	CommitImports   Permission = "reference_data.imports.commit"
	RollbackImports Permission = "reference_data.imports.rollback"

	ReadTenantCodes    Permission = "reference_data.tenant_codes.read"
	CreateTenantCodes  Permission = "reference_data.tenant_codes.create"
	UpdateTenantCodes  Permission = "reference_data.tenant_codes.update"
	DeleteTenantCodes  Permission = "reference_data.tenant_codes.delete"
	RestoreTenantCodes Permission = "reference_data.tenant_codes.restore"
)

// ChangesTenant reports whether the permission is to change the caller's own tenant's codes.
func (p Permission) ChangesTenant() bool {
	return p == CreateTenantCodes || p == UpdateTenantCodes || p == DeleteTenantCodes || p == RestoreTenantCodes
}

// HighRisk reports whether the permission is to delete, restore, commit or roll back.
func (p Permission) HighRisk() bool {
	switch p {
	case DeleteValueSets, RestoreValueSets, DeleteCodes, RestoreCodes, CommitImports, RollbackImports, DeleteTenantCodes, RestoreTenantCodes:
		return true
	}
	return false
}
