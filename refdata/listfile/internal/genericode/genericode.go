// Package genericode reads OASIS genericode lists. Only listfile imports it.
package genericode

import (
	"cmp"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xmlwalk"
)

// columns is the column set of a list.
type columns struct {
	table.ColumnSet
	words   []string // each column's id and short name, folded and between slashes
	locales []string // "" where a column declares none
	key     string
}

// Tables returns the one table of a document whose root is CodeList, or none
// if it has no ColumnSet or SimpleCodeList and so is XML of another kind.
func Tables(text table.Text) ([]table.Table, error) {
	x := xmlwalk.New(text())
	x.Next(0)
	var g columns
	isGenericode := g.find(x)
	switch {
	case !isGenericode && x.Err == nil:
		return nil, nil
	case x.Err != nil:
		return nil, table.Malformed(0, "XML", x.Err)
	case len(g.Names) == 0:
		return nil, table.Refuse(0, table.WholeFile, "is a genericode list that does not define its columns")
	}
	return []table.Table{{Columns: g.Names, Declared: g.declaration, Verbatim: true, Rows: func(yield func(table.Row, error) bool) {
		g.readRows(xmlwalk.New(text()), yield)
	}}}, nil
}

// find reads the column set. Where that is in another file, the rows' own references name the columns.
func (g *columns) find(x *xmlwalk.Reader) bool {
	for name := range x.Children() {
		switch name {
		case "ColumnSet":
			g.read(x)
			return true
		case "SimpleCodeList":
			for range x.Children() {
				g.readReferences(x)
			}
			return true
		}
	}
	return false
}

func (g *columns) readReferences(x *xmlwalk.Reader) {
	for _, attrs := range x.Children() {
		if ref := attrs.Get("ColumnRef"); ref != "" {
			g.readColumn(x, ref)
		}
	}
}

func (g *columns) read(x *xmlwalk.Reader) {
	for name, attrs := range x.Children() {
		switch {
		case name == "Key" && g.key == "":
			g.key = keyColumn(x)
		case name == "Column", name == "ColumnRef":
			g.readColumn(x, attrs.Get("Id"))
		}
	}
}

func (g *columns) readColumn(x *xmlwalk.Reader, id string) {
	if len(g.Names) == table.MaxColumns {
		x.Err = table.TooManyColumns(0)
		return
	}
	if _, repeated := g.Index[id]; repeated {
		return
	}
	words, tag := id, ""
	for child, attrs := range x.Children() {
		switch child {
		case "ShortName":
			words += "/" + x.Text()
		case "Data":
			tag = cmp.Or(attrs.Get("Lang"), attrs.Get("lang"))
		}
	}
	locale, err := table.DeclaredLocale(tag)
	if err != nil {
		x.Err = table.Refuse(0, id, "%s", err)
	}
	g.Add(id)
	g.words = append(g.words, table.Fold("/"+words+"/"))
	g.locales = append(g.locales, locale)
}

// keyColumn is the column of a key, or "" for a key of several.
func keyColumn(x *xmlwalk.Reader) (column string) {
	count := 0
	for name, attrs := range x.Children() {
		if name == "ColumnRef" {
			column = attrs.Get("Ref")
			count++
		}
	}
	if count > 1 {
		return ""
	}
	return column
}

func (g *columns) declaration(defaultLocale string) table.Declaration {
	d := table.Declaration{Key: cmp.Or(g.called("code"), g.key, g.Names[0])}
	for i, name := range g.Names {
		table.Put(&d.Localized, name, g.locales[i] != "")
	}
	d.Label = g.localized(d.Key, "label", "name", "title")
	d.Description = g.localized(d.Key, "description", "definition")
	if name := g.called("label", "name", "title"); name != "" && d.Label[defaultLocale] == "" {
		table.Put(&d.Label, defaultLocale, name)
	}
	if name := g.called("description"); name != "" && d.Description[defaultLocale] == "" {
		table.Put(&d.Description, defaultLocale, name)
	}
	if len(d.Label) == 0 && len(d.Description) == 0 {
		d.Label = g.localized(d.Key, "")
	}
	return d
}

// called finds the column without a language whose id or short name is the earliest of the words.
func (g *columns) called(words ...string) string {
	for _, word := range words {
		for i, name := range g.Names {
			if g.locales[i] == "" && strings.Contains(g.words[i], "/"+word+"/") {
				return name
			}
		}
	}
	return ""
}

// localized picks a column other than code for each declared language: by the
// earliest word, and one that is called so before one that only has the word.
func (g *columns) localized(code string, words ...string) (byLocale map[string]string) {
	for _, word := range words {
		for _, sought := range []string{"/" + word + "/", word} {
			for i, name := range g.Names {
				if locale := g.locales[i]; locale != "" && name != code && byLocale[locale] == "" && strings.Contains(g.words[i], sought) {
					table.Put(&byLocale, locale, name)
				}
			}
		}
	}
	return byLocale
}

func (g *columns) readRows(x *xmlwalk.Reader, yield func(table.Row, error) bool) {
	r := table.Row{Cells: make([]string, len(g.Names))}
	if _, ok := x.Next(0); ok && x.Enter("SimpleCodeList") {
		for name := range x.Children() {
			if name != "Row" {
				continue
			}
			r.Number++
			if r.Number > refdata.MaxImportEntries {
				x.Err = table.TooManyRows()
			}
			g.readValues(x, r)
			if x.Err == nil && !yield(r, nil) {
				return
			}
		}
	}
	x.Finish()
	if x.Err != nil {
		yield(table.Row{}, table.Malformed(r.Number, "XML", x.Err))
	}
}

func (g *columns) readValues(x *xmlwalk.Reader, r table.Row) {
	clear(r.Cells)
	column := -1
	for name, attrs := range x.Children() {
		if name != "Value" {
			continue
		}
		// A value that names no column is in the one after the last value's.
		column++
		known, ref := column < len(r.Cells), attrs.Get("ColumnRef")
		if ref != "" {
			column, known = g.Index[ref]
		}
		if !known {
			x.Err = table.Refuse(r.Number, table.WholeFile, "a value is in a column that the list does not define: %.80q", ref)
			return
		}
		for kind := range x.Children() {
			if kind == "SimpleValue" || kind == "ComplexValue" {
				r.Cells[column] = xmlwalk.Unwrap(x.Text())
			}
		}
	}
}
