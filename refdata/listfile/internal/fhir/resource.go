package fhir

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// resource is the parts of a CodeSystem that are read.
type resource struct {
	Language   string               `json:"language"`
	Content    string               `json:"content"`
	Properties []propertyDefinition `json:"property"`
	Concepts   []concept            `json:"concept"`
}

type propertyDefinition struct {
	Code string `json:"code"`
	URI  string `json:"uri"`
}

type concept struct {
	Code              string        `json:"code"`
	Display           string        `json:"display"`
	DisplayElement    *element      `json:"_display"`
	Definition        string        `json:"definition"`
	DefinitionElement *element      `json:"_definition"`
	Designations      []designation `json:"designation"`
	Properties        []property    `json:"property"`
	Concepts          []concept     `json:"concept"`
}

// element holds the extensions of a text.
type element struct {
	Extensions []extension `json:"extension"`
}

type extension struct {
	URL        string      `json:"url"`
	Code       string      `json:"valueCode"`
	String     string      `json:"valueString"`
	Markdown   string      `json:"valueMarkdown"`
	Extensions []extension `json:"extension"`
}

const translationURL = "http://hl7.org/fhir/StructureDefinition/translation"

// adoptTranslations makes designations of the translations that extensions give.
func (c *concept) adoptTranslations() {
	c.Designations = append(c.Designations, c.DisplayElement.translations(displayUse)...)
	c.Designations = append(c.Designations, c.DefinitionElement.translations(definitionUse)...)
}

func (e *element) translations(use string) (found []designation) {
	if e == nil {
		return nil
	}
	for _, translation := range e.Extensions {
		if translation.URL != translationURL {
			continue
		}
		var d designation
		d.Use.Code = use
		for _, part := range translation.Extensions {
			switch part.URL {
			case "lang":
				d.Language = part.Code
			case "content":
				d.Value = cmp.Or(part.String, part.Markdown)
			}
		}
		found = append(found, d)
	}
	return found
}

type designation struct {
	Language string `json:"language"`
	Value    string `json:"value"`
	Use      struct {
		Code string `json:"code"`
	} `json:"use"`
}

const (
	displayUse    = "display"
	definitionUse = "definition"
)

func (d designation) isDefinition() bool { return d.Use.Code == definitionUse }

// rank puts the best label of a language first, and definitions last. A
// designation with any other use, such as a synonym, is a label only for want of one.
func (d designation) rank() int {
	switch d.Use.Code {
	case displayUse, "preferredForLanguage":
		return 0
	case "":
		return 1
	case definitionUse:
		return 3
	}
	return 2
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
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		switch key := token.String(); {
		case key == "code":
			err = json.UnmarshalDecode(dec, &p.code)
		case strings.HasPrefix(key, "value"):
			err = json.UnmarshalDecode(dec, &p.value)
		default:
			err = dec.SkipValue()
		}
		if err != nil {
			return err
		}
	}
}

// text is a string's text, a Coding's code, and any other value as written.
func (p property) text() string {
	switch p.value.Kind() {
	case 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, p.value) // the decoder has checked it
		return string(text)
	case '{':
		var coding struct {
			Code string `json:"code"`
		}
		if json.Unmarshal(p.value, &coding) == nil && coding.Code != "" {
			return coding.Code
		}
	}
	return string(p.value)
}
