package layer

import (
	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// LoadChain checks the locale and finds its fallbacks.
func (v *View) LoadChain() (err error) {
	if v.Chain != nil {
		return nil
	}
	v.Chain, err = locales.ChainOf(v.Locale)
	if err != nil {
		return refuse.Invalid("locale", "%v", err)
	}
	return nil
}

// Label chooses the label for the view's locale. Before LoadChain, that is the set's default.
func (v *View) Label(m Match) *reftype.Label {
	if l := m.labelAlong(v.Chain); l != nil {
		return l
	}
	if l := m.LabelIn(v.Set.DefaultLocale); l != nil {
		return l
	}
	return &m.Main().Labels[0] // a module has changed its default locale since
}

// labelAlong returns the best label in a chain's own language, if there is one.
func (m Match) labelAlong(chain *locales.Chain) *reftype.Label {
	if chain == nil {
		return nil
	}
	if l := m.firstLabel(chain.Wider); l != nil {
		return l
	}
	if kin := m.closestKin(chain); kin != "" {
		return m.LabelIn(kin)
	}
	return m.firstLabel(chain.OtherScript)
}

func (m Match) firstLabel(candidates []string) *reftype.Label {
	for _, locale := range candidates {
		if l := m.LabelIn(locale); l != nil {
			return l
		}
	}
	return nil
}

func (m Match) closestKin(chain *locales.Chain) (best string) {
	for _, row := range [...]*Row{m.Own, m.Base} {
		if row == nil {
			continue
		}
		for i := range row.Labels {
			if locale := row.Labels[i].Locale; chain.Closer(locale, best) && m.LabelIn(locale) != nil {
				best = locale
			}
		}
	}
	return best
}
