package rules

import (
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// CheckSelection refuses a list of codes that can be no selection, whatever the set.
func CheckSelection(codes []string) error {
	if len(codes) == 0 || len(codes) > reftype.MaxSelection {
		return refuse.Invalid("codes", "must list from 1 to %d codes; clear the selection to use them all", reftype.MaxSelection)
	}
	var f refuse.Faults
	for _, code := range codes {
		CheckCode("codes", code, &f)
	}
	return f.Err()
}

// AdmitSelection refuses a selection that the set's policy forbids, or that has unknown codes.
func AdmitSelection(set reftype.ValueSet, unknown []string) error {
	if !set.OverridePolicy.AllowsOverride() {
		return refuse.With(reftype.ErrPolicyForbids, "the policy of value set %q, %s, allows no selection", set.Key, set.OverridePolicy)
	}
	if len(unknown) > 0 {
		return refuse.Invalid("codes", "not in value set %q: %s", set.Key, refuse.NameCodes(unknown))
	}
	return nil
}
