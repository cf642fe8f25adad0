package resolve

import (
	"context"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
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
	if len(checks) > reftype.MaxBatch {
		return nil, refuse.Invalid("items", "must be at most %d, not %d", reftype.MaxBatch, len(checks))
	}
	verdicts, views := make([]reftype.Verdict, len(checks)), map[string]*layer.View{}
	for i, check := range checks {
		v := views[check.ValueSet]
		if v == nil {
			if len(views) == limits.BatchSets {
				return nil, refuse.Invalid("items", "must name at most %d value sets", limits.BatchSets)
			}
			v = new(layer.View)
			if err := r.cache.Look(ctx, v, tenantID, check.ValueSet, &reftype.Options{}); err != nil {
				return nil, err
			}
			views[check.ValueSet] = v
		}
		verdicts[i] = judge(*v, check)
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
	verdict.Reason, verdict.Revision = m.State, v.Revision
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
