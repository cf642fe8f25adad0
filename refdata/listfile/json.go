package listfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata"
)

// recordArray is an array of records, whose keys are its columns.
type recordArray struct {
	columnSet
	key     string
	start   int64 // of the opening bracket, in the decoded text
	entries bool  // the records list their labels, as an export does
}

const (
	maxArrays = 1000
	// maxCells bounds records times keys, which is the work of reading them.
	maxCells = 1 << 28
)

// jsonTables goes through the file once to learn its arrays and their keys.
func (s *source) jsonTables() (Format, []table, error) {
	dec := jsontext.NewDecoder(s.text())
	arrays, resourceType, err := surveyJSON(dec)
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
	var tables []table
	for _, a := range arrays {
		t := table{sheet: a.key, columns: append([]string{}, a.names...), export: a.entries, rows: func(yield func(row, error) bool) {
			if err := a.readRows(s.text(), yield); err != nil {
				yield(row{}, s.jsonError(err))
			}
		}}
		if a.entries {
			t.own = a.entryMapping
		}
		tables = append(tables, t)
	}
	return JSON, tables, nil
}

func (a *recordArray) entryMapping(defaultLocale string) Mapping {
	h := newHeader(0, a.names)
	m := h.plain(defaultLocale)
	m.Metadata = h.first("metadata")
	return m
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
	line, before, block := 1, io.LimitReader(s.text(), syntax.ByteOffset), make([]byte, 32<<10)
	for more := true; more; {
		n, err := before.Read(block)
		line, more = line+bytes.Count(block[:n], []byte("\n")), err == nil
	}
	return textError(0, "JSON", fmt.Errorf("line %d: %w", line, syntax.Err))
}

// surveyJSON stops early at a FHIR resource.
func surveyJSON(dec *jsontext.Decoder) (arrays []*recordArray, resourceType string, err error) {
	survey := func(key string) error {
		a, err := surveyArray(dec, key)
		if a != nil {
			arrays = append(arrays, a)
		}
		if len(arrays) > maxArrays {
			return tooLarge(0, "has more than %d arrays of records", maxArrays)
		}
		return err
	}
	if dec.PeekKind() != '{' {
		err = survey("")
		return arrays, "", err
	}
	errResource := errors.New("a FHIR resource")
	err = eachMember(dec, func(key string) error {
		if key == "resourceType" && dec.PeekKind() == '"' {
			return cmp.Or(json.UnmarshalDecode(dec, &resourceType), errResource)
		}
		return survey(key)
	})
	if errors.Is(err, errResource) {
		err = nil
	}
	return arrays, resourceType, err
}

// surveyArray reads one value, and returns nil unless it is an array of records.
func surveyArray(dec *jsontext.Decoder, key string) (*recordArray, error) {
	if dec.PeekKind() != '[' {
		return nil, dec.SkipValue()
	}
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	a := &recordArray{key: key, start: dec.InputOffset() - 1}
	for count := 1; dec.PeekKind() != ']'; count++ {
		var err error
		if dec.PeekKind() == '{' {
			err = a.readRecord(dec, func(name string, _ jsontext.Value) { a.add(name) })
		} else {
			err = dec.SkipValue()
		}
		switch {
		case err != nil:
			return nil, err
		case count > refdata.MaxImportEntries && len(a.names) > 0:
			return nil, tooManyRows()
		case count*len(a.names) > maxCells:
			return nil, tooLarge(count, "has too many different keys for so many records")
		}
	}
	if _, err := dec.ReadToken(); err != nil || len(a.names) == 0 {
		return nil, err
	}
	return a, nil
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

// readRecord emits a record's cells. The members of an object in it are cells
// too, such as name.fr, and so are the labels of an entry.
func (a *recordArray) readRecord(dec *jsontext.Decoder, emit func(name string, value jsontext.Value)) error {
	return eachMember(dec, func(key string) error {
		value, err := dec.ReadValue()
		switch {
		case err != nil:
			return err
		case len(value) > maxRowBytes:
			return tooLarge(0, "has a value longer than %d MiB", maxRowBytes>>20)
		case len(a.names) > maxColumns:
			return tooManyColumns(0)
		case key == "labels" && value.Kind() == '[' && emitLabels(value, emit):
			a.entries = true
			return nil
		}
		emit(key, value)
		if value.Kind() != '{' || key == "metadata" && a.entries {
			return nil
		}
		inner := jsontext.NewDecoder(bytes.NewBuffer(value))
		return eachMember(inner, func(member string) error {
			value, err := inner.ReadValue()
			emit(key+"."+member, value)
			return err
		})
	})
}

func emitLabels(list jsontext.Value, emit func(name string, value jsontext.Value)) bool {
	var labels []struct {
		Locale      string         `json:"locale"`
		Label       jsontext.Value `json:"label"`
		Description jsontext.Value `json:"description"`
	}
	if json.Unmarshal(list, &labels) != nil || len(labels) == 0 || labels[0].Locale == "" {
		return false
	}
	for _, label := range labels {
		emit(labelPrefix+label.Locale, label.Label)
		if label.Description != nil {
			emit(descriptionPrefix+label.Locale, label.Description)
		}
	}
	return true
}

func (a *recordArray) readRows(text io.Reader, yield func(row, error) bool) error {
	if _, err := io.CopyN(io.Discard, text, a.start); err != nil {
		return err
	}
	dec := jsontext.NewDecoder(text)
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	r := row{cells: make([]string, len(a.names))}
	fill := func(name string, value jsontext.Value) {
		if column, known := a.index[name]; known {
			r.cells[column] = cellText(value)
		}
	}
	for dec.PeekKind() != ']' {
		r.number++
		clear(r.cells)
		if dec.PeekKind() != '{' {
			return refuse(r.number, wholeFile, "this item of the array is not a record")
		}
		if err := a.readRecord(dec, fill); err != nil || !yield(r, nil) {
			return err
		}
	}
	return nil
}

// cellText is a string's text, nothing for null, and any other value as written.
func cellText(value jsontext.Value) string {
	switch value.Kind() {
	case 'n':
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(make([]byte, 0, 64), value) // the decoder has checked it
		return string(text)
	case '{', '[':
		value = value.Clone()
		_ = value.Compact() // likewise
	}
	return string(value)
}
