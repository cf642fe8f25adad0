package admin

import (
	"cmp"
	"slices"

	"github.com/acuan/acuan/refdata"
)

// formValues is a code as its form shows it.
func (v *visit) formValues(code refdata.Code) values {
	return splitMetadata(v.calendar.codeValues(code), attributesOf(*v.set))
}

// suggest is the address that offers a set's codes: the tenant's own too, in a tenant's form.
func (f *form) suggest(valueSet string) string {
	view := ""
	if f.ForTenant {
		view = "tenant"
	}
	return f.v.url("/codes/suggest", "valueSet", valueSet, "view", view, "locale", f.v.place.query.Get("locale"))
}

// addCodeFields adds what baseline and tenant codes share. base is the period that an override lies over.
func (f *form) addCodeFields(base *refdata.Code) {
	var inherited values
	if base != nil {
		inherited = f.v.formValues(*base)
	}
	f.addLabels(inherited)
	f.addValidity(base != nil)
	f.addDetails(inherited)
}

// addLabels adds a row for each language. inherited is what an override shows where it is left empty.
func (f *form) addLabels(inherited values) {
	hint := "To drop a language, clear its label and description."
	if inherited != nil {
		hint = "Where you leave a field empty, the baseline answers."
	}
	locales := slices.Concat(f.shown.locales(), inherited.locales())
	if reading, err := refdata.CanonicalLocale(f.v.locale()); err == nil {
		locales = append(locales, reading)
	}
	var rows [][]field
	for _, locale := range defaultFirst(f.Set.DefaultLocale, locales) {
		label := field{Name: labelField + locale, Title: "Label in " + languageName(locale), Locale: locale}
		label.Placeholder = inherited[label.Name]
		label.Required = inherited == nil && locale == f.Set.DefaultLocale
		description := field{Name: descriptionField + locale, Title: "Description in " + languageName(locale), Locale: locale, Lines: 1}
		description.Placeholder = brief(inherited[description.Name])
		rows = append(rows, row(label, description))
	}
	rows = append(rows, row(
		field{Name: "newLocale", Title: "Another language", Placeholder: "fr, ar, zh-Hant"},
		field{Name: "newLabel", Title: "Its label"},
		field{Name: "newDescription", Title: "Its description", Lines: 1}))
	f.add("Labels", hint, rows...)
}

func (f *form) dateHint() string {
	return "A day, month, year or exact time, such as 2026-07-01, 2026-07 or 2026-07-01T08:00. The time zone is " + f.Set.TimeZone + "."
}

func (f *form) addValidity(isOverride bool) {
	from := field{Name: "validFrom", Title: "Valid from", Hint: "Empty: since always.", Placeholder: "YYYY-MM-DD"}
	until := field{Name: "validTo", Title: "Valid until", Hint: "The last day is included. Empty: no end.", Placeholder: "YYYY-MM-DD"}
	if isOverride {
		from.Hint = "Before this, the baseline answers."
		until.Hint = "After this day the code ends for this tenant."
	}
	f.add("Validity", f.dateHint(), row(from, until))
}

func (f *form) addDetails(inherited values) {
	place := row(field{Name: "sortOrder", Title: "Sort order", Hint: "Lower numbers come first.", Placeholder: inherited["sortOrder"]})
	if inherited == nil {
		parent := field{Name: "parent", Title: "Parent", Hint: "The code above this one, if any.", Monospace: true, Suggest: f.suggest(f.Set.Key)}
		heading := field{Name: "heading", Title: "Heading", Hint: "A heading groups codes, and cannot be chosen itself.", Choices: []choice{{"", "No"}, {yes, "Yes"}}}
		place = row(parent, place[0], heading)
	}
	rows := [][]field{place}

	attributes := attributesOf(*f.Set)
	for pair := range slices.Chunk(attributes, 2) {
		var fields []field
		for _, a := range pair {
			fields = append(fields, f.attributeField(a, inherited))
		}
		rows = append(rows, fields)
	}

	metadata := field{Name: "metadata", Title: "Metadata", Hint: "A JSON object.", Placeholder: inherited["metadata"], Lines: 3, Monospace: true}
	if inherited != nil {
		metadata.Hint = "A JSON object, laid over the baseline's key by key."
	}
	if len(attributes) > 0 {
		metadata.Title = "Other metadata"
		metadata.Lines = 1
	} else if f.Set.ValidationSchema != "" {
		metadata.Hint += " It must match the set's schema."
	}
	f.add("Details", "", append(rows, row(metadata))...)
}

func (f *form) attributeField(a attribute, inherited values) field {
	name := attributeField + a.key
	input := field{Name: name, Title: cmp.Or(a.Title, a.key), Hint: a.Description, Placeholder: inherited[name], Required: a.required && inherited == nil}
	switch {
	case a.link != "":
		input.Suggest = f.suggest(a.link)
		input.Monospace = true
		input.Hint = "A code of the set " + a.link + ". Type to search it."
		if a.Type != "string" {
			input.Lines = 1
			input.Hint += " For several, one a line."
		}
	case len(a.choices()) > 0:
		input.Choices = append([]choice{{"", "—"}}, a.choices()...)
	}
	return input
}
