package listfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxArrays = 1000

// jsonTables reads the whole file at once, since any record can bring a new column.
func (s *source) jsonTables() (Format, []table, error) {
	s.reporting = true
	dec := jsontext.NewDecoder(s.text())
	arrays, resourceType, err := readArrays(dec, s.sampling)
	if err == nil && resourceType == "" {
		if _, err = dec.ReadToken(); errors.Is(err, io.EOF) {
			err = nil
		} else if err == nil {
			err = refuse(0, wholeFile, "holds more than one JSON value: put the records in one array")
		}
	}
	switch {
	case err != nil:
		return "", nil, s.jsonError(err)
	case resourceType == "CodeSystem":
		tables, err := s.fhirTables()
		return FHIR, tables, err
	case resourceType != "":
		return "", nil, refuse(0, wholeFile, "is a FHIR %.40q; of FHIR resources, only a CodeSystem is read", resourceType)
	case len(arrays) == 0:
		return "", nil, refuse(0, wholeFile, `holds no array of records, such as [{"code":"A","name":"…"}], bare or under a key`)
	}
	return JSON, arrays, nil
}

// readArrays finds the arrays of records, bare or under a key. It stops early at a FHIR resource.
func readArrays(dec *jsontext.Decoder, sampling bool) (arrays []table, resourceType string, err error) {
	records := 0
	read := func(key string) error {
		if dec.PeekKind() != '[' {
			return dec.SkipValue()
		}
		a := &recordArray{sampling: sampling}
		if err := a.read(dec); err != nil || len(a.names) == 0 {
			return err
		}
		if records += len(a.records); records > maxLines {
			return tooManyRows()
		}
		if arrays = append(arrays, a.table(key)); len(arrays) > maxArrays {
			return tooLarge(0, "has more than %d arrays of records", maxArrays)
		}
		return nil
	}
	if dec.PeekKind() != '{' {
		err = read("")
		return arrays, "", err
	}
	errResource := errors.New("a FHIR resource")
	err = eachMember(dec, func(key string) error {
		if key == "resourceType" && dec.PeekKind() == '"' {
			return cmp.Or(json.UnmarshalDecode(dec, &resourceType), errResource)
		}
		return read(key)
	})
	if errors.Is(err, errResource) {
		err = nil
	}
	return arrays, resourceType, err
}

// eachMember calls read, which consumes the value, for each key of an object.
func eachMember(dec *jsontext.Decoder, read func(key string) error) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for count := 1; ; count++ {
		key, err := dec.ReadToken()
		if err != nil || key.Kind() == '}' {
			return err
		}
		if count > maxColumns {
			return tooLarge(0, "has an object with more than %d keys; a list is an array of records", maxColumns)
		}
		if err := read(key.String()); err != nil {
			return err
		}
	}
}

// jsonError names the line, which a person can find.
func (s *source) jsonError(err error) error {
	if errors.Is(err, io.EOF) {
		return refuse(0, wholeFile, "is empty")
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return textError(0, "JSON", err)
	}
	s.reporting = false
	line, before, block := 1, io.LimitReader(s.text(), syntax.ByteOffset), make([]byte, 32<<10)
	for more := true; more; {
		n, err := before.Read(block)
		line, more = line+bytes.Count(block[:n], []byte("\n")), err == nil
	}
	return textError(0, "JSON", fmt.Errorf("line %d: %w", line, syntax.Err))
}

// appendCell adds a string's text, nothing for null, and any other value as
// written. A decoder has checked the value.
func appendCell(text []byte, value jsontext.Value) []byte {
	switch value.Kind() {
	case 'n':
	case '"':
		text, _ = jsontext.AppendUnquote(text, value)
	case '{', '[':
		text, _ = jsontext.AppendFormat(text, value, jsontext.PreserveRawStrings(true))
	default:
		text = append(text, value...)
	}
	return text
}

func cellText(value jsontext.Value) string { return string(appendCell(make([]byte, 0, 64), value)) }

// appendKey starts the next member of the object that text holds so far.
func appendKey(text []byte, key string) []byte {
	if len(text) > 1 {
		text = append(text, ',')
	}
	return append(appendString(text, key), ':')
}

func appendString(text []byte, s string) []byte {
	text, _ = jsontext.AppendQuote(text, s) // it fails only on invalid UTF-8, which no reader yields and no code holds
	return text
}
