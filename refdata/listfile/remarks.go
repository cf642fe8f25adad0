package listfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// remarks tells the rows that people put among and under a table's own: comments,
// sources, totals, footnotes and the header once more.
type remarks struct {
	header      header
	code, label int
	shapes      map[string]bool // of the first codes
	spaced      bool            // some of those have a space in them
	footnotes   map[string]bool // the marks that the file explains
	hasComments bool            // so far
}

func newRemarks(p plan, codeColumns []column) remarks {
	r := remarks{header: p.header, code: p.codePlace(), label: p.labelPlace(), shapes: map[string]bool{}, footnotes: map[string]bool{}}
	// The rows after the first gap may be the remarks themselves.
	for i, row := range p.sample {
		if i > 1 && row.Number > p.sample[i-1].Number+1 {
			break
		}
		for _, c := range codeColumns {
			if cell := row.Cell(c.place()); cell != "" && len(filledCells(row)) >= min(2, p.header.width) && !isComment(row) && !labelledRemark.MatchString(cell) {
				r.shapes[shapeOf(cell)] = true
				r.spaced = r.spaced || strings.Contains(cell, " ")
			}
		}
	}
	return r
}

// repeatsHeader spots the header again, as in files that were joined, or its second row under a merged cell.
func (r *remarks) repeatsHeader(row table.Row, rightUnder bool) bool {
	if r.header.row == 0 {
		return false
	}
	same := func(place int) bool {
		return strings.EqualFold(strings.TrimSpace(strings.TrimPrefix(row.Cell(place), byteOrderMark)), r.header.names[place])
	}
	if !same(r.code) {
		return false
	}
	return r.label < 0 || same(r.label) || rightUnder && row.Cell(r.code) == r.header.names[r.code] && !r.hasLabelLike(row)
}

// hasLabelLike is true of the code "code" with the label "Code", in a list of field names.
func (r *remarks) hasLabelLike(row table.Row) bool {
	return strings.Contains(strings.ToLower(row.Cell(r.label)), strings.ToLower(row.Cell(r.code)))
}

const (
	remarkWords = `sources?|notes?|remarks?|legend|copyright|generated|exported|printed|updated|last updated?|version|` +
		`sumber|catatan|keterangan|quelle|anmerkung|stand|fuente|fonte|nota|bron`
	totalWords = `(grand |sub-?)?totals?|total \pL+( \pL+)*|sum|count|jumlah|summe|gesamt|合计|总计|итого`
)

var (
	labelledRemark = regexp.MustCompile(`(?i)^((` + remarkWords + `)\s*:|©)`)
	startsRemark   = regexp.MustCompile(`(?i)^(` + remarkWords + `)\b`)
	totalWord      = regexp.MustCompile(`(?i)^(` + totalWords + `)\s*(:.*)?$`)
	footnoteStart  = regexp.MustCompile(`^(\*+\)?|[†‡]|[⁰¹²³⁴-⁹]+\)?|\(\w\)|\[\w\]|\w\)|\d )\s*\S`)
	footnoteEnd    = regexp.MustCompile(`\s*(\*+\)?|[†‡]|[⁰¹²³⁴-⁹]+\)?|\((\*+|\d)\)|\[\w\])$`)
)

func isComment(row table.Row) bool {
	first := row.Cell(0)
	if first == "" || first[0] != '#' && first[0] != '/' {
		return false
	}
	for _, mark := range []string{"#", "//"} {
		if rest, ok := strings.CutPrefix(first, mark); ok {
			rest = strings.TrimLeft(rest, mark)
			return strings.HasPrefix(rest, " ") || len(filledCells(row)) == 1
		}
	}
	return false
}

// reason says what kind of remark a row is, or "" if it is none. apart says that it
// follows a blank row or another remark. A row with a code like the others is never one.
func (r *remarks) reason(row table.Row, apart bool) string {
	code, label := row.Cell(r.code), row.Cell(r.label)
	if isComment(row) && (r.code == 0 || !r.shapes[shapeOf(code)]) {
		r.hasComments = true
		return "a comment"
	}
	startsWithDigit := label != "" && unicode.IsDigit(rune(label[0]))
	if code == "" || !apart && label != "" && !startsWithDigit && strings.IndexByte(code, ':') < 0 {
		return "" // as nearly every row does
	}
	alone := len(filledCells(row)) == 1 && r.header.width > 1
	givesSums := startsWithDigit && !hasLetter(label) || label == "" && !alone
	words := len(strings.Fields(code))
	switch {
	case labelledRemark.MatchString(code) && (words > 1 || strings.HasSuffix(code, ":")):
		return "a remark"
	case totalWord.MatchString(code) && (apart && (label == "" || startsWithDigit) || givesSums && !looksLikeCode(code)):
		return "a total"
	case r.shapes[shapeOf(code)]:
		return ""
	case label == "" && r.label >= 0 && strings.HasPrefix(row.Cell(0), "#") && r.hasComments:
		return "a comment"
	case alone && footnoteStart.MatchString(code):
		return "a footnote"
	case apart && startsRemark.MatchString(code) && !looksLikeCode(code),
		apart && words > 1 && !r.spaced && (alone || words > 2),
		alone && words > 2 && !r.spaced:
		return "a remark"
	}
	return ""
}

// keepFootnote remembers the mark that a row without a code explains.
func (r *remarks) keepFootnote(row table.Row) {
	const most = 100
	cells := filledCells(row)
	if found := footnoteStart.FindStringSubmatch(strings.Join(cells[:min(len(cells), 2)], " ")); found != nil && len(r.footnotes) < most {
		r.footnotes[footnoteName(found[1])] = true
	}
}

// footnoteName is the same for ¹, (1) and [1].
func footnoteName(mark string) string { return strings.Trim(norm.NFKC.String(mark), "()[] ") }

func cutFootnoteMark(text string) (rest, name string) {
	last, _ := utf8.DecodeLastRuneInString(text)
	if !strings.ContainsRune("*)]†‡⁰¹²³⁴⁵⁶⁷⁸⁹", last) {
		return text, ""
	}
	found := footnoteEnd.FindStringIndex(text)
	if found == nil || found[0] == 0 {
		return text, ""
	}
	return text[:found[0]], footnoteName(text[found[0]:])
}

// dropFootnoteMarks takes off the marks that the file explains. Any other may
// belong to its text, as the star of an ICD code does, and stays.
func (m *mapper) dropFootnoteMarks() {
	if m.export || m.Verbatim {
		return
	}
	var dropped, kept tally
	without := func(text string) string {
		rest, name := cutFootnoteMark(text)
		if !m.remarks.footnotes[name] {
			return text
		}
		dropped.add(text)
		return rest
	}
	clean := func(field *patch.Field[string]) {
		if text, ok := field.Get(); ok && len(m.remarks.footnotes) > 0 {
			*field = patch.Value(without(text))
		}
	}
	for i := range m.entries {
		entry := &m.entries[i]
		if _, name := cutFootnoteMark(entry.Code); m.remarks.footnotes[name] {
			entry.Code = without(entry.Code)
			m.hashes[i] = looseHash(entry.Code)
		} else if name != "" {
			kept.add(entry.Code)
		}
		clean(&entry.Parent)
		for j := range entry.Labels {
			clean(&entry.Labels[j].Label)
		}
	}
	if dropped.count > 0 {
		m.note("The marks of the file's footnotes are left out of %s.", dropped)
	}
	if kept.count > 0 {
		m.note("What may be a footnote's mark is kept in these codes, since the file has no such footnote: %s.", kept)
	}
}

// swallowedRow finds, in a quoted cell of delimited text, a line that would be a
// row of its own if two stray quotation marks had not enclosed it.
func (m *mapper) swallowedRow() (line string, found bool) {
	for place, cell := range m.row.Cells {
		lines := strings.Split(lineEnds.Replace(cell), "\n")
		for i, line := range lines[1:] {
			cells := strings.Split(line, string(m.Separator))
			isLast := i == len(lines)-2
			fits := len(cells) == m.header.width || isLast && len(cells) == place+1
			isProse := slices.ContainsFunc(cells[1:], func(cell string) bool { return strings.HasPrefix(cell, " ") })
			if fits && !isProse && len(cells) > max(1, m.remarks.code) && m.remarks.shapes[shapeOf(cells[m.remarks.code])] {
				return line, true
			}
		}
	}
	return "", false
}
