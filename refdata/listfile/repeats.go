package listfile

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// looseKey is the same for codes that differ only in case, normal form or kind of space.
func looseKey(code string) string {
	// Most codes have only digits, capitals and the marks before them in ASCII.
	i := 0
	for i < len(code) && code[i] < 'a' {
		i++
	}
	if i == len(code) {
		return code
	}
	if strings.ContainsFunc(code[i:], func(r rune) bool { return r > unicode.MaxASCII }) {
		code = plainSpaces(norm.NFKC.String(code))
	}
	return strings.ToUpper(code)
}

func plainSpaces(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text)
}

var hashSeed = maphash.MakeSeed()

// looseHash is taken as each row is read, while its code is still in the processor's cache.
func looseHash(code string) uint32 { return uint32(maphash.String(hashSeed, looseKey(code))) }

// mayRepeat lists the entries that share a [looseHash] with another, which few
// others than the repeated ones do. It spares [lookAlikes] a map of all the
// codes, which took as long as the rest of reading CSV (row F1 of the benchmark).
func mayRepeat(hashes []uint32) (suspects []int) {
	counts := make([]uint8, 1<<bits.Len(uint(8*len(hashes))))
	mask := uint32(len(counts) - 1)
	for _, hash := range hashes {
		counts[hash&mask] = min(counts[hash&mask]+1, 2)
	}
	for i, hash := range hashes {
		if counts[hash&mask] > 1 {
			suspects = append(suspects, i)
		}
	}
	return suspects
}

// lookAlikes groups the entries that share a [looseKey] with another, in the file's order.
func lookAlikes(entries []refdata.Entry, hashes []uint32) [][]int {
	suspects := mayRepeat(hashes)
	firsts := make(map[string]int, len(suspects))
	groups := map[int][]int{}
	for _, i := range suspects {
		key := looseKey(entries[i].Code)
		first, seen := firsts[key]
		switch {
		case !seen:
			firsts[key] = i
		case groups[first] == nil:
			groups[first] = []int{first, i}
		default:
			groups[first] = append(groups[first], i)
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
}

// groupedBy splits some entries by a key, in their order.
func groupedBy[K comparable](group []int, key func(entry int) K) (parts [][]int) {
	places := map[K]int{}
	for _, i := range group {
		place, seen := places[key(i)]
		if !seen {
			place = len(parts)
			places[key(i)] = place
			parts = append(parts, nil)
		}
		parts[place] = append(parts[place], i)
	}
	return parts
}

// settleRepeats deals with the rows that share a code, or seem to.
func (m *mapper) settleRepeats() {
	var repeated [][]int
	var caseTwins tally
	for _, group := range lookAlikes(m.entries, m.hashes) {
		spellings := groupedBy(group, func(i int) string { return m.entries[i].Code })
		m.checkTwins(spellings, &caseTwins)
		repeated = append(repeated, slices.DeleteFunc(spellings, func(rows []int) bool { return len(rows) == 1 })...)
	}
	if caseTwins.count > 0 {
		m.note("These codes differ only in case or in the form of a letter, and are kept apart: %s.", caseTwins)
	}
	m.shareAmong(repeated)

	var merges []rules.Overlap
	for _, group := range repeated {
		entries := make([]refdata.Entry, len(group))
		for i, place := range group {
			entries[i] = m.entries[place]
		}
		merges = append(merges, rules.Overlaps(entries, m.zone)...)
	}
	m.accountForMerges(merges)
}

// checkTwins is given the entries of each spelling of one code.
func (m *mapper) checkTwins(spellings [][]int, caseTwins *tally) {
	if len(spellings) == 1 || m.export {
		return
	}
	byLooks := map[string]*refdata.Entry{}
	for n, rows := range spellings {
		entry := &m.entries[rows[0]]
		looks := plainSpaces(norm.NFC.String(entry.Code))
		if twin := byLooks[looks]; twin != nil {
			m.fault(refdata.Fault{Row: entry.Row, Field: m.codeField(), Problem: fmt.Sprintf(
				"%+.80q looks the same as %+.80q in row %d, but is written with other characters", entry.Code, twin.Code, twin.Row)})
			continue
		}
		byLooks[looks] = entry
		if n > 0 {
			caseTwins.add(m.entries[spellings[0][0]].Code + " and " + entry.Code)
		}
	}
}

// shareAmong gives the rows of one code its first place in the file's order, and the links of them all.
func (m *mapper) shareAmong(repeated [][]int) {
	if m.mapping.KeepOrder {
		for _, group := range repeated {
			for _, i := range group {
				m.entries[i].SortOrder = m.entries[group[0]].SortOrder
			}
		}
	}
	if len(m.links) == 0 {
		return
	}
	type window [2]patch.Field[refdata.Date]
	linked := make([]bool, len(m.entries))
	for _, group := range repeated {
		for _, period := range groupedBy(group, func(i int) window { return window{m.entries[i].ValidFrom, m.entries[i].ValidTo} }) {
			m.addLinks(period)
		}
		for _, i := range group {
			linked[i] = true
		}
	}
	for i := range m.entries {
		if !linked[i] {
			m.addLinks([]int{i})
		}
	}
}

func labelOf(entry *refdata.Entry, locale string) string {
	for _, label := range entry.Labels {
		if label.Locale == locale {
			text, _ := label.Label.Get()
			return text
		}
	}
	return ""
}

// accountForMerges says what a merge drops and, where rows disagree, how else to load them.
func (m *mapper) accountForMerges(merges []rules.Overlap) {
	slices.SortFunc(merges, func(a, b rules.Overlap) int { return cmp.Compare(a.Dropped.Row, b.Dropped.Row) })
	locale := m.labelLocale()
	var renamed []rules.Overlap
	var lostLabels tally
	disagreeing := 0
	for _, merge := range merges {
		if merge.Agrees {
			m.account.add(merge.Dropped.Row, refdata.RowMerged, "one code with another row, and nothing is lost")
			continue
		}
		m.account.add(merge.Dropped.Row, refdata.RowMerged, "dropped for another row of its code, which says otherwise")
		disagreeing++
		if lost := labelOf(merge.Dropped, locale); lost != labelOf(merge.Kept, locale) {
			renamed = append(renamed, merge)
			lostLabels.add(merge.Dropped.Code + " " + lost)
		}
	}
	if disagreeing == 0 {
		return
	}
	// Where most repeats have a label of their own, they are other things under one code.
	var key string
	remaining := disagreeing
	if 2*len(renamed) > len(merges) && m.code.isMapped() && !m.export {
		key, remaining = m.tellingColumn(renamed)
	}
	advice := fmt.Sprintf("Rows that repeat a code and say otherwise: %d", disagreeing)
	if key != "" {
		m.repeatFix.Code = "{" + key + "}-" + m.code.template()
		advice += fmt.Sprintf(". Column %.80q tells them apart, so it may be a part of the code", key)
	}
	if key == "" || remaining > 0 {
		m.repeatFix.Duplicates = refdata.DuplicatesMerge
	}
	if m.mapping.Duplicates != refdata.DuplicatesMerge {
		m.file.Advice = append(m.file.Advice, refdata.Fault{Field: m.codeField(), Problem: advice, Fix: m.mapping.asRepeatFix(m.repeatFix)})
		return
	}
	if lostLabels.count > 0 {
		m.note("Merging drops these labels: %s.", lostLabels)
	}
	if key != "" {
		m.note("%s, as in %.200q.", advice, m.repeatFix.Code)
	}
}

// asRepeatFix is the fix alone, unless it names the code: then it has all the
// columns, since naming one sets the last import's aside.
func (m Mapping) asRepeatFix(fix Mapping) refdata.JSON {
	if fix.Code == "" {
		return fix.asFix()
	}
	return m.With(fix).asFix()
}

func (c column) template() string {
	if c.glue != nil {
		return c.name
	}
	return "{" + c.name + "}"
}

// tellingColumn reads the rows again to find the column, other than a label, in which nine
// tenths of the merged pairs differ. Of equals it takes the one with the fewest different values.
func (m *mapper) tellingColumn(merges []rules.Overlap) (name string, remaining int) {
	const mostPairs = 20_000
	merges = merges[:min(len(merges), mostPairs)]
	rows := map[int]table.Row{}
	for _, merge := range merges {
		rows[merge.Dropped.Row], rows[merge.Kept.Row] = table.Row{}, table.Row{}
	}
	// A column with a blank would leave that row without a code.
	var hasBlank [judgedColumns]bool
	next := 0
	for r, err := range m.Rows {
		if next < len(m.entries) && m.entries[next].Row == r.Number {
			next++
			for place := range hasBlank {
				hasBlank[place] = hasBlank[place] || r.Cell(place) == ""
			}
		}
		if _, wanted := rows[r.Number]; wanted && err == nil {
			r.Cells = r.Cells[:min(len(r.Cells), judgedColumns)]
			rows[r.Number] = r.Clone()
		}
	}
	used := m.header.used(Mapping{Code: m.mapping.Code, Label: m.mapping.Label, Description: m.mapping.Description})
	fewest := 0
	for place, candidate := range m.header.names[:min(len(m.header.names), judgedColumns)] {
		if candidate == "" || hasBlank[place] || used[candidate] || strings.ContainsAny(candidate, "{}") || len(m.header.matches(candidate)) != 1 {
			continue
		}
		alike, values := judgeKey(merges, rows, place)
		if 10*alike <= len(merges) && (name == "" || values < fewest) {
			name, remaining, fewest = candidate, alike, values
		}
	}
	return name, remaining
}

// judgeKey counts the merged rows that a column would not tell from another of
// their code, and its different values. A phrase is no part of a key.
func judgeKey(merges []rules.Overlap, rows map[int]table.Row, place int) (alike, values int) {
	seen := map[[2]string]bool{}
	different := map[string]bool{}
	for _, merge := range merges {
		seen[[2]string{merge.Kept.Code, rows[merge.Kept.Row].Cell(place)}] = true
	}
	for _, merge := range merges {
		value := rows[merge.Dropped.Row].Cell(place)
		key := [2]string{merge.Dropped.Code, value}
		if seen[key] || strings.Contains(value, " ") {
			alike++
		}
		seen[key] = true
		different[value] = true
	}
	return alike, len(different)
}
