package listfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/acuan/acuan/refdata"
)

// header is the names of a table's columns.
type header struct {
	row   int // 0 where the format names its columns outside the rows
	names []string
	byKey map[string][]int
}

func newHeader(row int, cells []string) header {
	h := header{row: row, byKey: map[string][]int{}}
	for i, cell := range cells {
		name := strings.Clone(strings.TrimSpace(cell))
		if isUnreadable(name) {
			name = ""
		}
		h.names = append(h.names, name)
		if name != "" {
			h.byKey[fold(name)] = append(h.byKey[fold(name)], i)
		}
	}
	return h
}

// fold drops what people vary in a column's name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// matches returns the columns that name can mean. An exact match beats the rest.
func (h header) matches(name string) []int {
	alike := h.byKey[fold(name)]
	exact := slices.DeleteFunc(slices.Clone(alike), func(i int) bool { return h.names[i] != name })
	if len(exact) > 0 {
		return exact
	}
	return alike
}

// first returns the file's spelling of the first of the names that it has, or "".
func (h header) first(names ...string) string {
	for _, name := range names {
		if found := h.matches(name); len(found) > 0 {
			return h.names[found[0]]
		}
	}
	return ""
}

func (h header) lacking(m Mapping) []string {
	return slices.DeleteFunc(m.columns(), func(name string) bool { return len(h.matches(name)) > 0 })
}

func (h header) filled() (n int) {
	for _, columns := range h.byKey {
		n += len(columns)
	}
	return n
}

// localized matches label_fr, "Name (pt-BR)" and the like.
var localized = regexp.MustCompile(`(?i)^(label|name|description)s?[\s_.:(\[-]+([a-z][a-z0-9_-]*)[)\]]?$`)

// plain is the mapping that the headers suggest. Columns that name no locale
// are in defaultLocale. A nested column can only be metadata.
func (h header) plain(defaultLocale string, nested map[string]bool) Mapping {
	metadata := h.first(metadataColumn)
	if len(nested) > 0 {
		h = newHeader(h.row, slices.DeleteFunc(slices.Clone(h.names), func(name string) bool { return nested[name] }))
	}
	m := Mapping{
		Code:       h.first(codeColumn),
		Parent:     h.first(parentColumn, "parent_code"),
		ValidFrom:  h.first(validFromColumn),
		ValidTo:    h.first(validToColumn, "valid_until"),
		SortOrder:  h.first(sortOrderColumn),
		Deprecated: h.first(deprecatedColumn),
		Metadata:   metadata,
	}
	labels, names, descriptions := h.byLocale("label", defaultLocale), h.byLocale("name", defaultLocale), h.byLocale("description", defaultLocale)
	for locale, column := range names {
		put(&labels, locale, cmp.Or(labels[locale], column))
	}
	if title := h.first("title", "display"); labels[defaultLocale] == "" && title != "" {
		put(&labels, defaultLocale, title)
	}
	m.Label, m.Description = labels, descriptions
	return m
}

// byLocale finds the columns called word, with or without a locale after it.
func (h header) byLocale(word, defaultLocale string) (columns map[string]string) {
	for _, name := range h.names {
		parts := localized.FindStringSubmatch(name)
		if parts == nil || !strings.EqualFold(parts[1], word) {
			continue
		}
		locale, err := refdata.CanonicalLocale(parts[2])
		// Many short words are also rare languages: name_alt and name_new are not translations.
		if err != nil || word == "name" && len(baseLanguage(locale)) != 2 {
			continue
		}
		put(&columns, locale, cmp.Or(columns[locale], name))
	}
	if bare := h.first(word); bare != "" && columns[defaultLocale] == "" {
		put(&columns, defaultLocale, bare)
	}
	return columns
}

// declaredLocale is the canonical form of a language that a file may leave out.
func declaredLocale(tag string) (string, error) {
	if tag = strings.TrimSpace(tag); tag == "" || tag == "und" {
		return "", nil
	}
	return refdata.CanonicalLocale(tag)
}

func baseLanguage(locale string) string {
	base, _, _ := strings.Cut(locale, "-")
	return base
}

// column is the place of a name that has been checked, or -1 for no name.
func (h header) column(name string) int {
	if name == "" {
		return -1
	}
	return h.matches(name)[0]
}
