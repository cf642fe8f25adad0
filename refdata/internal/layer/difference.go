package layer

import (
	"iter"
	"maps"
	"slices"
)

// ChangedCodes lists, in order, the codes whose rows differ between two versions of one layer.
func ChangedCodes(from, to Layer) []string {
	same := func(a, b Row) bool { return a.ID == b.ID && a.Version == b.Version }
	changed := map[string]bool{}
	for code := range candidates(from, to) {
		if !slices.EqualFunc(from.Periods(code), to.Periods(code), same) {
			changed[code] = true
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

// candidates yields at least the codes that differ. Versions that share a table differ only outside it.
func candidates(from, to Layer) iter.Seq[string] {
	before, _ := from.(Baseline)
	after, _ := to.(Baseline)
	if before.Table != nil && before.Table == after.Table {
		return slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before.recent)), maps.Keys(after.recent)))
	}
	return func(yield func(string) bool) {
		for _, version := range []Layer{from, to} {
			for r := range version.All() {
				if !yield(r.Code) {
					return
				}
			}
		}
	}
}

// Replacing groups the rows that some codes now have, for [Baseline.With]. A code without rows is gone.
func Replacing(codes []string, rows []Row) map[string]Periods {
	byCode := GroupByCode(rows)
	for _, code := range codes {
		if byCode[code] == nil {
			byCode[code] = Periods{}
		}
	}
	return byCode
}
