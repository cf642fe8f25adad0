package admin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// values is a record as text, by the field names that the Service's faults use.
// Forms, stale forms, diffs and history all work on it.
type values map[string]string

// Each is followed by a locale.
const (
	labelField       = "labels."
	descriptionField = "descriptions."
)

// Browsers post every line break as CRLF.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// valuesOf leaves out a form's own hidden fields.
func valuesOf(form url.Values) values {
	vs := values{}
	for name := range form {
		if !strings.HasPrefix(name, "_") {
			vs[name] = lineBreaks.Replace(form.Get(name))
		}
	}
	return vs
}

func (vs values) form() url.Values {
	form := url.Values{}
	for name, text := range vs {
		if text != "" {
			form.Set(name, text)
		}
	}
	return form
}

// asPosted is the values as a browser would send them back.
func (vs values) asPosted() values { return valuesOf(vs.form()) }

func (vs values) locales() []string {
	var locales []string
	for name := range vs {
		if _, locale := splitField(name); locale != "" {
			locales = append(locales, locale)
		}
	}
	slices.Sort(locales)
	return slices.Compact(locales)
}

func splitField(name string) (kind, locale string) {
	for _, kind := range []string{labelField, descriptionField} {
		if locale, ok := strings.CutPrefix(name, kind); ok {
			return kind, locale
		}
	}
	return name, ""
}

func setValues(set refdata.ValueSet) values {
	return values{"name": set.Name, "description": set.Description, "status": string(set.Status)}
}

func (c calendar) periodValues(p refdata.Period) values {
	vs := values{
		"parent": p.Parent, "sortOrder": strconv.Itoa(int(p.SortOrder)), "metadata": indented(p.Metadata),
		"validFrom": c.start(p.ValidFrom), "validTo": c.end(p.ValidTo), "status": string(refdata.StatusActive),
	}
	if !p.DeprecatedAt.IsZero() {
		vs["status"] = string(refdata.StatusDeprecated)
	}
	for _, l := range p.Labels {
		vs[labelField+l.Locale], vs[descriptionField+l.Locale] = l.Label, l.Description
	}
	return vs
}

func (c calendar) codeValues(code refdata.Code) values {
	vs := c.periodValues(code.Period)
	vs["successor"] = code.SupersededBy
	return vs
}

// resolvedValues leaves out the label.
func (c calendar) resolvedValues(code refdata.ResolvedCode) values {
	vs := c.periodValues(refdata.Period{Parent: code.Parent, SortOrder: code.SortOrder, Metadata: code.Metadata, ValidFrom: code.ValidFrom, ValidTo: code.ValidTo})
	vs["description"] = code.Description
	return vs
}

func selectionValues(s refdata.Selection) values { return values{"codes": strings.Join(s.Codes, "\n")} }

// indented writes metadata for people, and none as nothing.
func indented(metadata refdata.JSON) string {
	var text bytes.Buffer
	if metadata == "{}" || json.Indent(&text, []byte(metadata), "", "  ") != nil {
		return ""
	}
	return text.String()
}

type fieldName struct{ name, title string }

// fieldNames are in the order in which changes are listed.
var fieldNames = []fieldName{
	{"name", "Name"}, {"description", "Description"}, {labelField, "Label"}, {descriptionField, "Description"},
	{"parent", "Parent"}, {"validFrom", "Valid from"}, {"validTo", "Valid until"}, {"sortOrder", "Sort order"},
	{"metadata", "Metadata"}, {"status", "Status"}, {"successor", "Successor"}, {"codes", "Selected codes"},
}

// A fieldChange is one field before and after.
type fieldChange struct {
	name                         string
	Title, Locale, Before, After string
}

// Excerpt shortens long values to the part where they differ.
func (c fieldChange) Excerpt() fieldChange {
	if c.name == "codes" {
		before, after := strings.Split(c.Before, "\n"), strings.Split(c.After, "\n")
		c.Before, c.After = strings.Join(without(before, after), ", "), strings.Join(without(after, before), ", ")
	} else if brief(c.Before) != c.Before || brief(c.After) != c.After {
		const leadIn = 40
		before, after, same := []rune(c.Before), []rune(c.After), 0
		for same < min(len(before), len(after)) && before[same] == after[same] {
			same++
		}
		if same > leadIn {
			c.Before, c.After = "…"+string(before[same-leadIn:]), "…"+string(after[same-leadIn:])
		}
	}
	c.Before, c.After = brief(c.Before), brief(c.After)
	return c
}

// without is the codes that a sorted list lacks.
func without(codes, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool {
		_, found := slices.BinarySearch(sorted, code)
		return found
	})
}

func changesBetween(before, after values) []fieldChange {
	all := maps.Clone(after)
	maps.Copy(all, before)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return before[name] == after[name] })
	var changes []fieldChange
	for _, field := range fieldNames {
		for _, name := range names {
			if kind, locale := splitField(name); kind == field.name {
				changes = append(changes, fieldChange{name, field.title, locale, before[name], after[name]})
			}
		}
	}
	return changes
}

// codeChanges compares two states of a period, either of which may be missing.
func (c calendar) codeChanges(before, after *refdata.Code) []fieldChange {
	side := func(code *refdata.Code) values { return c.codeValues(*cmp.Or(code, &refdata.Code{})) }
	return changesBetween(side(before), side(after))
}

// labelOf is a period's label in a locale, or else its first.
func labelOf(p refdata.Period, locale string) refdata.Label {
	if len(p.Labels) == 0 {
		return refdata.Label{}
	}
	return p.Labels[max(slices.IndexFunc(p.Labels, func(l refdata.Label) bool { return l.Locale == locale }), 0)]
}
