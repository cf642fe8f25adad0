package layer

import (
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/reftype"
)

// An override holds only what it sets. These are the rules by which the rest comes from the baseline.

func (m Match) sortOrder() int32 {
	if m.Own == nil || m.Own.InheritsOrder {
		return m.Base.SortOrder
	}
	return m.Own.SortOrder
}

// LabelIn returns the label in exactly that locale, if either layer has one. Its
// description is only that layer's; [View.Resolve] finds the one to show.
func (m Match) LabelIn(locale string) *reftype.Label {
	if m.Own != nil {
		own := m.Own.LabelIn(locale)
		if m.Base == nil || own != nil && own.Label != "" {
			return own
		}
	}
	return m.Base.LabelIn(locale)
}

// description returns the description that goes with one of the match's labels.
func (m Match) description(label *reftype.Label) string {
	if m.Own == nil || m.Base == nil {
		return label.Description
	}
	own := m.Own.LabelIn(label.Locale)
	switch {
	case own == nil:
		return label.Description
	case own.Description != "" || m.Own.WholeLabels:
		return own.Description
	}
	return m.Base.DescriptionFor(label.Locale)
}

// DescriptionFor returns the description of the row's nearest label in a locale's own language.
func (r *Row) DescriptionFor(locale string) string {
	if l := r.LabelIn(locale); l != nil {
		return l.Description
	}
	chain, _ := locales.ChainOf(locale) // a stored locale is valid
	if l := (Match{Base: r}).labelAlong(chain); l != nil {
		return l.Description
	}
	return ""
}

// hidesDescriptions reports whether WholeLabels makes a difference to the row.
func (r *Row) hidesDescriptions() bool {
	undescribed := func(l reftype.Label) bool { return l.Description == "" }
	return r.WholeLabels && r.IsOverride() && slices.ContainsFunc(r.Labels, undescribed)
}

// Labels returns a match's labels in every locale that either layer has, by locale.
func (m Match) Labels() []reftype.Label {
	labels := slices.Clone(m.Main().Labels)
	if m.Base == nil || m.Own == nil {
		return labels
	}
	for _, own := range m.Own.Labels {
		if own.Label != "" && m.Base.LabelIn(own.Locale) == nil {
			labels = append(labels, own)
		}
	}
	for i := range labels {
		shown := m.LabelIn(labels[i].Locale)
		labels[i] = reftype.Label{Locale: shown.Locale, Label: shown.Label, Description: m.description(shown)}
	}
	slices.SortFunc(labels, func(a, b reftype.Label) int { return strings.Compare(a.Locale, b.Locale) })
	return labels
}

// Merged is a match as one code, with the labels of both layers.
func (v *View) Merged(m Match) reftype.Code {
	var resolved reftype.ResolvedCode
	v.Resolve(m, v.Label(m), &resolved)
	code := reftype.Code{Period: m.Main().period(v.Set.ID)}
	code.Labels = m.Labels()
	code.SortOrder = resolved.SortOrder
	code.Metadata = resolved.Metadata
	code.ValidFrom = resolved.ValidFrom
	code.ValidTo = resolved.ValidTo
	return code
}

// OverrideToEdit returns the override that a code stands for in a list: the one that applies
// at t or else a withdrawn or future one that could. It is nil if there is none.
func OverrideToEdit(base, own Periods, t Instant) *Row {
	period := base.Nearest(t)
	if r := overrideOf(period, base, own, t); r != nil {
		return r
	}
	always := slices.Clone(own)
	for i := range always {
		always[i].From = Earliest
		always[i].Deprecated = Never
	}
	if r := overrideOf(period, base, always, t); r != nil {
		return own.Find(r.ID)
	}
	return nil
}
