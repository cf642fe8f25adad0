package layer

import (
	"github.com/google/uuid"

	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/reftype"
)

// View is a value set as one tenant sees it at one instant. Its methods are
// the rules of resolution.
type View struct {
	Baseline
	Own               *Overlay
	At                Instant
	Revision          string
	CheckedSince      int64 // see [Continuity]
	Locale            string
	Chain             *locales.Chain // of locale; filled on the first label that needs it
	IncludeDeprecated bool           // also what is not in force
}

// Match is the rows that answer for a code. At four words it stays in registers.
type Match struct {
	Base  *Row // nil for an extension
	Own   *Row // the tenant's override or extension, if one applies
	State reftype.Reason
}

// Match finds the rows that answer for a code. An extension that applies comes before the baseline.
func (v *View) Match(code string) Match {
	hash := HashOf(code)
	base := v.find(code, hash)
	var own Periods
	if v.Own.filter.mayHave(filterBitOf(hash)) {
		own = v.Own.codes[code]
	}
	if extension := applicable(own, uuid.Nil, v.At); extension != nil {
		return Match{Own: extension, State: extension.stateAt(v.At)}
	}
	m := Match{Base: base.Nearest(v.At)}
	if m.Base == nil {
		return v.matchDormantExtension(own)
	}
	m.State = m.Base.stateAt(v.At)
	if len(own) > 0 {
		m.Own = overrideOf(m.Base, base, own, v.At)
	}
	if m.Own != nil && m.State == "" {
		m.State = m.Own.stateAt(v.At)
	}
	return m
}

// applicable returns the tenant's last row on the given baseline row (or on
// none) that has begun and is not deprecated at t. It may have ended.
func applicable(own Periods, base uuid.UUID, t Instant) *Row {
	for i := len(own) - 1; i >= 0; i-- {
		if r := &own[i]; r.Origin == base && r.From <= t && t < r.Deprecated {
			return r
		}
	}
	return nil
}

// overrideOf looks at the period itself and then at those that adjoin it: a
// renamed code is still the code that the tenant overrode, a reused one is not.
func overrideOf(period *Row, base, own Periods, t Instant) *Row {
	start := base.Index(period.ID)
	for i := start; i >= 0 && (i == start || base[i].To == base[i+1].From); i-- {
		if r := applicable(own, base[i].ID, t); r != nil {
			return r
		}
	}
	for i := start + 1; i < len(base) && base[i-1].To == base[i].From; i++ {
		if r := applicable(own, base[i].ID, t); r != nil {
			return r
		}
	}
	return nil
}

func (v *View) matchDormantExtension(own Periods) Match {
	if r := own.Nearest(v.At); r != nil && !r.IsOverride() {
		return Match{Own: r, State: r.stateAt(v.At)}
	}
	return Match{State: reftype.ReasonUnknownCode}
}

// Shows reports whether a match belongs in an answer.
func (v *View) Shows(m Match) bool {
	return m.State == "" || v.IncludeDeprecated && m.State != reftype.ReasonUnknownCode
}

// Selects reports whether the tenant's selection, if it has one, lets a match in.
func (v *View) Selects(m Match) bool {
	if v.Own.Selected == nil || m.Base == nil {
		return true
	}
	_, selected := v.Own.Selected[m.Base.Code]
	return selected
}

// Main is the row that gives a match its code and parent.
func (m Match) Main() *Row {
	if m.Base != nil {
		return m.Base
	}
	return m.Own
}

// Resolve fills a zero ResolvedCode field by field: a literal would be built
// aside and then copied, at a tenth of the cost of the whole look-up.
func (v *View) Resolve(m Match, label *reftype.Label, into *reftype.ResolvedCode) {
	r := m.Main()
	into.Code = r.Code
	into.Parent = r.Parent
	into.SortOrder = m.sortOrder()
	into.Metadata = r.Metadata
	into.Label = label.Label
	into.Description = m.description(label)
	into.Locale = label.Locale
	into.Deprecated = m.State == reftype.ReasonDeprecated
	into.Reason = m.State
	into.Revision = v.Revision
	into.Heading = r.Heading
	into.IsTenantOverride = m.Own != nil
	if m.Base != nil {
		into.CodeID = m.Base.ID
	} else {
		into.ShadowsBaseline = len(v.Periods(r.Code)) > 0
	}
	from, to := r.From, r.To
	if m.Own != nil {
		into.TenantCodeID = m.Own.ID
		into.Metadata = m.Metadata()
		from = max(from, m.Own.From)
		to = min(to, m.Own.To)
		if to < from {
			from = r.From // the override and its period never meet
		}
	}
	into.ValidFrom = from.Time()
	into.ValidTo = to.Time()
}

// ResolveAll is Resolve for a page of matches.
func (v *View) ResolveAll(matches []Match) []reftype.ResolvedCode {
	codes := make([]reftype.ResolvedCode, len(matches))
	for i, m := range matches {
		v.Resolve(m, v.Label(m), &codes[i])
	}
	return codes
}
