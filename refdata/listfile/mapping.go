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
)

// Mapping says how to read a file: mostly, which column holds what. Column
// names match regardless of case, spaces, hyphens and underscores.
//
// A Mapping with both Code and Label is taken as it stands. One that lacks
// either is completed from the file's plain headers.
type Mapping struct {
	Code        string            `json:"code,omitempty"`
	Label       map[string]string `json:"label,omitempty"`       // locale to column
	Description map[string]string `json:"description,omitempty"` // locale to column
	Meta        map[string]string `json:"meta,omitempty"`        // metadata key to column; the values are strings
	Metadata    string            `json:"metadata,omitempty"`    // a column of JSON objects, under Meta
	Parent      string            `json:"parent,omitempty"`
	ValidFrom   string            `json:"validFrom,omitempty"`
	ValidTo     string            `json:"validTo,omitempty"`
	SortOrder   string            `json:"sortOrder,omitempty"`
	Deprecated  string            `json:"deprecated,omitempty"` // a column of true or false, yes or no, 1 or 0

	Sheet      string             `json:"sheet,omitempty"` // a workbook's sheet, or the key of an array in JSON
	Duplicates refdata.Duplicates `json:"duplicates,omitempty"`
	Encoding   string             `json:"encoding,omitempty"` // such as windows-1252; UTF-8 by default
	DateOrder  DateOrder          `json:"dateOrder,omitempty"`
}

// DateOrder settles what 01/02/2026 means where no other date in the file does.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// ParseMapping reads a Mapping's JSON form and refuses unknown keys. No text,
// or null, is the zero Mapping.
func ParseMapping(text []byte) (Mapping, error) {
	if trimmed := strings.TrimSpace(string(text)); trimmed == "" || trimmed == "null" {
		return Mapping{}, nil
	}
	m, err := patch.Parse[Mapping](text)
	if err != nil {
		return Mapping{}, refuse(0, "mapping", "%s", err)
	}
	return m.checked()
}

// checked returns a copy whose locales are canonical.
func (m Mapping) checked() (Mapping, error) {
	if !slices.Contains([]refdata.Duplicates{"", refdata.DuplicatesRefuse, refdata.DuplicatesMerge}, m.Duplicates) {
		return m, refuse(0, "mapping.duplicates", "must be refuse or merge, not %.40q", m.Duplicates)
	}
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst}, m.DateOrder) {
		return m, refuse(0, "mapping.dateOrder", "must be %s or %s, not %.40q", DayFirst, MonthFirst, m.DateOrder)
	}
	for key, column := range m.Meta {
		if _, err := jsontext.AppendQuote(nil, key); err != nil || key == "" || column == "" {
			return m, refuse(0, "mapping.meta", "needs a key and a column, not %.40q and %.40q", key, column)
		}
	}
	var labelErr, descriptionErr error
	m.Label, labelErr = byCanonicalLocale("mapping.label", m.Label)
	m.Description, descriptionErr = byCanonicalLocale("mapping.description", m.Description)
	return m, cmp.Or(labelErr, descriptionErr)
}

func byCanonicalLocale(field string, columns map[string]string) (map[string]string, error) {
	var canonical map[string]string
	for _, tag := range sortedKeys(columns) {
		locale, err := refdata.CanonicalLocale(tag)
		switch {
		case err != nil:
			return nil, refuse(0, field, "%s", err)
		case columns[tag] == "":
			return nil, refuse(0, field, "names no column for %s", tag)
		case canonical[locale] != "":
			return nil, refuse(0, field, "names two columns for %s", locale)
		}
		put(&canonical, locale, columns[tag])
	}
	return canonical, nil
}

// singles are the fields that name one column each, always in this order.
func (m *Mapping) singles() []*string {
	return []*string{&m.Code, &m.Parent, &m.ValidFrom, &m.ValidTo, &m.SortOrder, &m.Deprecated, &m.Metadata}
}

// columns lists every column that the mapping names.
func (m Mapping) columns() []string {
	var names []string
	for _, name := range m.singles() {
		if *name != "" {
			names = append(names, *name)
		}
	}
	for _, group := range []map[string]string{m.Label, m.Description, m.Meta} {
		for _, key := range sortedKeys(group) {
			names = append(names, group[key])
		}
	}
	return names
}

// uses is the set of [Mapping.columns].
func (m Mapping) uses() map[string]bool {
	used := map[string]bool{}
	for _, name := range m.columns() {
		used[name] = true
	}
	return used
}

// renamed returns a copy with each column's name put through rename.
func (m Mapping) renamed(rename func(string) string) Mapping {
	for _, name := range m.singles() {
		if *name != "" {
			*name = rename(*name)
		}
	}
	for _, group := range []*map[string]string{&m.Label, &m.Description, &m.Meta} {
		*group = maps.Clone(*group)
		for key, name := range *group {
			(*group)[key] = rename(name)
		}
	}
	return m
}

func (m Mapping) isComplete() bool { return m.Code != "" && len(m.Label) > 0 }

// completedBy fills what m leaves open from more, with columns that m does not use.
func (m Mapping) completedBy(more Mapping) Mapping {
	used := m.uses()
	m.Label, m.Description = maps.Clone(m.Label), maps.Clone(m.Description)
	m.Code = cmp.Or(m.Code, more.Code)
	offered := more.singles()
	for i, name := range m.singles() {
		if *name == "" && !used[*offered[i]] {
			*name = *offered[i]
		}
	}
	unlabelled := len(m.Label) == 0
	for locale, name := range more.Label {
		if m.Label[locale] == "" && (unlabelled || !used[name]) {
			put(&m.Label, locale, name)
		}
	}
	for locale, name := range more.Description {
		if m.Description[locale] == "" && m.Label[locale] != "" && !used[name] {
			put(&m.Description, locale, name)
		}
	}
	return m
}

func (m Mapping) json() refdata.JSON {
	text, _ := json.Marshal(m, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // only strings
	return refdata.JSON(text)
}

func put(m *map[string]string, key, value string) {
	if *m == nil {
		*m = map[string]string{}
	}
	(*m)[key] = value
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
