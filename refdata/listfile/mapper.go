package listfile

import (
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
)

// mapper turns rows into entries. A column is its place in the row, or -1 if
// it is not mapped.
type mapper struct {
	plan
	code, parent, sortOrder, deprecated, metadata int

	from, to dateColumn
	locales  []localeColumns
	meta     []metaColumn

	row     row
	chunks  [][]refdata.Entry
	count   int
	file    refdata.SourceFile
	kept    arena
	labels  []refdata.EntryLabel // allocated ahead, for many rows at once
	scratch []byte

	goodFlags, badFlags             int
	unnamed, apostrophes, shortRows tally
}

type localeColumns struct {
	locale             string
	label, description int
}

type metaColumn struct {
	key    string
	column int
}

const chunkRows = 1024

func newMapper(p plan) *mapper {
	at, names := p.header.column, p.mapping
	m := &mapper{
		plan: p, code: at(names.Code), parent: at(names.Parent), sortOrder: at(names.SortOrder),
		deprecated: at(names.Deprecated), metadata: at(names.Metadata),
		from: dateColumn{column: at(names.ValidFrom)}, to: dateColumn{column: at(names.ValidTo), isEnd: true},
	}
	locales := maps.Clone(names.Label)
	maps.Copy(locales, names.Description)
	for _, locale := range sortedKeys(locales) {
		m.locales = append(m.locales, localeColumns{locale, at(names.Label[locale]), at(names.Description[locale])})
	}
	for _, key := range sortedKeys(names.Meta) {
		m.meta = append(m.meta, metaColumn{key, at(names.Meta[key])})
	}
	return m
}

func (m *mapper) addRow() {
	code := m.text(m.code)
	if code == "" || m.repeatsHeader(code) {
		m.file.Skipped = append(m.file.Skipped, m.row.number)
		return
	}
	entry := refdata.Entry{Code: m.kept.keep(code), Row: m.row.number}
	entry.Labels = m.readLabels(entry.Code)
	entry.Parent = m.field(m.parent)
	entry.SortOrder = m.readSortOrder()
	entry.Metadata = m.readMetadata()
	entry.ValidFrom, entry.ValidTo = m.readDate(&m.from), m.readDate(&m.to)
	entry.Deprecated = m.readDeprecated()

	if m.count%chunkRows == 0 {
		m.chunks = append(m.chunks, make([]refdata.Entry, 0, chunkRows))
	}
	last := &m.chunks[len(m.chunks)-1]
	*last = append(*last, entry)
	m.count++
}

// repeatsHeader spots the header again, as in files that were joined.
func (m *mapper) repeatsHeader(code string) bool {
	if m.header.row == 0 || strings.TrimPrefix(code, byteOrderMark) != m.header.names[m.code] {
		return false
	}
	for i, name := range m.header.names {
		if fold(m.row.cell(i)) != fold(name) {
			return false
		}
	}
	return true
}

func (m *mapper) cellFault(column int, format string, args ...any) {
	m.fault(m.row.number, m.header.names[column], format, args...)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// text is a cell's value, which lasts until the next row.
func (m *mapper) text(column int) string {
	text := m.row.cell(column)
	switch {
	case text == "":
	case isUnreadable(text):
		m.cellFault(column, "%s", text[len(unreadable):])
		return ""
	case m.export && m.delimited && isGuarded(text):
		return text[1:]
	case m.export || m.columns != nil:
	case m.delimited && isGuarded(text):
		m.apostrophes.add(text)
	case strings.IndexByte(text, '\r') >= 0: // the line ends of whoever saved the file
		return lineEnds.Replace(text)
	}
	return text
}

// field is absent for a column that is not mapped, and null for a blank cell.
func (m *mapper) field(column int) patch.Field[string] {
	if column < 0 {
		return patch.Field[string]{}
	}
	if text := m.text(column); text != "" {
		return patch.Value(m.kept.keep(text))
	}
	return patch.Null[string]()
}

func (m *mapper) readLabels(code string) []refdata.EntryLabel {
	n := len(m.locales)
	if len(m.labels) < n {
		m.labels = make([]refdata.EntryLabel, max(n, chunkRows))
	}
	labels := m.labels[:n:n]
	m.labels = m.labels[n:]
	for i, columns := range m.locales {
		label := refdata.EntryLabel{Locale: columns.locale, Label: m.field(columns.label), Description: m.field(columns.description)}
		if label.Label.IsNull() && m.codeNames && m.header.names[columns.label] == displayColumn {
			label.Label = patch.Value(code)
			m.unnamed.add(code)
		}
		labels[i] = label
	}
	return labels
}

func (m *mapper) readSortOrder() (order patch.Field[int32]) {
	if m.sortOrder < 0 {
		return order
	}
	text := m.text(m.sortOrder)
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
		m.cellFault(m.sortOrder, "%.40q is not a whole number of up to nine digits, written without separators", text)
		return order
	}
	return patch.Value(int32(number))
}

var (
	numberSpelling = strings.NewReplacer(",", ".", "−", "-", " ", "", "\u00a0", "", "\u202f", "")
	groupedDigits  = regexp.MustCompile(`[.,]\d{3}$`)
)

func (m *mapper) readDeprecated() bool {
	switch text := m.text(m.deprecated); strings.ToLower(text) {
	case "":
	case "true", "yes", "y", "t", "1", "x":
		m.goodFlags++
		return true
	case "false", "no", "n", "f", "0":
		m.goodFlags++
	default:
		m.badFlags++
		m.cellFault(m.deprecated, "%.40q is neither true nor false", text)
	}
	return false
}

// readMetadata lays the Meta columns over the column of objects.
func (m *mapper) readMetadata() (metadata patch.Field[refdata.JSON]) {
	object := m.text(m.metadata)
	switch {
	case len(m.meta) > 0:
	case m.metadata < 0:
		return metadata
	case object == "":
		return patch.Null[refdata.JSON]()
	default:
		return patch.Value(refdata.JSON(m.kept.keep(object)))
	}

	text := append(m.scratch[:0], '{')
	if object != "" {
		var members map[string]jsontext.Value
		if json.Unmarshal([]byte(object), &members) != nil {
			m.cellFault(m.metadata, "must be a JSON object")
		}
		for _, key := range sortedKeys(members) {
			if m.mapping.Meta[key] == "" {
				text = append(appendKey(text, key), members[key]...)
			}
		}
	}
	for _, meta := range m.meta {
		text = appendKey(text, meta.key)
		if value := m.text(meta.column); value != "" {
			text = appendString(text, value)
		} else {
			text = append(text, "null"...)
		}
	}
	m.scratch = append(text, '}')
	return patch.Value(refdata.JSON(m.kept.keep(string(m.scratch))))
}
