package listfile

import (
	"cmp"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// startsLikeExport allows for a program that has sorted the keys.
var startsLikeExport = regexp.MustCompile(`^\s*\{\s*"(export|valueSet|sourceProvenance|codes)"`)

// isJSONExport reports whether the file is the import request that [Write] makes, and
// is to be read as it stands. Whatever fails here fails again, with its row, as a table.
func (s *source) isJSONExport(m Mapping) bool {
	needsTable := m.namesColumns() || len(m.Where) > 0 || m.KeepOrder || m.ParentByPrefix || m.BlankLabel != ""
	if needsTable || s.Size > refdata.MaxImportBytes {
		return false
	}
	var err error
	s.encoding, err = encodingNamed(m.Encoding)
	if err != nil {
		return false
	}
	if workbook, err := s.unpack(); err != nil || workbook != nil {
		return false
	}
	start, _ := startOf(s.text())
	return startsLikeExport.Match(start) && saysExport(jsontext.NewDecoder(s.text()))
}

// saysExport reads an object as far as its member "export", which [Write] puts first.
func saysExport(dec *jsontext.Decoder) bool {
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() == '"' {
		var key jsontext.Token
		key, err = dec.ReadToken()
		if err == nil && key.String() == "export" {
			return dec.PeekKind() == 't'
		}
		err = cmp.Or(err, dec.SkipValue())
	}
	return false
}

// decodeExport stops at the limits of an import, since three bytes of JSON can stand for hundreds in memory.
func (s *source) decodeExport(lines int) (refdata.ImportInput, error) {
	// Write gives each code a line, of more than this many bytes.
	const shortestEntry = 100
	input := refdata.ImportInput{Codes: make([]refdata.Entry, 0, min(lines, int(s.Size/shortestEntry), refdata.MaxImportEntries))}
	var entries, labels int
	limits := json.WithUnmarshalers(json.JoinUnmarshalers(
		table.CountInto[refdata.Entry](&entries, refdata.MaxImportEntries, table.TooManyRows()),
		table.CountInto[refdata.EntryLabel](&labels, refdata.MaxImportLabels, table.TooLarge(0, "has more than %d labels", refdata.MaxImportLabels)),
	))
	err := json.UnmarshalRead(s.text(), &input, json.RejectUnknownMembers(true), limits)
	if err == nil {
		return input, nil
	}
	if _, wrongField := errors.AsType[*json.SemanticError](err); wrongField && !errors.Is(err, ErrTooLarge) {
		// Parse stops building at the same place, and names the fields as the HTTP API does.
		text, readErr := io.ReadAll(s.text())
		if _, faults := patch.Parse[refdata.ImportInput](text); readErr == nil && faults != nil {
			return refdata.ImportInput{}, table.Refuse(0, table.WholeFile, "is an export, and its %s", faults)
		}
	}
	return refdata.ImportInput{}, table.MalformedJSON(s.text, err)
}

// readJSONExport reads what no column could hold too: the set's own fields, and successors.
func (s *source) readJSONExport(opts Options) (refdata.ImportInput, error) {
	checksum, lines, err := s.digest()
	if err != nil {
		return refdata.ImportInput{}, err
	}
	s.reporting = true
	input, err := s.decodeExport(lines)
	if err != nil {
		return refdata.ImportInput{}, err
	}
	for i := range input.Codes {
		input.Codes[i].Row = i + 1
	}
	input.File = &refdata.SourceFile{
		Name: baseName(s.Name), SHA256: checksum,
		Account: &refdata.Account{Rows: len(input.Codes), Codes: len(input.Codes)},
	}
	input.SourceProvenance = cmp.Or(opts.SourceProvenance, input.SourceProvenance)
	input.Duplicates = cmp.Or(opts.Mapping.Duplicates, input.Duplicates)
	input.Partial = input.Partial || opts.Mapping.Partial
	input.Overwrite = input.Overwrite || opts.Mapping.Overwrite
	input.Effective = cmp.Or(opts.Mapping.Effective, input.Effective)
	return input, nil
}
