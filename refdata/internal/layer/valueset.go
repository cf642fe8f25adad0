package layer

import "github.com/acuan/acuan/refdata/reftype"

// DeriveStatus fills the fields that follow from the stored ones.
func DeriveStatus(s *reftype.ValueSet) {
	s.ManagedByDescriptor = s.Scope == reftype.ScopeModule
	s.Status = reftype.StatusActive
	if !s.DeprecatedAt.IsZero() {
		s.Status = reftype.StatusDeprecated
	}
}
