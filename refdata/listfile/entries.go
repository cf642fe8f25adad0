package listfile

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// entries reads the table. A column that was mapped only for its header, and
// turns out to hold something else, is left out with a note.
func (p plan) entries() (refdata.ImportInput, error) {
	m := newMapper(p)
	if err := m.readRows(); err != nil {
		return refdata.ImportInput{}, err
	}
	if p.guessed.Deprecated != "" && m.badFlags > m.goodFlags {
		p.note("Column %.80q is not read: it holds something other than true or false.", p.guessed.Deprecated)
		p.guessed.Deprecated, p.mapping.Deprecated = "", ""
		return p.entries()
	}
	entries := slices.Concat(m.chunks...)
	m.chunks = nil
	if len(entries) == 0 && len(m.file.Faults) == 0 {
		return refdata.ImportInput{}, refuse(0, p.mapping.Code, "no row has a code")
	}
	if p.guessed.Parent != "" && !parentsAreCodes(entries) {
		m.note("Column %.80q is not read: most of its values are not codes of this file. To read it, give --parent.", p.guessed.Parent)
		m.mapping.Parent = ""
		for i := range entries {
			entries[i].Parent = patch.Field[string]{}
		}
	}
	m.settleDates(entries)
	m.noteRows()
	m.file.Mapping, m.file.Notes, m.file.Columns = m.mapping.json(), m.notes, m.mapping.byField()
	file := m.file // a copy, which does not keep the mapper alive
	return refdata.ImportInput{Codes: entries, Duplicates: p.mapping.Duplicates, File: &file}, nil
}

// parentsAreCodes tells a tree, even one with mistakes, from references to another list.
func parentsAreCodes(entries []refdata.Entry) bool {
	children, total := map[string]int{}, 0
	for i := range entries {
		if parent, ok := entries[i].Parent.Get(); ok {
			children[parent]++
			total++
		}
	}
	known := 0
	for i := range entries {
		known += children[entries[i].Code]
	}
	return 2*known >= total
}

// byField is [refdata.SourceFile.Columns].
func (m Mapping) byField() map[string]string {
	columns := map[string]string{
		"code": m.Code, "parent": m.Parent, "sortOrder": m.SortOrder, "validFrom": m.ValidFrom, "validTo": m.ValidTo,
		"metadata": strings.Join(Mapping{Metadata: m.Metadata, Meta: m.Meta}.columns(), ", "),
	}
	for locale, name := range m.Label {
		columns["labels."+locale] = name
	}
	for locale, name := range m.Description {
		columns["descriptions."+locale] = name
	}
	maps.DeleteFunc(columns, func(_, name string) bool { return name == "" })
	return columns
}

func (m *mapper) readRows() error {
	for r, err := range m.rows {
		if err != nil {
			return err
		}
		if r.number <= m.header.row || r.isBlank() {
			continue
		}
		m.row = r
		if m.delimited {
			if err := m.checkEnd(); err != nil {
				return err
			}
			if width := len(m.header.names); len(r.cells) > width && !(row{cells: r.cells[width:]}).isBlank() {
				m.fault(r.number, wholeFile, "the row has %d cells and the header %d: put a cell that holds the separator in quotation marks", len(r.cells), width)
				continue
			}
		}
		m.addRow()
		if err := m.checkSize(); err != nil {
			return err
		}
	}
	return nil
}

// checkEnd looks for signs that text was cut off in this row. Some programs
// drop the empty cells from the end of every row, so a short row after others is no such sign.
func (m *mapper) checkEnd() error {
	r, width := m.row, len(m.header.names)
	if len(r.cells) < width && m.header.names[len(r.cells)] != "" {
		if r.open && m.shortRows.count == 0 {
			return refuse(r.number, wholeFile, "the file ends after %d of this row's %d cells: it looks cut off", len(r.cells), width)
		}
		m.shortRows.add(strconv.Itoa(r.number))
	}
	if r.open {
		m.note("Row %d ends without a line break. If the file was cut off there, its last cell is incomplete.", r.number)
	}
	return nil
}

func (m *mapper) checkSize() error {
	switch {
	case m.count > refdata.MaxImportEntries || len(m.file.Skipped) > refdata.MaxImportEntries:
		return tooManyRows()
	case m.count*len(m.locales) > refdata.MaxImportLabels:
		return tooLarge(0, "has more than %d labels, counting each mapped locale of each row", refdata.MaxImportLabels)
	case m.kept.total > maxKeptBytes:
		return tooLarge(0, "unfolds into more than %d MiB of text", maxKeptBytes>>20)
	}
	return nil
}

func (m *mapper) fault(row int, field, format string, args ...any) {
	if len(m.file.Faults) < refdata.MaxFaults {
		m.file.Faults = append(m.file.Faults, refdata.Fault{Row: row, Field: field, Problem: fmt.Sprintf(format, args...)})
	}
}

// tally counts rows of one kind for a note, and remembers the first.
type tally struct {
	count int
	first []string
}

func (t *tally) add(example string) {
	const examples = 10
	if t.count++; t.count <= examples {
		t.first = append(t.first, strings.Clone(example))
	}
}

func (t tally) String() string {
	if rest := t.count - len(t.first); rest > 0 {
		return fmt.Sprintf("%s and %d more", quoted(t.first), rest)
	}
	return quoted(t.first)
}

func (m *mapper) noteRows() {
	if m.shortRows.count > 0 {
		m.note("Rows with fewer cells than the header are read as if the rest were blank: %s.", strings.ReplaceAll(m.shortRows.String(), `"`, ""))
	}
	if m.unnamed.count > 0 {
		m.note("The code stands in for a missing display: %s.", m.unnamed)
	}
	if m.apostrophes.count > 0 {
		m.note("A leading apostrophe is kept as part of the text: %s.", m.apostrophes)
	}
}
