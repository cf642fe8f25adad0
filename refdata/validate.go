package refdata

import "context"

// Check asks whether a code may be used on a date; without AsOf, now.
type Check struct {
	ValueSet string `json:"valueSet"`
	Code     string `json:"code"`
	AsOf     Date   `json:"asOf,omitzero"`
}

// Verdict answers a [Check].
type Verdict struct {
	ValueSet  string `json:"valueSet"`
	Code      string `json:"code"`
	Valid     bool   `json:"valid"`
	Reason    Reason `json:"reason"`
	Successor string `json:"successor"` // of a code that is not valid: the end of its chain of successors
	Revision  string `json:"revision"`
}

// Validate says whether the tenant may use a code. An error means that it could
// not be told, never that the code is bad.
func (r *Resolver) Validate(ctx context.Context, tenantID string, check Check) (Verdict, error) {
	var v view
	if err := r.look(ctx, &v, tenantID, check.ValueSet, &Options{}); err != nil {
		return Verdict{}, err
	}
	return v.judge(check), nil
}

// ValidateAll answers up to [MaxBatch] checks in order, each set at one revision.
func (r *Resolver) ValidateAll(ctx context.Context, tenantID string, checks []Check) ([]Verdict, error) {
	if len(checks) > MaxBatch {
		return nil, invalid("items", "must be at most %d, not %d", MaxBatch, len(checks))
	}
	verdicts, views := make([]Verdict, len(checks)), map[string]*view{}
	for i, check := range checks {
		v := views[check.ValueSet]
		if v == nil {
			if len(views) == maxBatchSets {
				return nil, invalid("items", "must name at most %d value sets", maxBatchSets)
			}
			v = new(view)
			if err := r.look(ctx, v, tenantID, check.ValueSet, &Options{}); err != nil {
				return nil, err
			}
			views[check.ValueSet] = v
		}
		verdicts[i] = v.judge(check)
	}
	return verdicts, nil
}

func (v view) judge(check Check) Verdict {
	verdict := Verdict{ValueSet: check.ValueSet, Code: check.Code, Reason: ReasonUnknownSet}
	if !v.exists() {
		return verdict
	}
	if !check.AsOf.IsZero() {
		v.at = check.AsOf.start(v.zone)
	}
	m := v.match(check.Code)
	verdict.Reason, verdict.Revision = m.state, v.revision
	switch {
	case m.state != "":
		verdict.Successor = v.lastSuccessor(m.base)
	case v.set.Status == StatusDeprecated && v.at >= instantOf(v.set.DeprecatedAt):
		verdict.Reason = ReasonDeprecated
	case !v.selects(m):
		verdict.Reason = ReasonNotSelected
	default:
		verdict.Valid = true
	}
	return verdict
}

// lastSuccessor ends, because no write may close a chain into a cycle.
func (b baseline) lastSuccessor(r *row) (code string) {
	for r != nil && r.successorCode != "" {
		code, r = r.successorCode, b.periods(r.successorCode).find(r.successor)
	}
	return code
}
