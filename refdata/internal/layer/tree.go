package layer

import (
	"iter"

	"github.com/acuan/acuan/refdata/reftype"
)

func (v *View) IsUnder(m Match, ancestor string) bool {
	for above := range v.Ancestors(m) {
		if above.Main().Code == ancestor {
			return true
		}
	}
	return false
}

func (v *View) Ancestors(m Match) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		// Neither layer has a cycle, but an extension that shadows a baseline
		// code can close one between them.
		var seen map[string]bool
		if v.Own != NoOverlay {
			seen = map[string]bool{m.Main().Code: true}
		}
		for parent := m.Main().Parent; parent != "" && !seen[parent]; parent = m.Main().Parent {
			if m = v.Match(parent); m.State == reftype.ReasonUnknownCode || !yield(m) {
				return
			}
			if seen != nil {
				seen[parent] = true
			}
		}
	}
}

// LastSuccessor ends, because no write may close a chain into a cycle.
func (b Baseline) LastSuccessor(r *Row) (code string) {
	for r != nil && r.SuccessorCode != "" {
		code, r = r.SuccessorCode, b.Periods(r.SuccessorCode).Find(r.Successor)
	}
	return code
}
