package layer

import (
	"iter"

	"github.com/acuan/acuan/refdata/reftype"
)

// IsUnder reports whether ancestor is above a code, at any distance.
func (v *View) IsUnder(m Match, ancestor string) bool {
	for above := range v.Ancestors(m) {
		if above.Main().Code == ancestor {
			return true
		}
	}
	return false
}

// Ancestors yields a code's parent, that one's parent, and so on.
func (v *View) Ancestors(m Match) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		// Neither layer has a cycle, but an extension that shadows a baseline
		// code can close one between them.
		var seen map[string]bool
		if v.Own != NoOverlay {
			seen = map[string]bool{m.Main().Code: true}
		}
		for parent := m.Main().Parent; parent != "" && !seen[parent]; parent = m.Main().Parent {
			m = v.Match(parent)
			if m.State == reftype.ReasonUnknownCode || !yield(m) {
				return
			}
			if seen != nil {
				seen[parent] = true
			}
		}
	}
}

// LastSuccessor returns the end of a row's chain of successors. No write may close one into a cycle.
func (b Baseline) LastSuccessor(r *Row) (code string) {
	for r != nil && r.SuccessorCode != "" {
		code = r.SuccessorCode
		r = b.Periods(code).Find(r.Successor)
	}
	return code
}
