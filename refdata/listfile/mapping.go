package listfile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// Mapping says how to read a file: mostly, which column holds what. Column
// names match regardless of case, spaces, hyphens and underscores. "#3" is the
// third column, and "{Country}-{Code}" joins two.
//
// A Mapping with both Code (or Levels) and Label is taken as it stands. One
// that lacks either is completed from the file's plain headers.
type Mapping struct {
	Code        string            `json:"code,omitempty"`
	Label       map[string]string `json:"label,omitempty"`       // locale to column
	Description map[string]string `json:"description,omitempty"` // locale to column
	Meta        map[string]string `json:"meta,omitempty"`        // metadata key to column; text, unless the set's schema gives a type
	Link        map[string]string `json:"link,omitempty"`        // as Meta, for codes of another set; rows that repeat a code add up
	Metadata    string            `json:"metadata,omitempty"`    // a column of JSON objects, under Meta
	Parent      string            `json:"parent,omitempty"`
	ValidFrom   string            `json:"validFrom,omitempty"`
	ValidTo     string            `json:"validTo,omitempty"`
	SortOrder   string            `json:"sortOrder,omitempty"`
	// Deprecated and Heading are each a column of true or false, or "COLUMN=VALUE,VALUE".
	Deprecated string `json:"deprecated,omitempty"`
	Heading    string `json:"heading,omitempty"`

	// Levels has a column for each level of a tree, in place of Code and Parent.
	// A row's last filled one is its code.
	Levels []string `json:"levels,omitempty"`
	// ParentByPrefix makes a code's parent the longest other code that starts it.
	ParentByPrefix bool `json:"parentByPrefix,omitzero"`
	// ParentKey is the column that Parent refers to, where that is not the code.
	ParentKey string `json:"parentKey,omitempty"`

	// Where keeps only the rows that meet each "COLUMN=VALUE,VALUE" or "COLUMN!=VALUE,VALUE".
	Where      []string   `json:"where,omitempty"`
	BlankLabel BlankLabel `json:"blankLabel,omitempty"`
	KeepOrder  bool       `json:"keepOrder,omitzero"` // the file's order is the sort order

	HeaderRow  *int               `json:"headerRow,omitzero"` // from 1; 0 for none; nil to look for it
	Sheet      string             `json:"sheet,omitempty"`    // a workbook's sheet, or the path of the records in JSON, YAML or XML
	Duplicates refdata.Duplicates `json:"duplicates,omitempty"`
	Encoding   string             `json:"encoding,omitempty"` // such as windows-1252; UTF-8 by default
	DateOrder  DateOrder          `json:"dateOrder,omitempty"`

	// These are the [refdata.ImportOptions] of one import, and are not kept for the next.
	// A Partial mapping needs no label, and plain headers add only the code to the fields that it names.
	Partial   bool         `json:"partial,omitzero"`
	Overwrite bool         `json:"overwrite,omitzero"`
	Effective refdata.Date `json:"effective,omitzero"`
}

// DateOrder settles what 01/02/2026 means where no other date in the file does.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// BlankLabel says what becomes of a row without a label, which is otherwise a fault.
type BlankLabel string

// The rules for a row without a label.
const (
	BlankLabelCode BlankLabel = "code" // its code is its label
	BlankLabelSkip BlankLabel = "skip"
)

// ParseMapping reads a Mapping's JSON form and refuses unknown keys. No text,
// or null, is the zero Mapping.
func ParseMapping(text []byte) (Mapping, error) {
	if trimmed := strings.TrimSpace(string(text)); trimmed == "" || trimmed == "null" {
		return Mapping{}, nil
	}
	m, err := patch.Parse[Mapping](text)
	if err != nil {
		return Mapping{}, table.Refuse(0, "mapping", "%s", err)
	}
	return m.checked()
}

// With returns the mapping with all that more sets laid over it, such as the Fix of a [refdata.Fault].
func (m Mapping) With(more Mapping) Mapping {
	// Of the ways to say one thing, more's replaces m's.
	if more.hasCode() {
		m.Code, m.Levels = "", nil
	}
	if more.hasParent() {
		m.Parent, m.ParentKey, m.ParentByPrefix = "", "", false
	}
	if more.hasOrder() {
		m.SortOrder, m.KeepOrder = "", false
	}
	var both Mapping
	for _, layer := range []Mapping{m, more} {
		_ = json.Unmarshal([]byte(layer.json()), &both, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // Marshal wrote it
	}
	return both
}

func (m Mapping) hasCode() bool    { return m.Code != "" || len(m.Levels) > 0 }
func (m Mapping) hasParent() bool  { return m.Parent != "" || m.ParentByPrefix || len(m.Levels) > 0 }
func (m Mapping) hasOrder() bool   { return m.SortOrder != "" || m.KeepOrder }
func (m Mapping) isComplete() bool { return m.hasCode() && (len(m.Label) > 0 || m.isPartialFields()) }

// isPartialFields reports whether a partial mapping names a field to change.
func (m Mapping) isPartialFields() bool {
	m.Code = ""
	return m.Partial && m.namesColumns()
}

// namesColumns reports whether the mapping says of any column what it holds.
func (m Mapping) namesColumns() bool {
	return len(m.columns()) > 0 || m.Deprecated != "" || m.Heading != ""
}

// maxListed bounds the levels and conditions of a mapping, which are looked at for every row.
const maxListed = 100

// checked returns a copy whose locales are canonical.
func (m Mapping) checked() (Mapping, error) {
	var labelErr, descriptionErr error
	m.Label, labelErr = byCanonicalLocale("mapping.label", m.Label)
	m.Description, descriptionErr = byCanonicalLocale("mapping.description", m.Description)
	return m, cmp.Or(m.checkSettings(), checkKeys("mapping.meta", m.Meta), checkKeys("mapping.link", m.Link), labelErr, descriptionErr)
}

func (m Mapping) checkSettings() error {
	refuse := func(key, format string, args ...any) error { return table.Refuse(0, "mapping."+key, format, args...) }
	for _, condition := range m.Where {
		if strings.Index(condition, "=") < 1 {
			return refuse("where", "must be COLUMN=VALUE or COLUMN!=VALUE, not %.80q", condition)
		}
	}
	for key := range m.Link {
		if m.Meta[key] != "" {
			return refuse("link", "%.40q is mapped as plain metadata too", key)
		}
	}
	switch {
	case !slices.Contains([]refdata.Duplicates{"", refdata.DuplicatesRefuse, refdata.DuplicatesMerge}, m.Duplicates):
		return refuse("duplicates", "must be refuse or merge, not %.40q", m.Duplicates)
	case !slices.Contains([]DateOrder{"", DayFirst, MonthFirst}, m.DateOrder):
		return refuse("dateOrder", "must be %s or %s, not %.40q", DayFirst, MonthFirst, m.DateOrder)
	case !slices.Contains([]BlankLabel{"", BlankLabelCode, BlankLabelSkip}, m.BlankLabel):
		return refuse("blankLabel", "must be %s or %s, not %.40q", BlankLabelCode, BlankLabelSkip, m.BlankLabel)
	case m.HeaderRow != nil && *m.HeaderRow < 0:
		return refuse("headerRow", "must be a row's number, or 0 for no header")
	case len(m.Where) > maxListed:
		return refuse("where", "must be at most %d conditions", maxListed)
	case slices.Contains(m.Levels, ""), len(m.Levels) > maxListed:
		return refuse("levels", "must name a column for each of at most %d levels", maxListed)
	case len(m.Levels) > 0 && (m.Code != "" || m.Parent != "" || m.ParentByPrefix):
		return refuse("levels", "give each row its code and its parent, so nothing else may")
	case m.ParentByPrefix && m.Parent != "":
		return refuse("parentByPrefix", "cannot go with a column of parents")
	case m.KeepOrder && m.SortOrder != "":
		return refuse("keepOrder", "cannot go with a column for the sort order")
	}
	return nil
}

func checkKeys(field string, columns map[string]string) error {
	for key, column := range columns {
		if _, err := jsontext.AppendQuote(nil, key); err != nil || key == "" || column == "" {
			return table.Refuse(0, field, "needs a key and a column, not %.40q and %.40q", key, column)
		}
	}
	return nil
}

func byCanonicalLocale(field string, columns map[string]string) (map[string]string, error) {
	var canonical map[string]string
	for _, tag := range sortedKeys(columns) {
		locale, err := refdata.CanonicalLocale(tag)
		switch {
		case err != nil:
			return nil, table.Refuse(0, field, "%s", err)
		case columns[tag] == "":
			return nil, table.Refuse(0, field, "names no column for %s", tag)
		case canonical[locale] != "":
			return nil, table.Refuse(0, field, "names two columns for %s", locale)
		}
		table.Put(&canonical, locale, columns[tag])
	}
	return canonical, nil
}

// singles are the fields that name one column each.
func (m *Mapping) singles() []*string {
	return []*string{&m.Code, &m.Parent, &m.ParentKey, &m.ValidFrom, &m.ValidTo, &m.SortOrder, &m.Metadata}
}

// groups are the fields that name a column for each key.
func (m *Mapping) groups() []*map[string]string {
	return []*map[string]string{&m.Label, &m.Description, &m.Meta, &m.Link}
}

// columns lists the columns that the mapping reads values from, as it writes them.
func (m Mapping) columns() []string {
	names := slices.Clone(m.Levels)
	for _, name := range m.singles() {
		if *name != "" {
			names = append(names, *name)
		}
	}
	for _, group := range m.groups() {
		for _, key := range sortedKeys(*group) {
			names = append(names, (*group)[key])
		}
	}
	return names
}

// conditions lists the columns that the mapping tests, each with its values if it has any.
func (m Mapping) conditions() []string {
	all := append([]string{m.Deprecated, m.Heading}, m.Where...)
	return slices.DeleteFunc(all, func(text string) bool { return text == "" })
}

// renamed returns a copy with each column's name put through rename.
func (m Mapping) renamed(rename func(string) string) Mapping {
	names := append(m.singles(), &m.Deprecated, &m.Heading)
	m.Levels = slices.Clone(m.Levels)
	for i := range m.Levels {
		names = append(names, &m.Levels[i])
	}
	for _, name := range names {
		if *name != "" {
			*name = rename(*name)
		}
	}
	for _, group := range m.groups() {
		*group = maps.Clone(*group)
		for key, name := range *group {
			(*group)[key] = rename(name)
		}
	}
	return m
}

// replaced returns a copy with one column's name in place of another's.
func (m Mapping) replaced(old, name string) Mapping {
	return m.renamed(func(other string) string {
		if other == old {
			return name
		}
		return other
	})
}

// completedBy fills what m leaves open from more, with columns that are not used yet.
func (m Mapping) completedBy(more Mapping, used func(column string) bool) Mapping {
	fill := func(field *string, offered string) {
		if *field == "" && !used(offered) {
			*field = offered
		}
	}
	if !m.hasCode() {
		m.Code = more.Code
	}
	if !m.hasParent() && !used(more.Parent) {
		m.Parent = more.Parent
		m.ParentKey = cmp.Or(m.ParentKey, more.ParentKey)
	}
	if !m.hasOrder() {
		fill(&m.SortOrder, more.SortOrder)
	}
	fill(&m.ValidFrom, more.ValidFrom)
	fill(&m.ValidTo, more.ValidTo)
	fill(&m.Deprecated, more.Deprecated)
	fill(&m.Heading, more.Heading)
	fill(&m.Metadata, more.Metadata)

	m.Label = maps.Clone(m.Label)
	unlabelled := len(m.Label) == 0
	for locale, name := range more.Label {
		if m.Label[locale] == "" && (unlabelled || !used(name)) {
			table.Put(&m.Label, locale, name)
		}
	}
	m.Description = maps.Clone(m.Description)
	for locale, name := range more.Description {
		if m.Description[locale] == "" && m.Label[locale] != "" && !used(name) {
			table.Put(&m.Description, locale, name)
		}
	}
	return m
}

func (m Mapping) json() refdata.JSON {
	text, _ := json.Marshal(m, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // nothing in it can fail
	return refdata.JSON(text)
}

// kept is the mapping as it is kept for the next import.
func (m Mapping) kept() refdata.JSON {
	m.Partial, m.Overwrite, m.Effective = false, false, refdata.Date{}
	return m.json()
}

// asFix is the mapping as the Fix of a [refdata.Fault].
func (m Mapping) asFix() refdata.JSON {
	if text := m.kept(); text != "{}" {
		return text
	}
	return ""
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
