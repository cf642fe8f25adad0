package resolve

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// Validate says whether the tenant may use a code. An error means that it could
// not be told, never that the code is bad.
func (r *Resolver) Validate(ctx context.Context, tenantID string, check reftype.Check) (reftype.Verdict, error) {
	var v layer.View
	if err := r.cache.Look(ctx, &v, tenantID, check.ValueSet, &reftype.Options{}); err != nil {
		return reftype.Verdict{}, err
	}
	return judge(v, check), nil
}

// ValidateAll answers up to [reftype.MaxBatch] checks in order, each set at one revision.
func (r *Resolver) ValidateAll(ctx context.Context, tenantID string, checks []reftype.Check) ([]reftype.Verdict, error) {
	groups, err := groupBatch(checks, func(check *reftype.Check) viewKey { return viewKey{set: check.ValueSet} })
	if err != nil {
		return nil, err
	}
	verdicts := make([]reftype.Verdict, len(checks))
	for _, group := range groups {
		v, err := r.viewOf(ctx, tenantID, group.key)
		if err != nil {
			return nil, err
		}
		for _, i := range group.items {
			verdicts[i] = judge(v, checks[i])
		}
	}
	return verdicts, nil
}

func judge(v layer.View, check reftype.Check) reftype.Verdict {
	verdict := reftype.Verdict{ValueSet: check.ValueSet, Code: check.Code, Reason: reftype.ReasonUnknownSet}
	if !v.Exists() {
		return verdict
	}
	if !check.AsOf.IsZero() {
		v.DateAsOf(check.AsOf)
	}
	m := v.Match(check.Code)
	verdict.Reason = m.State
	verdict.Revision = v.Revision
	switch {
	case m.State != "":
		verdict.Successor = v.LastSuccessor(m.Base)
	case v.Set.Status == reftype.StatusDeprecated && v.At >= layer.InstantOf(v.Set.DeprecatedAt):
		verdict.Reason = reftype.ReasonDeprecated
	case m.Main().Heading:
		verdict.Reason = reftype.ReasonNotSelectable
	case !v.Selects(m):
		verdict.Reason = reftype.ReasonNotSelected
	default:
		verdict.Valid = true
	}
	return verdict
}
