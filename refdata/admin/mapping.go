package admin

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
	"github.com/acuan/acuan/refdata/listfile"
)

// mappingTitles has the panel's words for each key of a mapping.
var mappingTitles = map[string]string{
	"code": "Code", "label": "Labels", "description": "Descriptions", "meta": "Metadata", "link": "Links", "metadata": "Metadata as JSON",
	"parent": "Parent", "parentKey": "Parent refers to", "levels": "A column for each level", "parentByPrefix": "The parent is the start of the code",
	"sortOrder": "Sort order", "keepOrder": "Keep the file's order", "validFrom": "Valid from", "validTo": "Valid until",
	"deprecated": "Deprecated", "heading": "Only a heading", "where": "Only rows where", "blankLabel": "A row without a label",
	"effective": "Takes effect on", "partial": "Only part of the list", "overwrite": "The file wins",
	"duplicates": "Rows that disagree", "headerRow": "Header row", "sheet": "Sheet", "encoding": "Text encoding", "dateOrder": "01/02/2026 means",
}

// faultColumn is what a fault in a file is about: a column, the file or one of the choices.
func faultColumn(field string) string {
	switch key, isChoice := strings.CutPrefix(field, "mapping."); {
	case isChoice:
		return cmp.Or(mappingTitles[key], "Your choices")
	case field == "effective":
		return mappingTitles[field]
	case field == "mapping":
		return "Your choices"
	case field == "file", field == "codes":
		return "The file"
	}
	return field
}

// singleColumns are the choices that name one column, by their keys.
func singleColumns(m *listfile.Mapping) map[string]*string {
	return map[string]*string{
		"code": &m.Code, "parent": &m.Parent, "parentKey": &m.ParentKey, "validFrom": &m.ValidFrom, "validTo": &m.ValidTo,
		"sortOrder": &m.SortOrder, "metadata": &m.Metadata,
	}
}

// keyedColumns are those that name a column for each language or key.
func keyedColumns(m *listfile.Mapping) map[string]*map[string]string {
	return map[string]*map[string]string{"label": &m.Label, "description": &m.Description, "meta": &m.Meta, "link": &m.Link}
}

// chosenMapping reads the panel's choices. Its error is for those that contradict each other.
func chosenMapping(form url.Values, defaultLocale string) (listfile.Mapping, error) {
	m := listfile.Mapping{
		Sheet: form.Get("sheet"), Encoding: strings.TrimSpace(form.Get("encoding")),
		Duplicates: refdata.Duplicates(form.Get("duplicates")), DateOrder: listfile.DateOrder(form.Get("dateOrder")),
		BlankLabel: listfile.BlankLabel(form.Get("blankLabel")), KeepOrder: form.Has("keepOrder"), ParentByPrefix: form.Has("parentByPrefix"),
		Levels: slices.DeleteFunc(slices.Clone(form["levels"]), func(column string) bool { return column == "" }),
		Where:  chosenConditions(form, "where"), Deprecated: strings.Join(chosenConditions(form, "deprecated"), ""),
		Heading: strings.Join(chosenConditions(form, "heading"), ""),
	}
	if row, err := strconv.Atoi(form.Get("headerRow")); err == nil {
		m.HeaderRow = &row
	}
	for name, column := range singleColumns(&m) {
		*column = form.Get(name)
	}
	m.Code = cmp.Or(strings.TrimSpace(form.Get("joinedCode")), m.Code)
	// A further choice replaces the plain one, which the panel may have filled in itself.
	if len(m.Levels) > 0 {
		m.Code = ""
	}
	if len(m.Levels) > 0 || m.ParentByPrefix {
		m.Parent = ""
		m.ParentKey = ""
	}
	if m.KeepOrder {
		m.SortOrder = ""
	}
	m.Partial = form.Has("partial")
	m.Overwrite = form.Has("overwrite")
	var faults []refdata.Fault
	if text := strings.TrimSpace(form.Get("effective")); text != "" {
		var err error
		m.Effective, err = refdata.ParseDate(text)
		if err != nil {
			faults = append(faults, refdata.Fault{Field: "effective", Problem: err.Error()})
		}
	}
	for name, columns := range keyedColumns(&m) {
		var fault *refdata.Fault
		*columns, fault = chosenByKey(form, name, defaultLocale)
		if fault != nil {
			faults = append(faults, *fault)
		}
	}
	return m, web.Invalid(faults...)
}

func takesLocale(name string) bool { return name == "label" || name == "description" }

func chosenByKey(form url.Values, name, defaultLocale string) (chosen map[string]string, fault *refdata.Fault) {
	keys := form[name+"Key"]
	for i, column := range form[name] {
		if column == "" || i >= len(keys) {
			continue
		}
		key := cmp.Or(strings.TrimSpace(keys[i]), column)
		if takesLocale(name) {
			key = cmp.Or(strings.TrimSpace(keys[i]), defaultLocale)
		}
		if other, taken := chosen[key]; taken && other != column {
			fault = &refdata.Fault{Field: "mapping." + name, Problem: fmt.Sprintf("%.80q is given two columns, %.80q and %.80q", key, other, column)}
			continue
		}
		if chosen == nil {
			chosen = map[string]string{}
		}
		chosen[key] = column
	}
	return chosen, fault
}

// chosenConditions joins each row of a column, a test and values as a mapping writes it.
func chosenConditions(form url.Values, name string) (conditions []string) {
	tests := form[name+"Test"]
	wanted := form[name+"Values"]
	for i, column := range form[name] {
		switch {
		case column == "" || i >= min(len(tests), len(wanted)):
		case strings.TrimSpace(wanted[i]) == "" && name != "where":
			conditions = append(conditions, column)
		default:
			conditions = append(conditions, column+tests[i]+strings.TrimSpace(wanted[i]))
		}
	}
	return conditions
}

// readingOnly keeps the choices that decide which columns a file has.
func readingOnly(m listfile.Mapping) listfile.Mapping {
	return listfile.Mapping{Sheet: m.Sheet, Encoding: m.Encoding, HeaderRow: m.HeaderRow}
}

// fitting keeps the choices of single columns that a file has.
func fitting(m listfile.Mapping, columns []string) listfile.Mapping {
	kept := listfile.Mapping{Duplicates: m.Duplicates, DateOrder: m.DateOrder, BlankLabel: m.BlankLabel, KeepOrder: m.KeepOrder, ParentByPrefix: m.ParentByPrefix}
	has := func(column string) bool { return column != "" && slices.Contains(columns, column) }
	for name, column := range singleColumns(&m) {
		if has(*column) {
			*singleColumns(&kept)[name] = *column
		}
	}
	for name, byKey := range keyedColumns(&m) {
		found := maps.Clone(*byKey)
		maps.DeleteFunc(found, func(_, column string) bool { return !has(column) })
		*keyedColumns(&kept)[name] = found
	}
	if !slices.ContainsFunc(m.Levels, func(column string) bool { return !has(column) }) {
		kept.Levels = m.Levels
	}
	lacks := func(condition string) bool { return !has(splitCondition(condition, columns).Chosen) }
	kept.Where = slices.DeleteFunc(slices.Clone(m.Where), lacks)
	if !lacks(m.Deprecated) {
		kept.Deprecated = m.Deprecated
	}
	if !lacks(m.Heading) {
		kept.Heading = m.Heading
	}
	return kept
}

// describeFix words the mapping that a fault suggests, as the text of a button.
func describeFix(fix refdata.JSON) string {
	m, err := listfile.ParseMapping([]byte(fix))
	if err != nil {
		return ""
	}
	var steps []string
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			steps = append(steps, fmt.Sprintf(format, args...))
		}
	}
	add(m.Sheet != "", "read “%s”", m.Sheet)
	add(m.Encoding != "", "read it as %s", m.Encoding)
	if m.HeaderRow != nil {
		add(*m.HeaderRow == 0, "read it without a header")
		add(*m.HeaderRow > 0, "take row %d as the header", *m.HeaderRow)
	}
	add(m.Code != "", "take the code from “%s”", m.Code)
	add(len(m.Levels) > 0, "take the levels from “%s”", strings.Join(m.Levels, "”, “"))
	for _, locale := range slices.Sorted(maps.Keys(m.Label)) {
		add(true, "take the %s label from “%s”", languageName(locale), m.Label[locale])
	}
	add(m.Parent != "", "take the parent from “%s”", m.Parent)
	add(m.ParentKey != "", "look parents up in “%s”", m.ParentKey)
	add(m.Deprecated != "", "deprecate where “%s”", m.Deprecated)
	add(len(m.Where) > 0, "keep the rows where “%s”", strings.Join(m.Where, "” and “"))
	add(m.DateOrder != "", "read dates %s", m.DateOrder)
	add(m.Duplicates == refdata.DuplicatesMerge, "merge rows of one code")
	add(m.BlankLabel == listfile.BlankLabelCode, "use the code where a label is missing")
	add(m.BlankLabel == listfile.BlankLabelSkip, "skip rows without a label")
	return strings.TrimSuffix(sentence(cmp.Or(strings.Join(steps, ", "), "use the suggested choices")), ".")
}
