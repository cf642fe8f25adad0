package listfile

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata"
)

// codeSystem is a FHIR CodeSystem and the table that it makes.
type codeSystem struct {
	Language string    `json:"language"`
	Content  string    `json:"content"`
	Concepts []concept `json:"concept"`

	columnSet    `json:"-"`
	translated   map[string]translation // by locale
	properties   []string               // those that become metadata, sorted
	parentOf     map[string]string      // by child properties, where nothing is nested
	nested       bool
	count, links int
}

type translation struct{ display, definition string }

type concept struct {
	Code         string        `json:"code"`
	Display      string        `json:"display"`
	Definition   string        `json:"definition"`
	Designations []designation `json:"designation"`
	Properties   []property    `json:"property"`
	Concepts     []concept     `json:"concept"`
}

type designation struct {
	Language string `json:"language"`
	Value    string `json:"value"`
	Use      struct {
		Code string `json:"code"`
	} `json:"use"`
}

// property has its value under a key that names the type, such as valueCode.
type property struct {
	code  string
	value jsontext.Value
}

func (p *property) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return errors.New("a property must be an object")
	}
	return eachMember(dec, func(key string) error {
		switch {
		case key == "code":
			return json.UnmarshalDecode(dec, &p.code)
		case strings.HasPrefix(key, "value"):
			return json.UnmarshalDecode(dec, &p.value)
		}
		return dec.SkipValue()
	})
}

func (p property) namesParent() bool { return p.code == "parent" || p.code == "subsumedBy" }
func (p property) namesChild() bool  { return p.code == "child" }

func (p property) retires() bool {
	switch value := cellText(p.value); p.code {
	case "status":
		return value == "retired" || value == "deprecated" || value == "inactive"
	case "inactive", "deprecated":
		return value != "false" // true or a date
	}
	return false
}

const (
	displayColumn    = "display"
	definitionColumn = "definition"
	propertiesColumn = "properties"
)

// maxDetails bounds designations and properties, since a CodeSystem is held whole.
const maxDetails = 3_000_000

func (s *source) fhirTables() ([]table, error) {
	var system codeSystem
	var concepts, details int
	tooDetailed := tooLarge(0, "has more than %d designations and properties", maxDetails)
	limit := json.WithUnmarshalers(json.JoinUnmarshalers(
		countInto[concept](&concepts, refdata.MaxImportEntries, tooManyRows()),
		countInto[designation](&details, maxDetails, tooDetailed),
		countInto[property](&details, maxDetails, tooDetailed),
	))
	if err := json.UnmarshalRead(s.text(), &system, limit); err != nil {
		if past, ok := errors.AsType[sizeError](err); ok {
			return nil, past
		}
		return nil, s.jsonError(err)
	}
	if len(system.Concepts) == 0 || system.Content == "supplement" {
		return nil, refuse(0, wholeFile, "is a FHIR CodeSystem that defines no concepts (its content is %.40q)", system.Content)
	}
	var err error
	if system.Language, err = declaredLocale(system.Language); err != nil {
		return nil, refuse(0, "language", "%s", err)
	}
	if err := system.survey(); err != nil {
		return nil, err
	}
	t := table{columns: system.names, own: system.mapping, locale: system.Language, codeNames: true}
	if system.Content == "fragment" || system.Content == "example" {
		t.notes = append(t.notes, "The CodeSystem says that it holds only some of its concepts.")
	}
	if system.nested && system.links > 0 {
		t.notes = append(t.notes, "A code has one parent: the concept that it is nested in. Further parents, given as properties, are not read.")
	}
	t.rows = func(yield func(row, error) bool) {
		r := row{cells: make([]string, len(system.names))}
		walk(system.Concepts, "", func(c *concept, parent string) bool {
			r.number++
			system.fill(r.cells, c, parent)
			return yield(r, nil)
		})
	}
	return []table{t}, nil
}

// countInto stops decoding at too many Ts, and otherwise leaves it to the default.
func countInto[T any](count *int, most int, past error) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(*jsontext.Decoder, *T) error {
		if *count++; *count > most {
			return past
		}
		return errors.ErrUnsupported
	})
}

func walk(concepts []concept, parent string, visit func(c *concept, parent string) bool) bool {
	for i := range concepts {
		if c := &concepts[i]; !visit(c, parent) || !walk(c.Concepts, c.Code, visit) {
			return false
		}
	}
	return true
}

// survey finds the columns: the fixed ones, the designations' and the properties'.
func (s *codeSystem) survey() (err error) {
	for _, name := range []string{codeColumn, displayColumn, definitionColumn, parentColumn, deprecatedColumn} {
		s.add(name)
	}
	s.translated, s.parentOf = map[string]translation{}, map[string]string{}
	properties := map[string]bool{}
	walk(s.Concepts, "", func(c *concept, _ string) bool {
		s.count++
		s.nested = s.nested || len(c.Concepts) > 0
		for i := range c.Designations {
			if err = s.surveyDesignation(&c.Designations[i]); err != nil {
				err = refuse(s.count, "designation.language", "%s", err)
				return false
			}
		}
		for _, p := range c.Properties {
			switch {
			case p.namesChild():
				child := cellText(p.value)
				s.parentOf[child] = cmp.Or(s.parentOf[child], c.Code)
				s.links++
			case p.namesParent():
				s.links++
			case p.code != "" && p.value != nil:
				properties[p.code] = true
				s.add(propertyColumn(p.code))
			}
		}
		return len(s.names) <= maxColumns
	})
	if s.properties = sortedKeys(properties); len(properties) > 0 {
		s.add(propertiesColumn)
	}
	if len(s.names) > maxColumns || s.count*len(s.names) > maxCells {
		return tooLarge(0, "has too many different languages and properties")
	}
	return err
}

func propertyColumn(code string) string { return "property." + code }

// surveyDesignation passes over one without a language, which is a synonym.
func (s *codeSystem) surveyDesignation(d *designation) (err error) {
	if d.Language, err = declaredLocale(d.Language); d.Language == "" {
		return err
	}
	t := s.translated[d.Language]
	if d.Use.Code == definitionColumn {
		t.definition = definitionColumn + "_" + d.Language
		s.add(t.definition)
	} else {
		t.display = displayColumn + "_" + d.Language
		s.add(t.display)
	}
	s.translated[d.Language] = t
	return nil
}

func (s *codeSystem) mapping(defaultLocale string) Mapping {
	m := Mapping{Code: codeColumn, Parent: parentColumn, Deprecated: deprecatedColumn, Label: map[string]string{}, Description: map[string]string{}}
	if len(s.properties) > 0 {
		m.Metadata = propertiesColumn
	}
	for locale, t := range s.translated {
		if t.display != "" {
			m.Label[locale] = t.display
			if t.definition != "" {
				m.Description[locale] = t.definition
			}
		}
	}
	// The displays are in the declared language. Undeclared, they are taken for
	// the set's own, unless that is a translation: then for English.
	locale := s.Language
	if locale == "" && m.Label[defaultLocale] != "" {
		locale = fallbackLocale
	} else if locale == "" || baseLanguage(locale) == defaultLocale {
		locale = defaultLocale
	}
	m.Label[locale], m.Description[locale] = displayColumn, definitionColumn
	return m
}

func (s *codeSystem) fill(cells []string, c *concept, parent string) {
	clear(cells)
	cell := func(name string) *string { return &cells[s.index[name]] }
	*cell(codeColumn), *cell(displayColumn), *cell(definitionColumn) = c.Code, c.Display, c.Definition
	for _, d := range c.Designations {
		if d.Language == "" {
			continue
		}
		into := s.translated[d.Language].display
		if d.Use.Code == definitionColumn {
			into = s.translated[d.Language].definition
		}
		if *cell(into) == "" || d.Use.Code == "display" || d.Use.Code == "preferredForLanguage" {
			*cell(into) = d.Value
		}
	}
	// A description cannot stand without its label.
	for _, d := range c.Designations {
		if t := s.translated[d.Language]; t.display != "" && t.definition != "" && *cell(t.display) == "" {
			*cell(t.definition) = ""
		}
	}
	for _, p := range c.Properties {
		if p.retires() {
			*cell(deprecatedColumn) = "true"
		}
		if p.namesParent() && parent == "" {
			parent = cellText(p.value)
		}
		if column, ok := s.index[propertyColumn(p.code)]; ok && cells[column] == "" {
			cells[column] = cellText(p.value)
		}
	}
	if !s.nested {
		parent = cmp.Or(parent, s.parentOf[c.Code])
	}
	*cell(parentColumn) = parent
	if len(s.properties) > 0 {
		*cell(propertiesColumn) = s.metadata(c)
	}
}

// metadata has a repeated property as an array, and null for one that the
// concept lacks, which clears what an earlier release gave it.
func (s *codeSystem) metadata(c *concept) string {
	values := map[string][][]byte{}
	for _, p := range c.Properties {
		if p.value != nil {
			values[p.code] = append(values[p.code], p.value)
		}
	}
	text := []byte{'{'}
	for _, code := range s.properties {
		switch text = appendKey(text, code); len(values[code]) {
		case 0:
			text = append(text, "null"...)
		case 1:
			text = append(text, values[code][0]...)
		default:
			text = slices.Concat(text, []byte("["), bytes.Join(values[code], []byte(",")), []byte("]"))
		}
	}
	return string(append(text, '}'))
}
