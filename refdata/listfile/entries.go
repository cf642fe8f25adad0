package listfile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// read goes through the whole table. A column that was mapped only for its
// header, and turns out to hold something else, is left out with a note.
func (p plan) read() (*mapper, error) {
	m := newMapper(p)
	if err := m.readRows(); err != nil {
		return nil, err
	}
	if revised, changed := m.revisedGuess(); changed {
		return revised.read()
	}
	if len(m.entries) == 0 && len(m.file.Faults) == 0 {
		if m.account.count(refdata.RowFiltered) > 0 {
			return nil, table.Refuse(0, "mapping.where", "no row with a code is left by %s", table.Quoted(p.mapping.Where))
		}
		return nil, table.Refuse(0, m.codeField(), "no row has a code")
	}
	m.checkFlags()
	m.checkDateCodes()
	m.dropFootnoteMarks()
	m.settleDates()
	m.settleParents()
	m.settleRepeats()
	m.noteRows()
	return m, m.checkSize()
}

// input is what was read, as an import.
func (m *mapper) input() refdata.ImportInput {
	file := m.file // a copy, which does not keep the mapper alive
	file.Mapping = m.mapping.kept()
	file.Notes = m.Notes
	file.Columns = m.columnsByField()
	file.Account = m.account.close(len(m.entries))
	file.Account.UnreadColumns = keptNames(m.unreadColumns())
	file.Account.UnreadLists = keptNames(m.unreadLists())
	if m.mapping.BlankLabel == "" && m.hasBlankLabel {
		file.Advice = append(file.Advice, refdata.Fault{
			Field: m.mapping.Label[m.defaultLocale], Fix: Mapping{BlankLabel: BlankLabelCode}.asFix(),
			Problem: "Rows without one can also have their code as the label, or be skipped",
		})
	}
	// A link that the set does not declare leads to the set that its key names.
	targets := map[string]string{}
	for key := range m.mapping.Link {
		targets[key] = key
	}
	return refdata.ImportInput{
		Codes: m.entries, Duplicates: m.mapping.Duplicates, File: &file,
		ImportOptions: refdata.ImportOptions{
			Partial: m.mapping.Partial, Overwrite: m.mapping.Overwrite, Effective: m.mapping.Effective, Links: refdata.NewLinks(targets),
		},
	}
}

// unreadLists leaves out those that are mapped as a column.
func (p plan) unreadLists() []string {
	mapped := map[string]bool{}
	for name := range p.header.used(p.mapping) {
		mapped[p.pathOf(name)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.UnreadLists), func(path string) bool { return mapped[path] })
}

func (p plan) codeField() string { return cmp.Or(p.mapping.Code, strings.Join(p.mapping.Levels, ", ")) }

// columnsByField is [refdata.SourceFile.Columns].
func (p plan) columnsByField() map[string]string {
	m := p.mapping
	columns := map[string]string{
		"code": p.codeField(), "parent": m.Parent, "sortOrder": m.SortOrder, "validFrom": m.ValidFrom, "validTo": m.ValidTo,
		"metadata": strings.Join(Mapping{Metadata: m.Metadata, Meta: m.Meta, Link: m.Link}.columns(), ", "),
	}
	for prefix, group := range map[string]map[string]string{"labels.": m.Label, "descriptions.": m.Description, "metadata.": m.Link} {
		for key, name := range group {
			columns[prefix+key] = name
		}
	}
	maps.DeleteFunc(columns, func(_, name string) bool { return name == "" })
	return columns
}

const dosEndOfFile = "\x1a"

func (m *mapper) readRows() error {
	apart := false // from the table, by a blank row or a remark
	for r, err := range m.Rows {
		if err != nil {
			return err
		}
		if r.Open && len(r.Cells) < 2 && strings.TrimSuffix(r.Cell(0), dosEndOfFile) == "" {
			break // what follows the last line end is no row
		}
		apart = m.account.advance(r.Number) || apart
		m.row = r
		switch {
		case m.Columns == nil && r.IsBlank():
			m.account.add(r.Number, refdata.RowBlank, "")
			apart = true
		case r.Number < m.header.row:
			m.remarks.keepFootnote(r)
			m.account.add(r.Number, refdata.RowTitle, "")
		case r.Number <= m.lastHeaderRow:
			m.account.add(r.Number, refdata.RowHeader, "")
			apart = false
		case m.skipRemark(apart):
			apart = true
		default:
			apart = apart && r.Cell(m.remarks.code) == "" && len(m.levels) == 0
			if err := m.readRow(); err != nil {
				return err
			}
		}
		if err := m.checkSize(); err != nil {
			return err
		}
	}
	return nil
}

// skipRemark accounts for a row that is no part of the list.
func (m *mapper) skipRemark(apart bool) bool {
	switch {
	case m.row.Remark:
		m.skip(refdata.RowSkipped, "not a record")
		return true
	case m.Columns != nil:
		return false
	case m.remarks.repeatsHeader(m.row, !m.export && m.row.Number == m.lastHeaderRow+1):
		m.skip(refdata.RowSkipped, "the header again")
		return true
	case m.export:
		return false
	}
	reason := m.remarks.reason(m.row, apart)
	if reason != "" {
		m.remarks.keepFootnote(m.row)
		m.skip(refdata.RowSkipped, reason)
	}
	return reason != ""
}

func (m *mapper) readRow() error {
	if m.Separator != 0 {
		if err := m.checkEnd(); err != nil {
			return err
		}
		if !m.checkWidth() {
			return nil
		}
	}
	if m.Columns == nil && (len(m.row.Cells) > m.header.width || m.header.hasBlanks) {
		m.header.nameByPosition(m.row)
	}
	m.addRow()
	return nil
}

// checkWidth reports whether a row of delimited text has its cells where the header says.
func (m *mapper) checkWidth() bool {
	r, width := m.row, m.header.width
	if r.Multiline && !m.export {
		if line, found := m.swallowedRow(); found {
			m.cellFault(table.WholeFile, "a quotation mark in this row takes in the row %.80q: remove it, or double it and put the cell in quotation marks", line)
			return false
		}
	}
	if len(r.Cells) <= width {
		return true
	}
	// A blank last cell may have been pushed out of the row, where no other row has one there.
	pushed := len(r.Cells) == width+1 && r.Cell(width-1) != "" && m.sample.isAlone(r, width)
	// A remark beside the table has a gap before it.
	if r.Cell(width) == "" && !pushed && (r.Cell(width-1) == "" || len(r.Cells) > width+1 || r.Cell(len(r.Cells)-1) == "") {
		return true
	}
	m.cellFault(table.WholeFile, "the row has %d cells and the header %d: put a cell that holds the separator in quotation marks", len(r.Cells), width)
	return false
}

// isAlone reports whether all the other rows have width cells, and some a blank last one.
func (h head) isAlone(r table.Row, width int) bool {
	others := slices.DeleteFunc(slices.Clone(h), func(other table.Row) bool { return other.Number == r.Number })
	return !slices.ContainsFunc(others, func(other table.Row) bool { return len(other.Cells) != width }) &&
		slices.ContainsFunc(others, func(other table.Row) bool { return other.Cell(width-1) == "" })
}

// checkEnd looks for signs that text was cut off in this row. Some programs
// drop the empty cells from the end of every row, so a short row after others is no such sign.
func (m *mapper) checkEnd() error {
	r, width := m.row, m.header.width
	if len(r.Cells) < width && m.header.names[len(r.Cells)] != "" {
		if r.Open && m.shortRows.count == 0 {
			return table.Refuse(r.Number, table.WholeFile, "the file ends after %d of this row's %d cells: it looks cut off", len(r.Cells), width)
		}
		m.shortRows.add(strconv.Itoa(r.Number))
	}
	if r.Open {
		m.note("Row %d ends without a line break. If the file was cut off there, its last cell is incomplete.", r.Number)
	}
	return nil
}

func (m *mapper) checkSize() error {
	switch {
	case len(m.entries) > refdata.MaxImportEntries || len(m.file.Skipped) > refdata.MaxImportEntries:
		return table.TooManyRows()
	case len(m.entries)*len(m.locales) > refdata.MaxImportLabels:
		return table.TooLarge(0, "has more than %d labels, counting each mapped locale of each row", refdata.MaxImportLabels)
	case len(m.linkValues) > refdata.MaxImportLabels:
		return table.TooLarge(0, "has more than %d links, counting each mapped link of each row", refdata.MaxImportLabels)
	case m.textBytes > table.MaxTextBytes:
		return table.TooLarge(0, "unfolds into more than %d MiB of text", table.MaxTextBytes>>20)
	}
	return nil
}

func (m *mapper) noteRows() {
	if m.shortRows.count > 0 {
		m.note("Rows with fewer cells than the header are read as if the rest were blank: %s.", strings.ReplaceAll(m.shortRows.String(), `"`, ""))
	}
	if m.unnamed.count > 0 {
		missing := "label"
		if m.mapping.BlankLabel == "" {
			missing = "display"
		}
		m.note("The code stands in for a missing %s: %s.", missing, m.unnamed)
	}
	if m.apostrophes.count > 0 {
		m.note("A leading apostrophe is kept as part of the text: %s.", m.apostrophes)
	}
	if m.placeholders.count > 0 {
		m.note("%d cells such as %q are read as blank, since the set's schema takes no text there.", m.placeholders.count, m.placeholders.first[0])
	}
	if m.Nested && !m.mapping.hasParent() {
		m.note("Records that are nested in others are read as their children.")
	}
}
