package listfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// ownMapping is what the file itself says of its columns: by its format, and by its headers.
func ownMapping(t table.Table, h header, defaultLocale string) Mapping {
	var declared table.Declaration
	if t.Declared != nil {
		declared = t.Declared(defaultLocale)
	}
	m := Mapping{Parent: declared.Parent, ValidTo: declared.ValidTo, Deprecated: declared.Deprecated, Heading: declared.Heading, Metadata: declared.Metadata}
	if !declared.Complete {
		m = h.without(t.Structured, declared.Localized).plain(defaultLocale)
		m.Metadata = h.first(metadataColumn)
	}
	if t.Export {
		m.Metadata = h.first("metadata")
	}
	if t.Nested {
		m.Parent, m.ParentKey = "", ""
	}
	m.Code = cmp.Or(m.Code, declared.Key)
	for locale, name := range declared.Label {
		table.Put(&m.Label, locale, name)
	}
	for locale, name := range declared.Description {
		table.Put(&m.Description, locale, name)
	}
	return m
}

// without leaves out the columns that are in either set.
func (h header) without(some, more map[string]bool) header {
	if len(some)+len(more) == 0 {
		return h
	}
	return newHeader(h.row, slices.DeleteFunc(slices.Clone(h.names), func(name string) bool {
		return some[name] || more[name] && table.Fold(name) != codeColumn
	}))
}

const statusColumn = "status"

// plain is the mapping that the headers suggest. Columns that name no locale are in defaultLocale.
func (h header) plain(defaultLocale string) Mapping {
	m := Mapping{
		Code:       h.first(codeColumn),
		Parent:     h.first(parentColumn, "parent_code", "parent_id"),
		ValidFrom:  h.first(validFromColumn, "start_date", "effective_from", "effective_date", "valid_since"),
		ValidTo:    h.first(validToColumn, "valid_until", "end_date", "effective_to", "effective_until", "expiry_date", "expiration_date", "withdrawal_date"),
		SortOrder:  h.first(sortOrderColumn),
		Deprecated: h.first(deprecatedColumn, "is_deprecated", "inactive", "retired", "withdrawn", "obsolete"),
		Heading:    h.first(headingColumn),
	}
	if active := h.first("active", "is_active", "enabled"); active != "" {
		m.Deprecated = cmp.Or(m.Deprecated, active+"=false,inactive")
	}
	m.Deprecated = cmp.Or(m.Deprecated, h.first(statusColumn))
	if m.Parent != "" {
		m.ParentKey = h.first("id")
	}

	m.Label = h.byLocale("label", defaultLocale)
	for locale, column := range h.byLocale("name", defaultLocale) {
		table.Put(&m.Label, locale, cmp.Or(m.Label[locale], column))
	}
	if title := h.first("title", "display"); m.Label[defaultLocale] == "" && title != "" {
		table.Put(&m.Label, defaultLocale, title)
	}
	m.Description = h.byLocale("description", defaultLocale)
	return m
}

// localized matches label_fr, "Name (pt-BR)" and the like.
var localized = regexp.MustCompile(`(?i)^(label|name|description)s?[\s_.:(\[-]+([a-z][a-z0-9_-]*)[)\]]?$`)

// byLocale finds the columns called word, with or without a locale after it.
func (h header) byLocale(word, defaultLocale string) (columns map[string]string) {
	for _, name := range h.names {
		parts := localized.FindStringSubmatch(bare(name))
		if parts == nil || !strings.EqualFold(parts[1], word) {
			continue
		}
		locale, err := refdata.CanonicalLocale(parts[2])
		// Many short words are also rare languages: name_alt and name_new are not translations.
		if err != nil || word == "name" && len(table.BaseLanguage(locale)) != 2 {
			continue
		}
		table.Put(&columns, locale, cmp.Or(columns[locale], name))
	}
	if alone := h.first(word); alone != "" && columns[defaultLocale] == "" {
		table.Put(&columns, defaultLocale, alone)
	}
	return columns
}
