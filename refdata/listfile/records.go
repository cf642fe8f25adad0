package listfile

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/refdata"
)

// recordArray is a JSON array of records, whose keys are its columns.
type recordArray struct {
	columnSet
	sampling bool
	nested   map[string]bool // see [table]
	entries  bool            // the records list their labels, as an export does

	records []record
	cells   []recordCell // of all records in turn, without the blank ones
	stray   int          // the place of the first item that is no record
	kept    arena

	text   []byte // of the record being read
	labels []entryLabel
}

type record struct {
	text          string // its cells, joined
	number, cells int32
}

// recordCell ends at a place in its record's text, and starts where the one before ends.
type recordCell struct{ column, end int32 }

type entryLabel struct {
	Locale      string         `json:"locale"`
	Label       jsontext.Value `json:"label"`
	Description jsontext.Value `json:"description"`
}

const (
	labelsKey   = "labels"
	metadataKey = "metadata"
	// maxOuterKey bounds a key that is repeated in the names of its members' columns.
	maxOuterKey = 255
)

func (a *recordArray) read(dec *jsontext.Decoder) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	a.nested = map[string]bool{}
	for number := 1; dec.PeekKind() != ']'; number++ {
		var err error
		if dec.PeekKind() == '{' {
			err = a.readRecord(dec, number)
		} else {
			a.stray, err = cmp.Or(a.stray, number), dec.SkipValue()
		}
		switch {
		case err != nil:
			return err
		case number > refdata.MaxImportEntries && len(a.names) > 0:
			return tooManyRows()
		case number*len(a.names) > maxCells:
			return tooLarge(number, "has too many different keys for so many records")
		}
	}
	_, err := dec.ReadToken()
	return err
}

func (a *recordArray) readRecord(dec *jsontext.Decoder, number int) error {
	before := len(a.cells)
	a.text = a.text[:0]
	err := eachMember(dec, func(key string) error {
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		return a.addMember(number, key, value)
	})
	if len(a.text) == 0 || a.stray > 0 || a.sampling && len(a.records) == sampleRows {
		a.cells = a.cells[:before]
	} else {
		a.records = append(a.records, record{a.kept.keep(string(a.text)), int32(number), int32(len(a.cells) - before)})
	}
	return err
}

// addMember makes cells of the members of an object too, such as name.fr, and
// of the labels of an entry.
func (a *recordArray) addMember(number int, key string, value jsontext.Value) error {
	kind := value.Kind()
	switch {
	case len(value) > maxRowBytes:
		return tooLarge(number, "has a value longer than %d MiB", maxRowBytes>>20)
	case len(a.names) > maxColumns:
		return tooManyColumns(number)
	case key == labelsKey && kind == '[' && a.decodeLabels(value):
		a.entries = true
		return a.addLabels(number)
	}
	a.addCell(key, value)
	if kind != '{' || len(key) > maxOuterKey || key == metadataKey && a.entries {
		return nil
	}
	inner := jsontext.NewDecoder(bytes.NewBuffer(value))
	return eachMember(inner, func(member string) error {
		value, err := inner.ReadValue()
		a.addCell(key+"."+member, value)
		return err
	})
}

// decodeLabels reports whether the list is one of labels.
func (a *recordArray) decodeLabels(list jsontext.Value) bool {
	return json.Unmarshal(list, &a.labels) == nil && len(a.labels) > 0 && a.labels[0].Locale != ""
}

func (a *recordArray) addLabels(number int) error {
	for _, label := range a.labels {
		locale, err := refdata.CanonicalLocale(strings.TrimSpace(label.Locale))
		if err != nil {
			return refuse(number, labelsKey, "the locale %s", err)
		}
		a.addCell(labelPrefix+locale, label.Label)
		if label.Description != nil {
			a.addCell(descriptionPrefix+locale, label.Description)
		}
	}
	return nil
}

func (a *recordArray) addCell(name string, value jsontext.Value) {
	column, start := a.add(name), len(a.text)
	if kind := value.Kind(); kind == '{' || kind == '[' {
		a.nested[a.names[column]] = true
	}
	if a.text = appendCell(a.text, value); len(a.text) > start {
		a.cells = append(a.cells, recordCell{int32(column), int32(len(a.text))})
	}
}

func (a *recordArray) table(key string) table {
	t := table{sheet: key, columns: a.names, nested: a.nested, export: a.entries, rows: a.rows}
	if a.entries {
		t.own = func(defaultLocale string) Mapping {
			h := newHeader(0, a.names)
			m := h.plain(defaultLocale, a.nested)
			m.Metadata = h.first(metadataKey)
			return m
		}
	}
	return t
}

func (a *recordArray) rows(yield func(row, error) bool) {
	r, cells := row{cells: make([]string, len(a.names))}, a.cells
	for _, record := range a.records {
		clear(r.cells)
		var start int32
		for _, cell := range cells[:record.cells] {
			r.cells[cell.column], start = record.text[start:cell.end], cell.end
		}
		if r.number, cells = int(record.number), cells[record.cells:]; !yield(r, nil) {
			return
		}
	}
	if a.stray > 0 {
		yield(row{}, refuse(a.stray, wholeFile, "this item of the array is not a record"))
	}
}
