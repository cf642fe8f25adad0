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

func appendAll(line []byte, parts ...string) []byte {
	for _, part := range parts {
		line = append(line, part...)
	}
	return line
}
