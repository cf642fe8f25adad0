package listfile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/delimited"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
	"github.com/acuan/acuan/refdata/listfile/internal/xlsx"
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
	headingColumn     = "heading"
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
		l := newLayout(set, codes)
		return xlsx.Write(w, len(l.Names), l.rows(codes, func(text string) string { return text }))
	case JSON:
		return writeJSON(w, set, codes)
	}
	return unwritable(format)
}

// layout is the columns of an export as CSV or xlsx.
type layout struct {
	table.ColumnSet
	labels, descriptions map[string]int // by locale
	tail                 int            // where the columns after the descriptions start
}

func newLayout(set refdata.ValueSet, codes iter.Seq[refdata.Code]) layout {
	described := map[string]bool{}
	headings := false
	ofTenant := false
	for code := range codes {
		headings = headings || code.Heading
		ofTenant = code.ViewOf != ""
		for _, label := range code.Labels {
			described[label.Locale] = described[label.Locale] || label.Description != ""
		}
	}
	l := layout{labels: map[string]int{}, descriptions: map[string]int{}}
	l.Add(codeColumn)
	locales := slices.Insert(sortedKeys(described), 0, cmp.Or(set.DefaultLocale, fallbackLocale))
	for _, locale := range locales {
		l.labels[locale] = l.Add(labelPrefix + locale)
	}
	for _, locale := range locales {
		if described[locale] {
			l.descriptions[locale] = l.Add(descriptionPrefix + locale)
		}
	}
	l.tail = len(l.Names)
	l.Names = append(l.Names, parentColumn, validFromColumn, validToColumn, deprecatedColumn, sortOrderColumn, metadataColumn)
	if headings {
		l.Names = append(l.Names, headingColumn)
	}
	if ofTenant {
		l.Names = append(l.Names, viewOfColumn)
	}
	return l
}

// rows yields the header and then each code, with its free text put through protect.
func (l layout) rows(codes iter.Seq[refdata.Code], protect func(string) string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if !yield(l.Names) {
			return
		}
		cells := make([]string, len(l.Names))
		for code := range codes {
			clear(cells)
			cells[0] = protect(code.Code)
			for _, label := range code.Labels {
				cells[l.labels[label.Locale]] = protect(label.Label)
				if label.Description != "" {
					cells[l.descriptions[label.Locale]] = protect(label.Description)
				}
			}
			var deprecated, sortOrder, metadata, heading string
			if code.Heading {
				heading = "true"
			}
			if !code.DeprecatedAt.IsZero() {
				deprecated = "true"
			}
			if code.SortOrder != 0 {
				sortOrder = strconv.Itoa(int(code.SortOrder))
			}
			if code.Metadata != "{}" {
				metadata = protect(string(code.Metadata))
			}
			copy(cells[l.tail:], []string{protect(code.Parent), instant(code.ValidFrom), instant(code.ValidTo), deprecated, sortOrder, metadata, heading})
			if code.ViewOf != "" {
				cells[len(cells)-1] = protect(code.ViewOf)
			}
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
	for cells := range l.rows(codes, delimited.Guard) {
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return cmp.Or(out.Error(), buffered.Flush())
}
