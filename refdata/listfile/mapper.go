package listfile

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// mapper turns the rows of a plan into entries.
type mapper struct {
	plan
	code, parent, parentKey, sortOrder, metadata column

	levels              []column
	filters             []condition
	deprecated, heading flagColumn
	from, to            dateColumn
	locales             []localeColumns
	meta, links         []metaColumn
	remarks             remarks

	row       table.Row
	entries   []refdata.Entry
	textBytes int
	labels    []refdata.EntryLabel // allocated ahead, for many rows at once
	scratch   []byte

	ancestors  []string   // the last code at each level or depth
	hashes     []uint32   // of each entry's code
	keys       []string   // of each entry, in the parentKey column
	linkValues [][]string // of each entry, for each link
	dateCodes  []dateCode

	hasBlankLabel bool // in the default locale

	file      refdata.SourceFile
	account   ledger
	repeatFix Mapping // for rows of one code that disagree
	listFix   Mapping // for a list where one value belongs

	unnamed, apostrophes, shortRows, placeholders tally
}

type localeColumns struct {
	locale             string
	label, description column
	// required says that the mapping's rule for blank labels applies; standIn, that the code fills them.
	required, standIn bool
}

// labelsAhead is how many labels are allocated at once.
const labelsAhead = 1024

func newMapper(p plan) *mapper {
	h, names := p.header, p.mapping
	m := &mapper{
		plan: p, code: h.column(names.Code), parent: h.column(names.Parent), parentKey: h.column(names.ParentKey),
		sortOrder: h.column(names.SortOrder), metadata: h.column(names.Metadata), filters: h.filters(names.Where),
		deprecated: flagColumn{condition: h.condition(names.Deprecated), words: statusWords},
		heading:    flagColumn{condition: h.condition(names.Heading)},
		from:       dateColumn{column: h.column(names.ValidFrom)},
		to:         dateColumn{column: h.column(names.ValidTo), isEnd: true},
		meta:       p.metaColumns(names.Meta), links: p.metaColumns(names.Link),
		locales: p.localeColumns(),
	}
	m.entries = make([]refdata.Entry, 0, min(p.Size, refdata.MaxImportEntries))
	m.hashes = make([]uint32, 0, cap(m.entries))
	m.deprecated.isStatus = p.guessed.Deprecated != "" && table.Fold(bare(names.Deprecated)) == statusColumn
	for _, name := range names.Levels {
		m.levels = append(m.levels, h.column(name))
	}
	m.remarks = newRemarks(p, append([]column{m.code}, m.levels...))
	return m
}

func (p plan) localeColumns() (all []localeColumns) {
	var standsIn string
	if p.Declared != nil {
		standsIn = p.Declared(p.defaultLocale).CodeStandsIn
	}
	locales := map[string]string{}
	maps.Copy(locales, p.mapping.Label)
	maps.Copy(locales, p.mapping.Description)
	if p.mapping.BlankLabel == BlankLabelCode {
		locales[p.labelLocale()] = ""
	}
	for _, locale := range sortedKeys(locales) {
		c := localeColumns{
			locale: locale, required: locale == p.labelLocale(),
			label: p.header.column(p.mapping.Label[locale]), description: p.header.column(p.mapping.Description[locale]),
		}
		c.standIn = c.required && p.mapping.BlankLabel == BlankLabelCode || standsIn != "" && c.label.name == standsIn && p.mapping.BlankLabel == ""
		all = append(all, c)
	}
	return all
}

// addRow makes an entry of the row, or accounts for it otherwise.
func (m *mapper) addRow() {
	codeColumn, depth := m.codeColumn()
	if !m.passesFilters() {
		m.descend(depth, "")
		m.account.add(m.row.Number, refdata.RowFiltered, "not among the rows asked for")
		return
	}
	code := m.readCode(codeColumn)
	switch {
	case code == "":
		m.descend(depth, "")
		m.remarks.keepFootnote(m.row)
		m.skip(refdata.RowSkipped, "no code")
		return
	case m.mapping.BlankLabel == BlankLabelSkip && m.lacksLabel():
		m.descend(depth, "")
		m.account.add(m.row.Number, refdata.RowSkipped, "no label")
		return
	}
	if len(m.entries) == cap(m.entries) {
		m.entries = slices.Grow(m.entries, len(m.entries)+1) // append alone grows a long slice by a quarter
	}
	m.entries = m.entries[:len(m.entries)+1]
	entry := &m.entries[len(m.entries)-1]
	m.hashes = append(m.hashes, looseHash(code))
	entry.Code = code
	entry.Row = m.row.Number
	entry.Labels = m.readLabels(code)
	entry.Parent = m.readParent(depth, code)
	entry.SortOrder = m.readSortOrder()
	entry.Metadata = m.readMetadata()
	entry.ValidFrom = m.readDate(&m.from)
	entry.ValidTo = m.readDate(&m.to)
	entry.Deprecated = m.readFlag(&m.deprecated)
	if m.heading.isMapped() {
		entry.Heading = patch.Value(m.readFlag(&m.heading))
	}
	m.readLinks()
}

// skip accounts for a row without a code.
func (m *mapper) skip(fate refdata.RowFate, reason string) {
	m.file.Skipped = append(m.file.Skipped, m.row.Number)
	m.account.add(m.row.Number, fate, reason)
}

func (m *mapper) passesFilters() bool {
	for _, filter := range m.filters {
		if !filter.holds(m.text(&filter.column)) {
			return false
		}
	}
	return true
}

func (m *mapper) lacksLabel() bool {
	for _, columns := range m.locales {
		if columns.required {
			return m.text(&columns.label) == ""
		}
	}
	return false
}

func (m *mapper) fault(fault refdata.Fault) {
	if len(m.file.Faults) < refdata.MaxFaults {
		m.file.Faults = append(m.file.Faults, fault)
	}
}

// cellFault is a fault in a column of the row being read.
func (m *mapper) cellFault(column, format string, args ...any) {
	m.fault(refdata.Fault{Row: m.row.Number, Field: column, Problem: fmt.Sprintf(format, args...)})
}

// field is absent for a column that is not mapped, and null for a blank cell.
func (m *mapper) field(c *column) patch.Field[string] {
	if !c.isMapped() {
		return patch.Field[string]{}
	}
	return valueOrNull(m.words(c))
}

func valueOrNull(text string) patch.Field[string] {
	if text == "" {
		return patch.Null[string]()
	}
	return patch.Value(text)
}

func (m *mapper) readLabels(code string) []refdata.EntryLabel {
	n := len(m.locales)
	if len(m.labels) < n {
		m.labels = make([]refdata.EntryLabel, max(n, labelsAhead))
	}
	labels := m.labels[:n:n]
	m.labels = m.labels[n:]
	for i := range m.locales {
		columns := &m.locales[i]
		label := &labels[i]
		label.Locale = columns.locale
		label.Label = m.field(&columns.label)
		label.Description = m.field(&columns.description)
		if _, named := label.Label.Get(); !named && columns.standIn {
			label.Label = patch.Value(code)
			m.unnamed.add(code)
		} else if !named && m.mapping.Partial && columns.locale == m.defaultLocale {
			label.Label = patch.Field[string]{} // a code that exists keeps the label that it must have
		}
		if label.Label.IsNull() && columns.locale == m.defaultLocale {
			m.hasBlankLabel = true
		}
	}
	return labels
}

func (m *mapper) readSortOrder() (order patch.Field[int32]) {
	if m.mapping.KeepOrder {
		return patch.Value(int32(len(m.entries)))
	}
	if !m.sortOrder.isMapped() {
		return order
	}
	text := m.text(&m.sortOrder)
	if text == "" {
		return patch.Null[int32]()
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err == nil {
		return patch.Value(int32(n))
	}
	// 10.0, 10,00 and 1.0E+01 are ten, but 10.000 may be ten thousand.
	number, err := strconv.ParseFloat(numberSpelling.Replace(text), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 || groupedDigits.MatchString(text) {
		m.cellFault(m.sortOrder.name, "%.40q is not a whole number of up to nine digits, written without separators", text)
		return order
	}
	return patch.Value(int32(number))
}

var (
	numberSpelling = strings.NewReplacer(",", ".", "−", "-", " ", "", "\u00a0", "", "\u202f", "")
	groupedDigits  = regexp.MustCompile(`[.,]\d{3}$`)
)
