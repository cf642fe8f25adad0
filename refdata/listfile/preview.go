package listfile

import (
	"cmp"
	"context"
	"slices"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile/internal/table"
)

// Sample is the start of a file, for someone who is choosing a mapping.
type Sample struct {
	Format  Format     `json:"format"`
	Sheets  []string   `json:"sheets"`  // of a workbook, or the paths of records; "" is those at the top
	Columns []string   `json:"columns"` // "#3" for one without a name, "" if it is blank too
	Rows    [][]string `json:"rows"`    // the first ten, each as wide as Columns

	// Head is the first filled rows as they stand in the file, where one of them may be
	// the header. HeaderRow is the number of that one, or 0.
	Head      []HeadRow `json:"head,omitzero"`
	HeaderRow int       `json:"headerRow"`
	// Export says that the file is one that [Write] wrote, and Reused that Mapping is [Options.Last].
	Export bool `json:"export"`
	Reused bool `json:"reused"`

	// Mapping is what [Read] would use, spelled as in Columns, with the sheet
	// that the rows are from.
	Mapping Mapping `json:"mapping"`
	// Problem says why Mapping will not do yet, or is empty.
	Problem string `json:"problem"`
	// Misfit is the Problem in parts, or nil.
	Misfit *refdata.Fault `json:"-"`
	// Fix is a mapping that looks as if it would do, where there is a Problem.
	Fix refdata.JSON `json:"fix,omitzero"`
}

// HeadRow is one of the first rows of a file.
type HeadRow struct {
	Number int      `json:"number"`
	Cells  []string `json:"cells"`
}

const sampleRows = 10

// Preview reads the start of a file. A mapping that does not fit is no error.
// Its time does not grow with the file, except for JSON, YAML and XML, where any record can
// bring a new column.
func Preview(ctx context.Context, file File, opts Options) (Sample, error) {
	src := &source{File: file, ctx: ctx, sampling: true}
	sample, err := src.sample(opts)
	return sample, src.blame(err)
}

func (s *source) sample(opts Options) (Sample, error) {
	list, err := s.open(opts)
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{Format: list.format, Sheets: list.sheets, Columns: list.header.names, Mapping: list.mapping}
	sample.Mapping.Sheet = list.Sheet
	sample.HeaderRow = list.header.row
	sample.Export = list.export
	sample.Reused = list.reused
	sample.Misfit = list.misfit
	if list.misfit != nil {
		if len(sample.Columns) == 0 && len(sample.Sheets) < 2 {
			return Sample{}, table.Refusal(*list.misfit)
		}
		sample.Problem = refdata.Fault{Row: list.misfit.Row, Field: list.misfit.Field, Problem: list.misfit.Problem}.String()
		sample.Fix = list.refusal().Fix
	}
	for r, err := range list.Rows {
		if err != nil {
			return Sample{}, err
		}
		if r.IsBlank() {
			continue
		}
		if list.Columns == nil && (len(sample.Head) < headerDepth || r.Number >= sample.HeaderRow) {
			sample.Head = append(sample.Head, HeadRow{Number: r.Number, Cells: r.Clone().Cells})
		}
		if r.Number <= list.lastHeaderRow {
			continue
		}
		cells := make([]string, len(sample.Columns))
		for i := range cells {
			cells[i] = r.Cell(i)
		}
		sample.Rows = append(sample.Rows, cells)
		if len(sample.Rows) == sampleRows {
			break
		}
	}
	return sample, nil
}

// DefaultLocale suggests the default locale of a set that is to be made for a
// file: the language that the file declares, else English where the labels have
// it or name no language, else that of the leftmost label column. It returns
// the error that [Read] would where the mapping does not fit.
func DefaultLocale(ctx context.Context, file File, mapping Mapping) (string, error) {
	src := &source{File: file, ctx: ctx, sampling: true}
	list, err := src.open(Options{Mapping: mapping})
	if err == nil && list.misfit != nil {
		list.opts.sampling = false // the advice is for the whole file
		err = table.Refusal(list.refusal())
	}
	if err != nil {
		return "", src.blame(err)
	}
	labels := list.mapping.Label
	switch {
	case labels[list.Locale] != "":
		return list.Locale, nil
	case len(labels) == 0, labels[fallbackLocale] != "" && !list.export: // an export's first labels are in its default locale
		return fallbackLocale, nil
	}
	return slices.MinFunc(sortedKeys(labels), func(a, b string) int {
		return cmp.Compare(list.header.column(labels[a]).place(), list.header.column(labels[b]).place())
	}), nil
}
