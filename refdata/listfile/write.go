package listfile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/acuan/acuan/refdata"
)

// The columns of an export. A file with codeColumn and metadataColumn is one.
const (
	codeColumn        = "code"
	labelPrefix       = "label_"
	descriptionPrefix = "description_"
	parentColumn      = "parent"
	validFromColumn   = "valid_from"
	validToColumn     = "valid_to"
	deprecatedColumn  = "deprecated"
	sortOrderColumn   = "sort_order"
	metadataColumn    = "metadata_json"
)

const (
	byteOrderMark = "\ufeff"
	writeBuffer   = 64 << 10
)

// Write exports codes, one row a period, as [refdata.Service.ExportCodes]
// gives them. It goes through codes twice.
func Write(w io.Writer, format Format, set refdata.ValueSet, codes iter.Seq[refdata.Code]) error {
	switch format {
	case CSV:
		return writeCSV(w, newLayout(set, codes), codes)
	case XLSX:
		return writeWorkbook(w, newLayout(set, codes), codes)
	case JSON:
		return writeJSON(w, set, codes)
	}
	return unwritable(format)
}

// layout is the columns of an export as CSV or xlsx.
type layout struct {
	columnSet
	labels, descriptions map[string]int // by locale
	tail                 int            // where the columns after the descriptions start
}

func newLayout(set refdata.ValueSet, codes iter.Seq[refdata.Code]) layout {
	described := map[string]bool{}
	for code := range codes {
		for _, label := range code.Labels {
			described[label.Locale] = described[label.Locale] || label.Description != ""
		}
	}
	l := layout{labels: map[string]int{}, descriptions: map[string]int{}}
	l.add(codeColumn)
	locales := slices.Insert(sortedKeys(described), 0, cmp.Or(set.DefaultLocale, fallbackLocale))
	for _, locale := range locales {
		l.labels[locale] = l.add(labelPrefix + locale)
	}
	for _, locale := range locales {
		if described[locale] {
			l.descriptions[locale] = l.add(descriptionPrefix + locale)
		}
	}
	l.tail = len(l.names)
	l.names = append(l.names, parentColumn, validFromColumn, validToColumn, deprecatedColumn, sortOrderColumn, metadataColumn)
	return l
}

// rows yields the header and then each code, with its free text put through protect.
func (l layout) rows(codes iter.Seq[refdata.Code], protect func(string) string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if !yield(l.names) {
			return
		}
		cells := make([]string, len(l.names))
		for code := range codes {
			clear(cells)
			cells[0] = protect(code.Code)
			for _, label := range code.Labels {
				cells[l.labels[label.Locale]] = protect(label.Label)
				if label.Description != "" {
					cells[l.descriptions[label.Locale]] = protect(label.Description)
				}
			}
			var deprecated, sortOrder, metadata string
			if !code.DeprecatedAt.IsZero() {
				deprecated = "true"
			}
			if code.SortOrder != 0 {
				sortOrder = strconv.Itoa(int(code.SortOrder))
			}
			if code.Metadata != "{}" {
				metadata = protect(string(code.Metadata))
			}
			copy(cells[l.tail:], []string{protect(code.Parent), instant(code.ValidFrom), instant(code.ValidTo), deprecated, sortOrder, metadata})
			if !yield(cells) {
				return
			}
		}
	}
}

func instant(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return refdata.At(t).String()
}

func writeCSV(w io.Writer, l layout, codes iter.Seq[refdata.Code]) error {
	buffered := bufio.NewWriterSize(w, writeBuffer)
	// Without the mark, Excel does not take the file for UTF-8.
	if _, err := buffered.WriteString(byteOrderMark); err != nil {
		return err
	}
	out := csv.NewWriter(buffered)
	for cells := range l.rows(codes, guard) {
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return cmp.Or(out.Error(), buffered.Flush())
}

// exportedCode is a [refdata.Entry] that states every field.
type exportedCode struct {
	Code       string          `json:"code"`
	Labels     []exportedLabel `json:"labels"`
	Parent     *string         `json:"parent"`
	ValidFrom  *string         `json:"validFrom"`
	ValidTo    *string         `json:"validTo"`
	Deprecated bool            `json:"deprecated"`
	SortOrder  int32           `json:"sortOrder"`
	Metadata   refdata.JSON    `json:"metadata"`
}

type exportedLabel struct {
	Locale      string `json:"locale"`
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// writeJSON writes the body of an import request, one code a line, with the
// default locale's label first.
func writeJSON(w io.Writer, set refdata.ValueSet, codes iter.Seq[refdata.Code]) error {
	out := bufio.NewWriterSize(w, writeBuffer)
	provenance := appendString(nil, fmt.Sprintf("export of %s at version %d", set.Key, set.Version))
	fmt.Fprintf(out, `{"sourceProvenance":%s,"codes":[`, provenance)
	separator := "\n"
	var record exportedCode
	var parent, from, to string
	for code := range codes {
		parent, from, to = code.Parent, instant(code.ValidFrom), instant(code.ValidTo)
		record = exportedCode{
			Code: code.Code, Labels: record.Labels[:0], Parent: orNull(&parent), ValidFrom: orNull(&from), ValidTo: orNull(&to),
			Deprecated: !code.DeprecatedAt.IsZero(), SortOrder: code.SortOrder, Metadata: code.Metadata,
		}
		for _, label := range code.Labels {
			at := len(record.Labels)
			if label.Locale == set.DefaultLocale {
				at = 0
			}
			record.Labels = slices.Insert(record.Labels, at, exportedLabel(label))
		}
		_, _ = out.WriteString(separator) // the next write reports a failure too
		if err := json.MarshalWrite(out, &record); err != nil {
			return err
		}
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

func orNull(text *string) *string {
	if *text == "" {
		return nil
	}
	return text
}
