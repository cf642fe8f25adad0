package records

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// FHIRResource is the error of [JSON] for a FHIR resource, and holds its type.
type FHIRResource string

func (r FHIRResource) Error() string { return "a FHIR " + string(r) }

// JSON returns the tables of a JSON file. sheet is the one that will be asked for, if any.
func JSON(file table.Text, sheet string) ([]table.Table, error) {
	p := &jsonParser{document: &document{}}
	dec := jsontext.NewDecoder(file())
	err := p.parse(dec)
	if err == nil {
		err = expectEnd(dec)
	}
	if resource, ok := errors.AsType[FHIRResource](err); ok {
		return nil, resource
	}
	if err != nil {
		return nil, table.MalformedJSON(file, err)
	}
	return p.tables(sheet)
}

func expectEnd(dec *jsontext.Decoder) error {
	switch _, err := dec.ReadToken(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return table.Refuse(0, table.WholeFile, "holds more than one JSON value, as JSON Lines does: put the records in one array")
}

type jsonParser struct {
	*document
	name, scratch []byte // the key and the text of the value being read
	labels        []entryLabel
	entries       int
}

// parse reads one value, whose key is in p.name.
func (p *jsonParser) parse(dec *jsontext.Decoder) error {
	switch dec.PeekKind() {
	case '{':
		return p.parseMembers(dec, object, '}')
	case '[':
		return p.parseMembers(dec, array, ']')
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	p.addRaw(p.name, raw)
	return p.err
}

func (p *jsonParser) addRaw(key []byte, raw jsontext.Value) {
	switch raw.Kind() {
	case 0, 'n':
		p.add(null, key, nil)
	case '"':
		p.scratch = unquote(p.scratch[:0], raw)
		p.add(text, key, p.scratch)
	case '{', '[':
		p.add(opaque, key, raw)
	default:
		p.add(literal, key, raw)
	}
}

// unquote adds the text of a string that the decoder has checked.
func unquote(out []byte, quoted jsontext.Value) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return append(out, quoted[1:len(quoted)-1]...)
	}
	out, _ = jsontext.AppendUnquote(out, quoted)
	return out
}

func (p *jsonParser) parseMembers(dec *jsontext.Decoder, k kind, closing jsontext.Kind) error {
	p.add(k, p.name, nil)
	_, err := dec.ReadToken()
	for err == nil && p.err == nil && dec.PeekKind() != closing {
		p.name = p.name[:0]
		if k == object {
			err = p.parseMember(dec)
		} else {
			err = p.parse(dec)
		}
	}
	if err != nil {
		return err
	}
	if p.err != nil {
		return p.err
	}
	p.close()
	_, err = dec.ReadToken()
	return err
}

func (p *jsonParser) parseMember(dec *jsontext.Decoder) error {
	quoted, err := dec.ReadValue()
	if err != nil {
		return err
	}
	p.name = unquote(p.name, quoted)
	switch {
	case string(p.name) == "resourceType" && len(p.open) == 1 && dec.PeekKind() == '"':
		var resource FHIRResource
		if err := json.UnmarshalDecode(dec, &resource); err != nil {
			return err
		}
		return resource
	case string(p.name) == "labels" && p.inEntry() && dec.PeekKind() == '[':
		return p.parseLabels(dec)
	case string(p.name) == "metadata" && p.inEntry() && p.export:
		raw, err := dec.ReadValue()
		p.addRaw(p.name, raw)
		return err
	}
	return p.parse(dec)
}

// inEntry reports whether the open object stands where an export has its codes:
// in the top array, or in an array of the top object.
func (p *jsonParser) inEntry() bool {
	depth := len(p.open)
	return (depth == 2 || depth == 3) && p.kind(p.open[depth-2]) == array
}

type entryLabel struct {
	Locale      string         `json:"locale"`
	Label       jsontext.Value `json:"label"`
	Description jsontext.Value `json:"description"`
}

// parseLabels gives the labels of an export's entry the columns that they have in CSV.
func (p *jsonParser) parseLabels(dec *jsontext.Decoder) error {
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if len(raw) > table.MaxRowBytes {
		return table.TooLarge(0, "has a value longer than %d MiB", table.MaxRowBytes>>20)
	}
	if json.Unmarshal(raw, &p.labels) != nil || len(p.labels) == 0 || p.labels[0].Locale == "" || p.labels[0].Label == nil && p.labels[0].Description == nil {
		return p.parse(jsontext.NewDecoder(bytes.NewBuffer(raw)))
	}
	p.export = true
	p.entries++
	for _, label := range p.labels {
		locale, err := refdata.CanonicalLocale(strings.TrimSpace(label.Locale))
		if err != nil {
			return table.Refuse(p.entries, "labels", "the locale %s", err)
		}
		p.addRaw([]byte("label_"+locale), label.Label)
		if label.Description != nil {
			p.addRaw([]byte("description_"+locale), label.Description)
		}
	}
	return nil
}
