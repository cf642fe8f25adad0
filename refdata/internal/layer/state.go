package layer

import "github.com/acuan/acuan/refdata/reftype"

// StateOf says why a row of the baseline or of the tenant is not in force, or is empty if it is.
func (v *View) StateOf(r *Row) reftype.Reason {
	if v.Set.Status == reftype.StatusDeprecated {
		return reftype.ReasonDeprecated
	}
	return r.stateAt(v.At)
}

// StateOfOwn is StateOf for a tenant's row. An override is in force only while the code under it is.
func (v *View) StateOfOwn(r *Row) reftype.Reason {
	state := v.StateOf(r)
	if state != "" || !r.IsOverride() {
		return state
	}
	if m := v.Match(r.Code); m.Own != nil && m.Own.ID == r.ID {
		return m.State
	}
	if base := v.Periods(r.Code).Find(r.Origin); base != nil {
		return v.StateOf(base)
	}
	return state
}
