package refdata

import (
	"time"

	"github.com/google/uuid"
)

// view is a value set as one tenant sees it at one instant. Its methods are
// the rules of resolution.
type view struct {
	baseline
	own      *overlay
	at       instant
	revision string
	locale   string
	chain    []string // of locale; filled on the first label that needs it
	all      bool     // also what is not in force
}

// match is the rows that answer for a code. At four words it stays in registers.
type match struct {
	base  *row // nil for an extension
	own   *row // the tenant's override or extension, if one applies
	state Reason
}

// settle dates the view at the last change up to now, and names its revision.
// The zero now is the present. The result never precedes the layers' writing,
// so a node whose clock lags still sees its own deprecations.
func (v *view) settle(now time.Time) {
	written := max(v.schedule.written, v.own.schedule.written)
	current := revision{v.set.Version, v.own.revision, earliest}
	v.at = written
	if len(v.schedule.due)+len(v.own.schedule.due) > 0 {
		if now.IsZero() {
			now = time.Now()
		}
		t := instantOf(now)
		if v.at = max(v.schedule.lastChange(t), v.own.schedule.lastChange(t)); v.at > written {
			current.arrived = v.at
		}
	}
	kept := &v.own.stamp
	if v.own == noOverlay {
		kept = &v.stamp
	}
	known := kept.Load()
	if known == nil || known.revision != current {
		known = &stamp{current, current.String()}
		kept.Store(known)
	}
	v.revision = known.text
}

func (v *view) match(code string) match {
	hash := hashOf(code)
	base, own := v.find(code, hash), periods(nil)
	if v.own.filter.mayHave(hash) {
		own = v.own.codes[code]
	}
	if extension := applicable(own, uuid.Nil, v.at); extension != nil {
		return match{own: extension, state: extension.stateAt(v.at)}
	}
	m := match{base: base.nearest(v.at)}
	if m.base == nil {
		return v.matchDormantExtension(own)
	}
	m.state = m.base.stateAt(v.at)
	if len(own) > 0 {
		m.own = overrideOf(m.base, base, own, v.at)
	}
	if m.own != nil && m.state == "" {
		m.state = m.own.stateAt(v.at)
	}
	return m
}

// applicable returns the tenant's last row on the given baseline row (or on
// none) that has begun and is not deprecated at t. It may have ended.
func applicable(own periods, base uuid.UUID, t instant) *row {
	for i := len(own) - 1; i >= 0; i-- {
		if r := &own[i]; r.origin == base && r.from <= t && t < r.deprecated {
			return r
		}
	}
	return nil
}

// overrideOf looks at the period itself and then at those that adjoin it: a
// renamed code is still the code that the tenant overrode, a reused one is not.
func overrideOf(period *row, base, own periods, t instant) *row {
	start := base.index(period.id)
	for i := start; i >= 0 && (i == start || base[i].to == base[i+1].from); i-- {
		if r := applicable(own, base[i].id, t); r != nil {
			return r
		}
	}
	for i := start + 1; i < len(base) && base[i-1].to == base[i].from; i++ {
		if r := applicable(own, base[i].id, t); r != nil {
			return r
		}
	}
	return nil
}

func (v *view) matchDormantExtension(own periods) match {
	if r := own.nearest(v.at); r != nil && !r.isOverride() {
		return match{own: r, state: r.stateAt(v.at)}
	}
	return match{state: ReasonUnknownCode}
}

// shows reports whether a match belongs in an answer.
func (v *view) shows(m match) bool {
	return m.state == "" || v.all && m.state != ReasonUnknownCode
}

func (v *view) selects(m match) bool {
	if v.own.selected == nil || m.base == nil {
		return true
	}
	_, selected := v.own.selected[m.base.code]
	return selected
}

// main is the row that gives a match its code and parent.
func (m match) main() *row {
	if m.base != nil {
		return m.base
	}
	return m.own
}

func (m match) sortOrder() int32 {
	if m.own != nil {
		return m.own.sortOrder
	}
	return m.base.sortOrder
}

func (m match) labelIn(locale string) *Label {
	if m.own != nil {
		if l := m.own.labelIn(locale); l != nil || m.base == nil {
			return l
		}
	}
	return m.base.labelIn(locale)
}

// loadChain checks the locale and finds its fallbacks.
func (v *view) loadChain() (err error) {
	if v.chain == nil {
		if v.chain, err = localeChain(v.locale); err != nil {
			return invalid("locale", "%v", err)
		}
	}
	return nil
}

// label needs loadChain first.
func (v *view) label(m match) *Label {
	if l := m.labelIn(v.locale); l != nil {
		return l
	}
	for _, locale := range v.chain {
		if l := m.labelIn(locale); l != nil {
			return l
		}
	}
	if l := m.labelIn(v.set.DefaultLocale); l != nil {
		return l
	}
	return &m.main().labels[0] // a module has changed its default locale since
}

// resolve fills a zero ResolvedCode field by field: a literal would be built
// aside and then copied, at a tenth of the cost of the whole look-up.
func (v *view) resolve(m match, label *Label, into *ResolvedCode) {
	r := m.main()
	from, to := r.from, r.to
	into.Code, into.Parent, into.SortOrder, into.Metadata = r.code, r.parent, m.sortOrder(), r.metadata
	into.Label, into.Description, into.Locale = label.Label, label.Description, label.Locale
	into.Deprecated, into.Reason, into.Revision = m.state == ReasonDeprecated, m.state, v.revision
	into.IsTenantOverride = m.own != nil
	if m.base != nil {
		into.CodeID = m.base.id
	} else {
		into.ShadowsBaseline = len(v.periods(r.code)) > 0
	}
	if m.own != nil {
		into.TenantCodeID, into.Metadata = m.own.id, m.own.metadataOver(r.metadata)
		if from, to = max(from, m.own.from), min(to, m.own.to); to < from {
			from = r.from // the override and its period never meet
		}
	}
	into.ValidFrom, into.ValidTo = from.time(), to.time()
}

func (v *view) resolveAll(matches []match) []ResolvedCode {
	codes := make([]ResolvedCode, len(matches))
	for i, m := range matches {
		v.resolve(m, v.label(m), &codes[i])
	}
	return codes
}
