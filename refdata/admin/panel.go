package admin

import (
	"maps"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/listfile"
)

// A panel is the inside of the upload form: a file's first rows, and the choices for reading it.
type panel struct {
	frame
	Sample listfile.Sample
	// M is the choices as they are shown.
	M         listfile.Mapping
	Effective string // as it was typed
	// AsBefore says that the columns are those of an earlier import or check.
	AsBefore bool
	// Faults are the first of the refusal's, and Fixes the ways past them.
	Faults []refdata.Fault
	Fixes  []choice
}

// A columnPick is a choice among the file's columns.
type columnPick struct {
	Name, Title string
	Chosen      string
	Columns     []string
	Key         string // a locale or a metadata key
	// Negated and Values complete a condition.
	Negated bool
	Values  string
}

// A pickList is the rows of a choice that a file may need several of.
type pickList struct {
	Title, KeyTitle string
	Picks           []columnPick
}

func (p panel) pick(name, chosen string) columnPick {
	columns := slices.DeleteFunc(slices.Clone(p.Sample.Columns), func(name string) bool { return name == "" })
	if chosen != "" && !slices.Contains(columns, chosen) {
		columns = append(columns, chosen) // a column by its place, or several joined
	}
	return columnPick{Name: name, Title: mappingTitles[name], Chosen: chosen, Columns: columns}
}

// Single is the choice of one column.
func (p panel) Single(name string) columnPick {
	if name == "code" && p.JoinedCode() != "" {
		return p.pick(name, "")
	}
	return p.pick(name, *singleColumns(&p.M)[name])
}

// JoinedCode is the code's pattern, if it joins several columns.
func (p panel) JoinedCode() string {
	if strings.Contains(p.M.Code, "{") && !slices.Contains(p.Sample.Columns, p.M.Code) {
		return p.M.Code
	}
	return ""
}

// Keyed is the choice of a column for each language or key. It has at least one row.
func (p panel) Keyed(name string) pickList {
	columns := *keyedColumns(&p.M)[name]
	list := pickList{Title: mappingTitles[name], KeyTitle: "Key"}
	firstKey := ""
	if takesLocale(name) {
		list.KeyTitle = "Language"
		firstKey = p.Set.DefaultLocale
	}
	for _, key := range atLeast(firstKey, slices.Sorted(maps.Keys(columns))) {
		row := p.pick(name, columns[key])
		row.Key = key
		list.Picks = append(list.Picks, row)
	}
	return list
}

// Levels is the choice of a column for each level of a tree.
func (p panel) Levels() pickList {
	list := pickList{Title: mappingTitles["levels"]}
	for _, column := range atLeast("", p.M.Levels) {
		list.Picks = append(list.Picks, p.pick("levels", column))
	}
	return list
}

// Conditions is the choice of where, deprecated or heading.
func (p panel) Conditions(name string) pickList {
	texts := map[string][]string{"where": p.M.Where, "deprecated": {p.M.Deprecated}, "heading": {p.M.Heading}}[name]
	list := pickList{Title: mappingTitles[name]}
	for _, text := range atLeast("", texts) {
		condition := splitCondition(text, p.Sample.Columns)
		row := p.pick(name, condition.Chosen)
		row.Negated = condition.Negated
		row.Values = condition.Values
		list.Picks = append(list.Picks, row)
	}
	return list
}

func atLeast(first string, list []string) []string {
	if len(list) == 0 {
		return []string{first}
	}
	return list
}

func splitCondition(text string, columns []string) columnPick {
	if slices.Contains(columns, text) {
		return columnPick{Chosen: text}
	}
	column, values, _ := strings.Cut(text, "=")
	column, negated := strings.CutSuffix(column, "!")
	return columnPick{Chosen: column, Negated: negated, Values: values}
}

// IsChosenHeader reports whether a person, now or for an earlier import, has said that the
// header is in this row, or with 0 in none. One that was only found is not sent back, so
// the check still asks where it cannot tell.
func (p panel) IsChosenHeader(row int) bool {
	return row == p.Sample.HeaderRow && (p.M.HeaderRow != nil || p.Sample.Reused && p.AsBefore)
}

func (p *panel) offerFix(fix refdata.JSON) {
	const most = 4
	offer := choice{string(fix), describeFix(fix)}
	if fix != "" && len(p.Fixes) < most && !slices.Contains(p.Fixes, offer) {
		p.Fixes = append(p.Fixes, offer)
	}
}
