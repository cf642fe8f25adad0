package admin

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/acuan/acuan/refdata"
)

type fieldName struct{ name, title string }

// fieldNames are in the order in which changes are listed.
var fieldNames = []fieldName{
	{"key", "Key"}, {"code", "Code"}, {"name", "Name"}, {"description", "Description"}, {labelField, "Label"}, {descriptionField, "Description"},
	{"labels", "Labels"}, {"parent", "Parent"}, {"validFrom", "Valid from"}, {"validTo", "Valid until"}, {"sortOrder", "Sort order"},
	{"heading", "Heading"}, {attributeField, "Metadata"}, {"metadata", "Metadata"}, {"status", "Status"}, {"successor", "Successor"}, {"codes", "Selected codes"},
	{"overridePolicy", "Tenants may"}, {"defaultLocale", "Default language"}, {"timeZone", "Time zone"},
	{"validationSchema", "Metadata schema"}, {linkField, "Link"}, {"links", "Links"}, {"deprecated", "Deprecated"}, {"where", "Attribute"}, {"reason", "Reason"}, {"from", "From"},
	{"q", "Search"}, {"search", "Search"}, {"locale", "Language"}, {"cursor", "This page of the list"}, {"kind", "Kind of change"}, {"file", "File"},
}

// titleOf is a field's name in the pages' words.
func titleOf(name string) string {
	kind, detail := splitField(name)
	i := slices.IndexFunc(fieldNames, func(f fieldName) bool { return f.name == kind })
	switch {
	case i < 0:
		return name
	case detail != "":
		return fieldNames[i].title + " (" + detail + ")"
	}
	return fieldNames[i].title
}

// A fieldChange is one field before and after.
type fieldChange struct {
	name                         string
	Title, Locale, Before, After string
}

func changesBetween(before, after values) []fieldChange {
	before = before.byAttribute()
	after = after.byAttribute()
	all := maps.Clone(after)
	maps.Copy(all, before)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return before[name] == after[name] })
	var changes []fieldChange
	for _, field := range fieldNames {
		for _, name := range names {
			if kind, _ := splitField(name); kind == field.name {
				changes = append(changes, fieldChange{name, titleOf(name), localeOf(name), before[name], after[name]})
			}
		}
	}
	return changes
}

// byAttribute gives each key of the metadata a field of its own, so that a change names its key.
func (vs values) byAttribute() values {
	split := values{}
	maps.Copy(split, vs)
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(vs["metadata"]), &members) != nil {
		return split
	}
	delete(split, "metadata")
	for key, raw := range members {
		split[attributeField+key] = attributeText(raw)
	}
	return split
}

// attributeText writes a string without its quotes, unless it would then read as another value.
func attributeText(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) == nil && strings.TrimSpace(text) != "" && !json.Valid([]byte(text)) {
		return text
	}
	return strings.Join(splitAt(string(raw), "\n"), " ")
}

// codeChanges compares two states of a period. Beside one that is missing, a default is no change.
func (c calendar) codeChanges(before, after *refdata.Code) []fieldChange {
	defaults := c.codeValues(refdata.Code{})
	side := func(code *refdata.Code) values {
		if code == nil {
			return values{}
		}
		vs := c.codeValues(*code)
		if before == nil || after == nil {
			maps.DeleteFunc(vs, func(name, text string) bool { return text == defaults[name] })
		}
		return vs
	}
	return changesBetween(side(before), side(after))
}

// datedChanges compares a period with the next, but for their windows.
func (c calendar) datedChanges(before, after refdata.Code) []fieldChange {
	before.ValidFrom = after.ValidFrom
	before.ValidTo = after.ValidTo
	return c.codeChanges(&before, &after)
}

// Excerpt is the change as it is shown. It leaves out only what is the same on both sides.
func (c fieldChange) Excerpt() fieldChange {
	switch {
	case c.name == "codes":
		c.Before, c.After = selectionExcerpt(c.Before, c.After)
	case c.name == "overridePolicy":
		c.Before = policyNames[refdata.Policy(c.Before)]
		c.After = policyNames[refdata.Policy(c.After)]
	case c.IsLong():
		c.Before, c.After = withoutCommonEnds([]rune(c.Before), []rune(c.After))
	}
	return c
}

// IsLong reports whether the change would swamp a table.
func (c fieldChange) IsLong() bool { return brief(c.Before) != c.Before || brief(c.After) != c.After }

func withoutCommonEnds(before, after []rune) (string, string) {
	const context = 40
	shorter := min(len(before), len(after))
	start := 0
	for start < shorter && before[start] == after[start] {
		start++
	}
	end := 0
	for end < shorter-start && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	start = max(start-context, 0)
	end = max(end-context, 0)
	cut := func(text []rune) string {
		return strings.Repeat("…", min(start, 1)) + string(text[start:len(text)-end]) + strings.Repeat("…", min(end, 1))
	}
	return cut(before), cut(after)
}

// selectionExcerpt gives both selections or, where they are long, their sizes and differences. No selection means all codes.
func selectionExcerpt(before, after string) (from, to string) {
	const short = 10
	was := splitAt(before, "\n")
	now := splitAt(after, "\n")
	switch {
	case len(was) == 0:
		return "all codes", "only " + listCodes(now)
	case len(now) == 0:
		return "only " + listCodes(was), "all codes"
	case len(was) <= short && len(now) <= short:
		return "only " + listCodes(was), "only " + listCodes(now)
	}
	var differences []string
	if added := without(now, was); len(added) > 0 {
		differences = append(differences, "added "+listCodes(added))
	}
	if removed := without(was, now); len(removed) > 0 {
		differences = append(differences, "removed "+listCodes(removed))
	}
	return count(len(was), "code"), count(len(now), "code") + ": " + strings.Join(differences, "; ")
}

// without is the codes that a sorted list lacks.
func without(codes, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool {
		_, found := slices.BinarySearch(sorted, code)
		return found
	})
}

func listCodes(codes []string) string {
	const most = 200
	if len(codes) > most {
		return strings.Join(codes[:most], ", ") + " and " + number(len(codes)-most) + " more"
	}
	return strings.Join(codes, ", ")
}
