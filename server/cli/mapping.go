package cli

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// mappingFlags are a [listfile.Mapping], each named as its key is. A column's
// name may hold commas, so they separate nothing but levels.
type mappingFlags struct {
	Code        string   `placeholder:"COL" help:"Column of the code. Any COL can be #3 for the third, or {A}-{B} to join two."`
	Label       []string `placeholder:"LOCALE=COL" sep:"none" help:"Column of a label. Repeat it for each locale."`
	Description []string `placeholder:"LOCALE=COL" sep:"none" help:"Column of a description."`
	Meta        []string `placeholder:"KEY=COL" sep:"none" help:"Column of one metadata key, typed by the set's schema."`
	Link        []string `placeholder:"KEY=COL" sep:"none" help:"Column of codes of another set. Rows that repeat a code add up."`
	Metadata    string   `placeholder:"COL" help:"Column of JSON objects to merge into the metadata."`
	Parent      string   `placeholder:"COL" help:"Column of the parent's code."`
	ValidFrom   string   `placeholder:"COL" help:"Column of the first day in force."`
	ValidTo     string   `placeholder:"COL" help:"Column of the last day in force."`
	SortOrder   string   `placeholder:"COL" help:"Column of a whole number to sort by."`
	Deprecated  string   `placeholder:"COL[=VALUE,...]" help:"Column of true or false, or with the values that mean deprecated."`
	Heading     string   `placeholder:"COL[=VALUE,...]" help:"The same, for headings, which stand in the tree and do not validate."`

	Levels         []string `placeholder:"COL" help:"A column for each level of a tree. A row's last filled one is its code."`
	ParentByPrefix bool     `help:"The parent is the longest other code that starts this one."`
	ParentKey      string   `placeholder:"COL" help:"The column that --parent refers to, if that is not the code."`

	Where      []string            `placeholder:"COL=VALUE" sep:"none" help:"Read only these rows; also COL!=VALUE."`
	BlankLabel listfile.BlankLabel `placeholder:"RULE" help:"code or skip: what a row without a label becomes."`
	KeepOrder  bool                `help:"The file's order is the sort order."`

	HeaderRow  *int               `placeholder:"N" help:"The header's row; 0 for none."`
	Sheet      string             `placeholder:"NAME" help:"Sheet of a workbook, or path of the records in JSON, YAML or XML."`
	Duplicates refdata.Duplicates `placeholder:"RULE" help:"refuse (the default) or merge rows of one code that disagree."`
	Encoding   string             `placeholder:"NAME" help:"Encoding of a text file that is not UTF-8, such as windows-1252."`
	DateOrder  listfile.DateOrder `placeholder:"ORDER" help:"day-first or month-first, for dates such as 01/02/2026."`

	Partial   bool         `help:"Touch only the codes listed and the fields mapped, and deprecate nothing."`
	Overwrite bool         `help:"Let the file win over every edit that stewards have made."`
	Effective refdata.Date `placeholder:"DATE" help:"Apply the file from this date. Earlier dates keep their answers."`
}

func (f mappingFlags) mapping() (listfile.Mapping, error) {
	labels, badLabel := pairs("--label", "LOCALE", f.Label)
	descriptions, badDescription := pairs("--description", "LOCALE", f.Description)
	meta, badMeta := pairs("--meta", "KEY", f.Meta)
	links, badLink := pairs("--link", "KEY", f.Link)
	return listfile.Mapping{
		Code: f.Code, Label: labels, Description: descriptions, Meta: meta, Link: links, Metadata: f.Metadata, Parent: f.Parent,
		ValidFrom: f.ValidFrom, ValidTo: f.ValidTo, SortOrder: f.SortOrder, Deprecated: f.Deprecated, Heading: f.Heading,
		Levels: f.Levels, ParentByPrefix: f.ParentByPrefix, ParentKey: f.ParentKey,
		Where: f.Where, BlankLabel: f.BlankLabel, KeepOrder: f.KeepOrder,
		HeaderRow: f.HeaderRow, Sheet: f.Sheet, Duplicates: f.Duplicates, Encoding: f.Encoding, DateOrder: f.DateOrder,
		Partial: f.Partial, Overwrite: f.Overwrite, Effective: f.Effective,
	}, errors.Join(badLabel, badDescription, badMeta, badLink)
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

var capital = regexp.MustCompile(`[A-Z]`)

// flagOf is --header-row for the key headerRow.
func flagOf(key string) string { return "--" + strings.ToLower(capital.ReplaceAllString(key, "-$0")) }

// describeFault words a fault for the command line, without its fix.
func describeFault(fault refdata.Fault) string {
	if key, ok := strings.CutPrefix(fault.Field, "mapping."); ok {
		fault.Field = flagOf(key)
	}
	fault.Fix = ""
	return fault.String()
}

// fixFlags writes the fixes of some faults as flags to paste into a shell. Of two for one key the first stands.
func fixFlags(faults []refdata.Fault) string {
	settings := map[string]any{}
	for _, fault := range slices.Backward(faults) {
		var fix map[string]any
		_ = fault.Fix.Decode(&fix) // it is an object, or nothing
		maps.Copy(settings, fix)
	}
	var words []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if settings[key] == true {
			words = append(words, flagOf(key))
			continue
		}
		for _, value := range flagValues(key, settings[key]) {
			words = append(words, flagOf(key), shellWord(value))
		}
	}
	return strings.Join(words, " ")
}

// flagValues has a value for each time that the flag of a mapping's key is given.
func flagValues(key string, setting any) (values []string) {
	switch setting := setting.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(setting)) {
			values = append(values, fmt.Sprint(name, "=", setting[name]))
		}
	case []any:
		for _, item := range setting {
			values = append(values, fmt.Sprint(item))
		}
		if key == "levels" {
			for i := range values {
				values[i] = strings.ReplaceAll(values[i], ",", `\,`)
			}
			return []string{strings.Join(values, ",")}
		}
	default:
		values = append(values, fmt.Sprint(setting))
	}
	// A line break cannot be pasted, and names match regardless of white space.
	for i := range values {
		values[i] = strings.Join(strings.Fields(values[i]), " ")
	}
	return values
}

var plainWord = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.,=/@+-]*$`)

// shellWord quotes a file's text, so that a shell runs none of it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
