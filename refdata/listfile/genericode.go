package listfile

import (
	"cmp"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// genericode is the column set of an OASIS genericode list.
type genericode struct {
	columnSet
	words   []string // each column's id and short name, folded and between slashes
	locales []string // "" where a column declares none
	key     string
}

func (s *source) genericodeTables() ([]table, error) {
	x := newXMLReader(s.text())
	if root, ok := x.next(0); ok && root.Name.Local != "CodeList" {
		return nil, refuse(0, wholeFile, "is XML with the root element %.40q; of XML, only a genericode CodeList is read", root.Name.Local)
	}
	var g genericode
	if x.enter("ColumnSet") {
		g.readColumns(x)
	}
	switch {
	case x.err != nil:
		return nil, textError(0, "XML", x.err)
	case len(g.names) == 0:
		return nil, refuse(0, wholeFile, "is a genericode list that does not define its columns")
	}
	return []table{{columns: g.names, own: g.mapping, rows: func(yield func(row, error) bool) {
		g.readRows(newXMLReader(s.text()), yield)
	}}}, nil
}

func (g *genericode) readColumns(x *xmlReader) {
	for name, attrs := range x.children() {
		switch id := attrs.get("Id"); {
		case name == "Key" && g.key == "":
			g.key = keyColumn(x)
		case name != "Column" && name != "ColumnRef":
		case len(g.names) == maxColumns:
			x.err = tooManyColumns(0)
		case g.add(id) == len(g.words):
			words, locale := id, ""
			for child, attrs := range x.children() {
				switch child {
				case "ShortName":
					words += "/" + x.text()
				case "Data":
					var err error
					if locale, err = declaredLocale(cmp.Or(attrs.get("Lang"), attrs.get("lang"))); err != nil {
						x.err = refuse(0, id, "%s", err)
					}
				}
			}
			g.words, g.locales = append(g.words, fold("/"+words+"/")), append(g.locales, locale)
		}
	}
}

// keyColumn is the column of a key, or "" for a key of several.
func keyColumn(x *xmlReader) (column string) {
	count := 0
	for name, attrs := range x.children() {
		if name == "ColumnRef" {
			column = attrs.get("Ref")
			count++
		}
	}
	if count > 1 {
		return ""
	}
	return column
}

func (g *genericode) mapping(defaultLocale string) Mapping {
	h := newHeader(0, g.names)
	m := h.plain(defaultLocale, nil)
	m.Code = cmp.Or(m.Code, g.key, g.names[0])
	// A declared language outranks what a column's name suggests.
	overlay := func(suggested, declared map[string]string) map[string]string {
		for locale, name := range suggested {
			if declared[locale] == "" && g.locales[h.column(name)] == "" {
				put(&declared, locale, name)
			}
		}
		return declared
	}
	m.Label = overlay(m.Label, g.declared(m.Code, "label", "name", "title"))
	m.Description = overlay(m.Description, g.declared(m.Code, "description", "definition"))
	if len(m.Label) == 0 && len(m.Description) == 0 {
		m.Label = g.declared(m.Code, "")
	}
	return m
}

// declared picks a column other than code for each declared language: by the
// earliest word, and one that is called so before one that only has the word.
func (g *genericode) declared(code string, words ...string) (columns map[string]string) {
	for _, word := range words {
		for _, sought := range []string{"/" + word + "/", word} {
			for i, name := range g.names {
				if locale := g.locales[i]; locale != "" && name != code && columns[locale] == "" && strings.Contains(g.words[i], sought) {
					put(&columns, locale, name)
				}
			}
		}
	}
	return columns
}

func (g *genericode) readRows(x *xmlReader, yield func(row, error) bool) {
	r := row{cells: make([]string, len(g.names))}
	if _, ok := x.next(0); ok && x.enter("SimpleCodeList") {
		for name := range x.children() {
			if name != "Row" {
				continue
			}
			if r.number++; r.number > refdata.MaxImportEntries {
				x.err = tooManyRows()
			}
			if g.readValues(x, r); x.err == nil && !yield(r, nil) {
				return
			}
		}
	}
	if x.err != nil {
		yield(row{}, textError(r.number, "XML", x.err))
	}
}

func (g *genericode) readValues(x *xmlReader, r row) {
	clear(r.cells)
	column := -1
	for name, attrs := range x.children() {
		if name != "Value" {
			continue
		}
		// A value that names no column is in the one after the last value's.
		column++
		known, ref := column < len(r.cells), attrs.get("ColumnRef")
		if ref != "" {
			column, known = g.index[ref]
		}
		if !known {
			x.err = refuse(r.number, wholeFile, "a value is in a column that the list does not define: %.80q", ref)
			return
		}
		for kind := range x.children() {
			if kind == "SimpleValue" || kind == "ComplexValue" {
				r.cells[column] = x.text()
			}
		}
	}
}
