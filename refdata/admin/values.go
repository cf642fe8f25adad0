package admin

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/refdata"
)

// values is a record as text, by the field names that the Service's faults use.
// Forms, stale forms, diffs and history all work on it.
type values map[string]string

// The beginnings of field names. A locale follows the first two, and a key the others.
const (
	labelField       = "labels."
	descriptionField = "descriptions."
	attributeField   = "metadata."
	linkField        = "links."
)

// yes is the value of a field that is true. One that is false is empty.
const yes = "yes"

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
		if locale := localeOf(name); locale != "" {
			locales = append(locales, locale)
		}
	}
	slices.Sort(locales)
	return slices.Compact(locales)
}

// splitField parts a name such as labels.fr into its kind and its locale or key.
func splitField(name string) (kind, detail string) {
	for _, kind := range []string{labelField, descriptionField, attributeField, linkField} {
		if detail, ok := strings.CutPrefix(name, kind); ok {
			return kind, detail
		}
	}
	return name, ""
}

// localeOf is the locale of a field's text, if it has one.
func localeOf(name string) string {
	if kind, locale := splitField(name); kind == labelField || kind == descriptionField {
		return locale
	}
	return ""
}

func setValues(set refdata.ValueSet) values {
	vs := values{
		"name": set.Name, "description": set.Description, "status": string(set.Status),
		"overridePolicy": string(set.OverridePolicy), "validationSchema": indented(set.ValidationSchema),
	}
	for attribute, target := range set.Links.All() {
		vs[linkField+attribute] = target
	}
	return vs
}

func (c calendar) periodValues(p refdata.Period) values {
	vs := values{
		"parent": p.Parent, "sortOrder": strconv.Itoa(int(p.SortOrder)), "metadata": indented(p.Metadata),
		"validFrom": c.start(p.ValidFrom), "validTo": c.end(p.ValidTo), "status": string(refdata.StatusActive),
	}
	if !p.DeprecatedAt.IsZero() {
		vs["status"] = string(refdata.StatusDeprecated)
	}
	if p.InheritsSortOrder {
		vs["sortOrder"] = ""
	}
	if p.Heading {
		vs["heading"] = yes
	}
	for _, l := range p.Labels {
		vs[labelField+l.Locale] = l.Label
		vs[descriptionField+l.Locale] = l.Description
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

// labelOf is a period's label in a locale, or else its first.
func labelOf(p refdata.Period, locale string) refdata.Label {
	if len(p.Labels) == 0 {
		return refdata.Label{}
	}
	return p.Labels[max(slices.IndexFunc(p.Labels, func(l refdata.Label) bool { return l.Locale == locale }), 0)]
}
