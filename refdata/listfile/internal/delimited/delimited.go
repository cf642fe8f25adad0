// Package delimited reads CSV and its kin, and keeps an export's text from
// being run as a formula. Only listfile imports it.
package delimited

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// separatorHint is the first line by which Excel is told a separator.
var separatorHint = regexp.MustCompile(`(?i)^"?sep=([ -~\t])"?[\r\n]`)

// Tables offers the text split at each likely separator, the one that gives
// the most regular rows first. start is the first few kilobytes of it.
func Tables(text table.Text, start []byte) []table.Table {
	separators := []byte(",;\t|")
	if hint := separatorHint.FindSubmatch(start); hint != nil {
		separators = hint[1]
	}
	scores := map[byte]int{}
	for _, separator := range separators {
		scores[separator] = regularity(start, separator)
	}
	slices.SortStableFunc(separators, func(a, b byte) int { return cmp.Compare(scores[b], scores[a]) })
	var tables []table.Table
	for _, separator := range separators {
		tables = append(tables, table.Table{Separator: separator, Rows: func(yield func(table.Row, error) bool) {
			newSplitter(text(), separator).rows(yield)
		}})
	}
	return tables
}

// regularity is the largest number of rows that split into equally many cells.
func regularity(text []byte, separator byte) (most int) {
	byWidth := map[int]int{}
	for r := range newSplitter(bytes.NewReader(text), separator).rows {
		if width := len(r.Cells); width > 1 && !strings.HasPrefix(r.Cells[0], "#") { // a comment has the commas of prose
			byWidth[width]++
			most = max(most, byWidth[width])
		}
	}
	return most
}

// A spreadsheet runs a CSV cell that starts with one of these as a formula.
const formulaStarts = "=+-@\t\r"

// needsGuard looks past apostrophes, so that guarding can be undone exactly.
func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	return text != "" && strings.IndexByte(formulaStarts, text[0]) >= 0
}

// Guard puts an apostrophe before text that a spreadsheet would run.
func Guard(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

// IsGuarded reports whether [Guard] may have added the text's first byte.
func IsGuarded(text string) bool { return strings.HasPrefix(text, "'") && needsGuard(text) }

// FormulaText is 007 for ="007", which programs write so that a spreadsheet keeps the zeros.
// Any other cell is itself.
func FormulaText(cell string) string {
	text, opens := strings.CutPrefix(cell, `="`)
	text, closes := strings.CutSuffix(text, `"`)
	if !opens || !closes || strings.Contains(text, `"`) {
		return cell
	}
	return strings.TrimSpace(text)
}
