package rules

import (
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// NewTenantRow applies the rules for a new tenant code. bases are the baseline row that
// it names or else those with its code, and own the tenant's with its code.
func NewTenantRow(in reftype.TenantCodeInput, set reftype.ValueSet, bases, own layer.Periods) (layer.Row, error) {
	rules, err := rulesOf(set)
	if err != nil {
		return layer.Row{}, err
	}
	next, base := layer.BlankRow(in.Code), bases.Find(in.BaseCodeID)
	next.Origin = in.BaseCodeID
	if next.IsOverride() && !set.OverridePolicy.AllowsOverride() || !next.IsOverride() && !set.OverridePolicy.AllowsExtension() {
		return next, refuse.With(reftype.ErrPolicyForbids, "the policy of value set %q, %s, allows no %s", set.Key, set.OverridePolicy, next.TenantKind())
	}
	if next.IsOverride() && base == nil {
		return next, refuse.With(reftype.ErrNotFound, "baseCodeId: value set %q has no code with the id %s", set.Key, in.BaseCodeID)
	}
	rules.assign(&next, reftype.CodeInput{Parent: in.Parent, Labels: in.Labels, Metadata: in.Metadata, ValidFrom: in.ValidFrom, ValidTo: in.ValidTo})
	if base != nil {
		next.SortOrder = base.SortOrder
	}
	next.SortOrder = either(in.SortOrder, next.SortOrder)
	if err := rules.check(&next, base); err != nil {
		return next, err
	}
	if err := AcceptsCodes(set); err != nil {
		return next, err
	}
	switch {
	case base != nil && base.Code != in.Code:
		return next, refuse.With(reftype.ErrCodeMismatch, "an override must have the code of its baseline code, %q", base.Code)
	case base == nil && len(bases) > 0:
		return next, refuse.With(reftype.ErrCodeCollides, "the baseline has a code %q; override it instead", in.Code)
	case base == nil:
		return next, admitPeriod(own, &next)
	case slices.ContainsFunc(own, func(r layer.Row) bool { return !r.IsOverride() || r.Origin == base.ID }):
		return next, refuse.With(reftype.ErrDuplicateCode, "this tenant already has a code %q; update or restore that one", in.Code)
	}
	return next, nil
}
