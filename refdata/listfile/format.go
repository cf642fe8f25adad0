package listfile

import (
	"cmp"
	"strings"

	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// Format is a kind of file.
type Format string

// The formats. All are read; the first three are also written.
const (
	CSV        Format = "csv" // when read, also with semicolons, tabs or bars
	XLSX       Format = "xlsx"
	JSON       Format = "json"
	Genericode Format = "genericode"
	FHIR       Format = "fhir"
	XML        Format = "xml"
	YAML       Format = "yaml"
)

var contentTypes = map[Format]string{
	CSV:  "text/csv; charset=utf-8",
	XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	JSON: "application/json",
}

// ParseFormat reads the name of a format that [Write] takes. No name is CSV.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(cmp.Or(name, string(CSV))))
	if format.ContentType() == "" {
		return "", unwritable(format)
	}
	return format, nil
}

func unwritable(format Format) error {
	return table.Refuse(0, "format", "must be csv, xlsx or json, not %.40q", format)
}

// ContentType is the media type of an export in this format.
func (f Format) ContentType() string { return contentTypes[f] }

// FileName is the name for an export of the value set with this key.
func (f Format) FileName(key string) string { return key + "." + string(f) }
