package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// mappingFlags are a [listfile.Mapping]. A column's name may hold commas, so they separate nothing.
type mappingFlags struct {
	Code        string   `placeholder:"COL" help:"Column of the code."`
	Label       []string `placeholder:"LOCALE=COL" sep:"none" help:"Column of a label. Repeat it for each locale."`
	Description []string `placeholder:"LOCALE=COL" sep:"none" help:"Column of a description."`
	Meta        []string `placeholder:"KEY=COL" sep:"none" help:"Column of one metadata key."`
	Metadata    string   `placeholder:"COL" help:"Column of JSON objects to merge into the metadata."`
	Parent      string   `placeholder:"COL" help:"Column of the parent's code."`
	ValidFrom   string   `placeholder:"COL" help:"Column of the first day in force."`
	ValidTo     string   `placeholder:"COL" help:"Column of the last day in force."`
	SortOrder   string   `placeholder:"COL" help:"Column of a whole number to sort by."`
	Deprecated  string   `placeholder:"COL" help:"Column of true or false."`

	Sheet      string             `placeholder:"NAME" help:"Sheet of a workbook, or key of a JSON array."`
	Duplicates refdata.Duplicates `placeholder:"RULE" help:"refuse (the default) or merge rows of one code that disagree."`
	Encoding   string             `placeholder:"NAME" help:"Encoding of a text file that is not UTF-8, such as windows-1252."`
	DateOrder  listfile.DateOrder `placeholder:"ORDER" help:"day-first or month-first, for dates such as 01/02/2026."`
}

func (f mappingFlags) mapping() (listfile.Mapping, error) {
	labels, badLabel := pairs("--label", "LOCALE", f.Label)
	descriptions, badDescription := pairs("--description", "LOCALE", f.Description)
	meta, badMeta := pairs("--meta", "KEY", f.Meta)
	return listfile.Mapping{
		Code: f.Code, Label: labels, Description: descriptions, Meta: meta, Metadata: f.Metadata, Parent: f.Parent,
		ValidFrom: f.ValidFrom, ValidTo: f.ValidTo, SortOrder: f.SortOrder, Deprecated: f.Deprecated,
		Sheet: f.Sheet, Duplicates: f.Duplicates, Encoding: f.Encoding, DateOrder: f.DateOrder,
	}, errors.Join(badLabel, badDescription, badMeta)
}

func pairs(flag, keyName string, values []string) (map[string]string, error) {
	if len(values) == 0 {
		return nil, nil
	}
	columns := map[string]string{}
	for _, value := range values {
		key, column := splitPair(value)
		if key == "" || column == "" {
			return nil, fmt.Errorf("%s %q: write it as %s=COLUMN", flag, value, keyName)
		}
		if _, twice := columns[key]; twice {
			return nil, fmt.Errorf("%s: %s is given twice", flag, key)
		}
		columns[key] = column
	}
	return columns, nil
}

func splitPair(pair string) (key, column string) {
	key, column, _ = strings.Cut(pair, "=")
	return strings.TrimSpace(key), column
}
