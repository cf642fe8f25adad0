package listfile

import (
	"bytes"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/acuan/acuan/refdata"
)

var (
	startsJSON = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{"])`)
	startsXML  = regexp.MustCompile(`^\s*<(\?xml|!|[\w:]+\s+[\w:]+=|[\w:]+>\s*<)`)

	otherFormats = map[string]string{
		"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password: save it as .xlsx without one, or as CSV",
		"\x1f\x8b":         "compressed with gzip: unpack it first",
		"%PDF-":            "a PDF document: ask its publisher for CSV or xlsx",
	}
)

// tables tells the format by the file's first bytes and opens it.
func (s *source) tables() (Format, []table, error) {
	if s.Size > refdata.MaxImportBytes {
		return "", nil, tooLarge(0, "is larger than %d MiB, the most that one import takes", refdata.MaxImportBytes>>20)
	}
	const enough = 4096
	start, err := io.ReadAll(io.LimitReader(s.bytes(), enough))
	if err != nil {
		return "", nil, err
	}
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		tables, err := s.workbookTables()
		return XLSX, tables, err
	}
	for magic, what := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return "", nil, refuse(0, wholeFile, "is %s", what)
		}
	}
	text, _ := io.ReadAll(io.LimitReader(s.text(), enough)) // the format's reader meets the error again, and knows the row
	switch {
	case bytes.IndexByte(text, 0) >= 0:
		return "", nil, notText(0)
	case startsXML.Match(text):
		tables, err := s.genericodeTables()
		return Genericode, tables, err
	case startsJSON.Match(text), strings.EqualFold(path.Ext(s.Name), ".json"):
		return s.jsonTables()
	}
	return CSV, s.delimitedTables(text), nil
}
