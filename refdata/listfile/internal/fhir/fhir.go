// Package fhir reads a FHIR CodeSystem in JSON. Only listfile imports it.
package fhir

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// The columns that every CodeSystem has, in their order.
const (
	codeColumn = iota
	displayColumn
	definitionColumn
	parentColumn
	deprecatedColumn
	headingColumn
)

var fixedColumns = []string{"code", "display", "definition", "parent", "deprecated", "heading"}

const (
	retirementColumn = "retirement"
	propertiesColumn = "properties"
	// otherParentsKey is the metadata key of the parents after a concept's first.
	otherParentsKey = "otherParents"
	// maxDetails bounds designations and properties, since a CodeSystem is held whole.
	maxDetails = 3_000_000
)

// system is a CodeSystem and the table that it makes.
type system struct {
	resource
	table.ColumnSet
	meanings   map[string]meaning     // by a property's code
	translated map[string]translation // by locale
	keys       []string               // of the metadata, sorted
	parents    map[string][]string    // by code, as others' child properties give them
	nested     bool
	count      int
}

// translation names the columns of one language.
type translation struct{ display, definition string }

// Tables returns the one table of a CodeSystem.
func Tables(text table.Text) ([]table.Table, error) {
	s := &system{}
	if err := s.decode(text); err != nil {
		return nil, err
	}
	if len(s.Concepts) == 0 || s.Content == "supplement" {
		return nil, table.Refuse(0, table.WholeFile, "is a FHIR CodeSystem that defines no concepts (its content is %.40q)", s.Content)
	}
	locale, err := table.DeclaredLocale(s.Language)
	if err != nil {
		return nil, table.Refuse(0, "language", "%s", err)
	}
	s.Language = locale
	s.meanings = meaningsOf(s.Properties)
	if err := s.survey(); err != nil {
		return nil, err
	}
	t := table.Table{Columns: s.Names, Size: s.count, Declared: s.declaration, Locale: locale, Verbatim: true, Rows: s.rows}
	for _, name := range s.Names {
		table.Put(&t.Implied, name, strings.HasPrefix(name, propertyColumn(""))) // they are in the metadata too
	}
	if s.Content == "fragment" || s.Content == "example" {
		t.Notes = append(t.Notes, "The CodeSystem says that it holds only some of its concepts.")
	}
	if slices.Contains(s.keys, otherParentsKey) {
		t.Notes = append(t.Notes, "A code has one parent. A concept's further parents are in its metadata, as "+otherParentsKey+".")
	}
	return []table.Table{t}, nil
}

func (s *system) decode(text table.Text) error {
	var concepts, details int
	tooDetailed := table.TooLarge(0, "has more than %d designations and properties", maxDetails)
	limits := json.WithUnmarshalers(json.JoinUnmarshalers(
		table.CountInto[concept](&concepts, refdata.MaxImportEntries, table.TooManyRows()),
		table.CountInto[designation](&details, maxDetails, tooDetailed),
		table.CountInto[property](&details, maxDetails, tooDetailed),
		table.CountInto[extension](&details, maxDetails, tooDetailed),
		table.CountInto[propertyDefinition](&details, maxDetails, tooDetailed),
	))
	if err := json.UnmarshalRead(text(), &s.resource, limits); err != nil {
		return table.MalformedJSON(text, err)
	}
	return nil
}

// walk visits each concept with the code that it is nested in, until visit returns false.
func walk(concepts []concept, outer string, visit func(c *concept, outer string) bool) bool {
	for i := range concepts {
		if c := &concepts[i]; !visit(c, outer) || !walk(c.Concepts, c.Code, visit) {
			return false
		}
	}
	return true
}

// survey finds the columns: the fixed ones, the designations' and the properties'.
func (s *system) survey() (err error) {
	for _, name := range fixedColumns {
		s.Add(name)
	}
	s.translated = map[string]translation{}
	s.parents = map[string][]string{}
	keys := map[string]bool{}
	walk(s.Concepts, "", func(c *concept, _ string) bool {
		s.count++
		s.nested = s.nested || len(c.Concepts) > 0
		s.surveyProperties(c, keys)
		err = s.surveyDesignations(c)
		return err == nil && len(s.Names) <= table.MaxColumns
	})
	walk(s.Concepts, "", func(c *concept, outer string) bool {
		if _, others := s.parentsOf(c, outer); len(others) > 0 {
			keys[otherParentsKey] = true
		}
		return !keys[otherParentsKey]
	})
	s.keys = slices.Sorted(maps.Keys(keys))
	if len(s.keys) > 0 {
		s.Add(propertiesColumn)
	}
	if len(s.Names) > table.MaxColumns || s.count*len(s.Names) > table.MaxCells {
		return table.TooLarge(0, "has too many different languages and properties")
	}
	return err
}

func propertyColumn(code string) string { return "property." + code }

// surveyProperties adds to keys those that become metadata.
func (s *system) surveyProperties(c *concept, keys map[string]bool) {
	for _, p := range c.Properties {
		switch meaning := s.meanings[p.code]; {
		case meaning == namesChild:
			s.parents[p.text()] = append(s.parents[p.text()], c.Code)
		case meaning != namesParent && p.code != "" && p.value != nil:
			keys[p.code] = true
			s.Add(propertyColumn(p.code))
			if meaning == retirementDate {
				s.Add(retirementColumn)
			}
		}
	}
}

// surveyDesignations passes over those without a language, which are synonyms.
func (s *system) surveyDesignations(c *concept) error {
	c.adoptTranslations()
	for i := range c.Designations {
		d := &c.Designations[i]
		locale, err := table.DeclaredLocale(d.Language)
		if err != nil {
			return table.Refuse(s.count, "designation.language", "%s", err)
		}
		d.Language = locale
		if locale == "" {
			continue
		}
		t := s.translated[locale]
		if d.isDefinition() {
			t.definition = "definition_" + locale
			s.Add(t.definition)
		} else {
			t.display = "display_" + locale
			s.Add(t.display)
		}
		s.translated[locale] = t
	}
	return nil
}

func (s *system) declaration(defaultLocale string) table.Declaration {
	d := table.Declaration{
		Complete: true, Key: s.Names[codeColumn], CodeStandsIn: s.Names[displayColumn],
		Parent: s.Names[parentColumn], Deprecated: s.Names[deprecatedColumn], Heading: s.Names[headingColumn],
		Label: map[string]string{}, Description: map[string]string{},
	}
	if len(s.keys) > 0 {
		d.Metadata = propertiesColumn
	}
	if slices.Contains(s.Names, retirementColumn) {
		d.ValidTo = retirementColumn
	}
	for locale, t := range s.translated {
		if t.display != "" {
			d.Label[locale] = t.display
			if t.definition != "" {
				d.Description[locale] = t.definition
			}
		}
	}
	// The displays are in the declared language. Undeclared, they are taken for
	// the set's own, unless that is a translation: then for English.
	locale := s.Language
	if locale == "" && d.Label[defaultLocale] != "" {
		locale = "en"
	} else if locale == "" || table.BaseLanguage(locale) == defaultLocale {
		locale = defaultLocale
	}
	d.Label[locale] = s.Names[displayColumn]
	d.Description[locale] = s.Names[definitionColumn]
	return d
}

func (s *system) rows(yield func(table.Row, error) bool) {
	r := table.Row{Cells: make([]string, len(s.Names))}
	walk(s.Concepts, "", func(c *concept, outer string) bool {
		r.Number++
		clear(r.Cells)
		parent, otherParents := s.parentsOf(c, outer)
		r.Cells[codeColumn] = c.Code
		r.Cells[displayColumn] = c.Display
		r.Cells[definitionColumn] = c.Definition
		r.Cells[parentColumn] = parent
		s.fillTranslations(r.Cells, c)
		s.fillProperties(r.Cells, c)
		if len(s.keys) > 0 {
			r.Cells[s.Index[propertiesColumn]] = s.metadata(c, otherParents)
		}
		return yield(r, nil)
	})
}

// parentsOf gives a concept's parent: the one that it is nested in, else the
// first that it names, else, in a flat system, the first that names it.
func (s *system) parentsOf(c *concept, outer string) (parent string, others []string) {
	if len(c.Properties) == 0 && len(s.parents) == 0 {
		return outer, nil
	}
	for _, p := range c.Properties {
		if s.meanings[p.code] == namesParent {
			others = append(others, p.text())
		}
	}
	named := len(others) > 0
	others = append(others, s.parents[c.Code]...)
	parent = outer
	if parent == "" && len(others) > 0 && (named || !s.nested) {
		parent = others[0]
	}
	others = slices.DeleteFunc(others, func(code string) bool { return code == parent || code == "" })
	slices.Sort(others)
	return parent, slices.Compact(others)
}

func (s *system) fillTranslations(cells []string, c *concept) {
	slices.SortStableFunc(c.Designations, func(a, b designation) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, d := range c.Designations {
		if d.Language == "" {
			continue
		}
		t := s.translated[d.Language]
		column := s.Index[t.display]
		if d.isDefinition() {
			if t.display != "" && cells[column] == "" {
				continue // a description cannot stand without its label
			}
			column = s.Index[t.definition]
		}
		cells[column] = cmp.Or(cells[column], d.Value)
	}
}

func (s *system) fillProperties(cells []string, c *concept) {
	if len(c.Properties) == 0 {
		return
	}
	for _, p := range c.Properties {
		if column, ok := s.Index[propertyColumn(p.code)]; ok {
			cells[column] = cmp.Or(cells[column], p.text())
		}
	}
	state := s.stateOf(c)
	if state.inactive {
		cells[deprecatedColumn] = "true"
	}
	if state.heading {
		cells[headingColumn] = "true"
	}
	if state.lastInForce != "" {
		cells[s.Index[retirementColumn]] = state.lastInForce
	}
}

// metadata has a repeated property as an array, and null for one that the
// concept lacks, which clears what an earlier release gave it.
func (s *system) metadata(c *concept, otherParents []string) string {
	values := map[string][]string{}
	for _, p := range c.Properties {
		if p.value != nil {
			values[p.code] = append(values[p.code], string(p.value))
		}
	}
	for _, code := range otherParents {
		values[otherParentsKey] = append(values[otherParentsKey], string(table.AppendString(nil, code)))
	}
	text := []byte{'{'}
	for _, key := range s.keys {
		text = table.AppendKey(text, key)
		switch found := values[key]; {
		case len(found) == 0:
			text = append(text, "null"...)
		case len(found) == 1 && key != otherParentsKey:
			text = append(text, found[0]...)
		default:
			text = append(text, "["+strings.Join(found, ",")+"]"...)
		}
	}
	return string(append(text, '}'))
}
