package rules

import (
	"slices"
	"time"

	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// An Overlap is an entry that overlaps another of its code in time, and gives way to it.
type Overlap struct {
	Dropped, Kept *reftype.Entry
	Agrees        bool // so nothing is lost
}

// Overlaps says what [reftype.DuplicatesMerge] makes of the entries of one code, whose rows differ.
func Overlaps(entries []reftype.Entry, zone *time.Location) (overlaps []Overlap) {
	r := &codeRules{zone: zone}
	group := r.candidates(entries)
	periods := r.collapse(group, reftype.DuplicatesMerge, new(refuse.Faults)) // the import reports any fault
	for _, c := range group {
		i := slices.IndexFunc(periods, func(period candidate) bool { return period.from <= c.from && c.from < period.to })
		if i >= 0 && periods[i].line != c.line {
			overlaps = append(overlaps, Overlap{Dropped: c.Entry, Kept: periods[i].Entry, Agrees: r.agree(periods[i].Entry, c.Entry)})
		}
	}
	return overlaps
}
