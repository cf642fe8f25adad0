package listfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// writeJSON writes the body of an import request: the set's own fields, and one code a line.
func writeJSON(w io.Writer, set refdata.ValueSet, codes iter.Seq[refdata.Code]) error {
	out := bufio.NewWriterSize(w, writeBuffer)
	var links map[string]string
	if !set.Links.IsZero() {
		links = set.Links.Map()
	}
	definition, err := json.Marshal(refdata.ValueSetInput{
		Key: set.Key, Name: set.Name, Description: set.Description, OverridePolicy: set.OverridePolicy,
		ValidationSchema: set.ValidationSchema, DefaultLocale: set.DefaultLocale, TimeZone: set.TimeZone, Links: links,
	}, json.Deterministic(true))
	if err != nil {
		return err
	}
	provenance := table.AppendString(nil, fmt.Sprintf("export of %s at version %d", set.Key, set.Version))
	fmt.Fprintf(out, `{"export":true,"sourceProvenance":%s,"valueSet":%s,"codes":[`, provenance, definition)
	line := []byte("\n")
	for code := range codes {
		line = appendEntry(line, &code, set.DefaultLocale)
		if _, err := out.Write(line); err != nil {
			return err
		}
		line = append(line[:0], ",\n"...)
	}
	_, _ = out.WriteString("\n]}\n") // Flush reports a failure too
	return out.Flush()
}

// appendEntry writes a [refdata.Entry] that states every field, with the default locale's label first.
func appendEntry(line []byte, code *refdata.Code, defaultLocale string) []byte {
	line = append(table.AppendString(append(line, `{"code":`...), code.Code), `,"labels":[`...)
	for _, first := range [...]bool{true, false} {
		for _, label := range code.Labels {
			if (label.Locale == defaultLocale) == first {
				line = appendLabel(line, label)
			}
		}
	}
	line = appendOrNull(append(line, `],"parent":`...), code.Parent)
	line = appendOrNull(append(line, `,"validFrom":`...), instant(code.ValidFrom))
	line = appendOrNull(append(line, `,"validTo":`...), instant(code.ValidTo))
	line = strconv.AppendBool(append(line, `,"deprecated":`...), !code.DeprecatedAt.IsZero())
	if !code.DeprecatedAt.IsZero() {
		line = appendOrNull(append(line, `,"deprecatedAt":`...), instant(code.DeprecatedAt))
		line = appendOrNull(append(line, `,"supersededBy":`...), code.SupersededBy)
	}
	if code.Provenance == refdata.ProvenanceManual || code.Provenance == refdata.ProvenanceImport {
		line = table.AppendString(append(line, `,"provenance":`...), string(code.Provenance))
	}
	if code.ViewOf != "" {
		line = table.AppendString(append(line, `,"`+viewOfKey+`":`...), code.ViewOf)
	}
	if code.Heading {
		line = append(line, `,"heading":true`...)
	}
	line = strconv.AppendInt(append(line, `,"sortOrder":`...), int64(code.SortOrder), 10)
	line = append(append(line, `,"metadata":`...), cmp.Or(code.Metadata, "null")...)
	return append(line, '}')
}

func appendLabel(line []byte, label refdata.Label) []byte {
	if line[len(line)-1] != '[' {
		line = append(line, ',')
	}
	line = table.AppendString(append(line, `{"locale":`...), label.Locale)
	line = table.AppendString(append(line, `,"label":`...), label.Label)
	if label.Description != "" {
		line = table.AppendString(append(line, `,"description":`...), label.Description)
	}
	return append(line, '}')
}

func appendOrNull(line []byte, text string) []byte {
	if text == "" {
		return append(line, "null"...)
	}
	return table.AppendString(line, text)
}
