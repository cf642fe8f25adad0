package layer

import (
	"maps"

	"github.com/acuan/acuan/refdata/reftype"
)

// CountCodes counts a table's codes, each once however many periods it has.
func (t *Table) CountCodes() reftype.CodeCounts {
	counts := reftype.CodeCounts{Labelled: map[string]int{}}
	for start := 0; start < len(t.Rows); {
		periods := t.inTable(t.Rows[start].Code)
		periods.count(&counts, 1)
		start += len(periods)
	}
	return counts
}

// AdjustCounts turns the counts of the table into those of this version.
func (b Baseline) AdjustCounts(counts reftype.CodeCounts) reftype.CodeCounts {
	counts.Labelled = maps.Clone(counts.Labelled)
	for code, current := range b.recent {
		b.inTable(code).count(&counts, -1)
		current.count(&counts, 1)
	}
	maps.DeleteFunc(counts.Labelled, func(_ string, count int) bool { return count == 0 })
	return counts
}

// count takes a code as labelled in the locales of its last period, which is the one that will be in use.
func (p Periods) count(counts *reftype.CodeCounts, delta int) {
	if len(p) == 0 {
		return
	}
	counts.Codes += delta
	for _, label := range p[len(p)-1].Labels {
		counts.Labelled[label.Locale] += delta
	}
}
