package listfile

import (
	"cmp"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// startsLikeExport allows for a program that has sorted the keys.
var startsLikeExport = regexp.MustCompile(`^\s*\{\s*"(export|valueSet|sourceProvenance|codes)"`)

// isJSONExport reports whether the file is the import request that [Write] makes, and
// is to be read as it stands. Whatever fails here fails again, with its row, as a table.
func (s *source) isJSONExport(m Mapping) bool {
	if m.namesColumns() || len(m.Where) > 0 || s.Size > refdata.MaxImportBytes {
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
	if start, _ := startOf(s.text()); !startsLikeExport.Match(start) {
		return false
	}
	var request struct {
		Export bool `json:"export"`
	}
	return json.UnmarshalRead(s.text(), &request) == nil && request.Export
}

// readJSONExport reads what no column could hold too: the set's own fields, and successors.
func (s *source) readJSONExport(opts Options) (refdata.ImportInput, error) {
	s.reporting = true
	text, err := io.ReadAll(s.text())
	if err != nil {
		return refdata.ImportInput{}, err
	}
	input, err := patch.Parse[refdata.ImportInput](text)
	if err != nil {
		return refdata.ImportInput{}, table.Refuse(0, table.WholeFile, "is an export, and its %s", err)
	}
	for i := range input.Codes {
		input.Codes[i].Row = i + 1
	}
	checksum, _, err := s.digest()
	input.File = &refdata.SourceFile{
		Name: baseName(s.Name), SHA256: checksum,
		Account: &refdata.Account{Rows: len(input.Codes), Codes: len(input.Codes)},
	}
	input.SourceProvenance = cmp.Or(opts.SourceProvenance, input.SourceProvenance)
	input.Duplicates = cmp.Or(opts.Mapping.Duplicates, input.Duplicates)
	input.Partial = input.Partial || opts.Mapping.Partial
	input.Overwrite = input.Overwrite || opts.Mapping.Overwrite
	input.Effective = cmp.Or(opts.Mapping.Effective, input.Effective)
	return input, err
}
