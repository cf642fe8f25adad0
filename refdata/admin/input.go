package admin

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata"
	"github.com/acuan/acuan/refdata/internal/web"
)

// An input is a posted form.
type input struct {
	now        values
	was        values // the record as the form showed it
	version    int64  // of that record
	key        string
	attributes []attribute     // of the set, which have fields of their own
	faults     []refdata.Fault // in the fields that have been read
}

func newInput(form url.Values) input {
	in := input{now: valuesOf(form), key: form.Get("_key")}
	// A garbled version or record makes the form stale.
	in.version, _ = strconv.ParseInt(form.Get("_version"), 10, 64)
	was, _ := url.ParseQuery(form.Get("_was"))
	in.was = valuesOf(was)
	in.adoptNewLocale()
	return in
}

func (in *input) text(name string) string    { return in.now[name] }
func (in *input) trimmed(name string) string { return strings.TrimSpace(in.now[name]) }

func (in *input) edited(name string) bool {
	text, sent := in.now[name]
	return sent && text != in.was[name]
}

func (in *input) anyEdited() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(in.now)), in.edited)
}

func (in *input) anyFilled() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(in.now)), func(name string) bool { return name != "newLocale" && in.trimmed(name) != "" })
}

func (in *input) fault(name, problem string) {
	in.faults = append(in.faults, refdata.Fault{Field: name, Problem: problem})
}

func (in *input) err() error { return web.Invalid(in.faults...) }

// ifEdited leaves out of a patch what was not touched.
func ifEdited[T any](in *input, name string, value T) patch.Field[T] {
	if in.edited(name) {
		return patch.Value(value)
	}
	return patch.Field[T]{}
}

func (in *input) date(name string) refdata.Date {
	text := in.trimmed(name)
	if text == "" {
		return refdata.Date{}
	}
	date, err := refdata.ParseDate(text)
	if err != nil {
		in.fault(name, err.Error())
	}
	return date
}

func (in *input) sortOrder() int32 {
	text := in.trimmed("sortOrder")
	order, err := strconv.ParseInt(text, 10, 32)
	if err != nil && text != "" {
		in.fault("sortOrder", "must be a whole number from -2147483648 to 2147483647")
	}
	return int32(order)
}

// adoptNewLocale makes the row for a further language a row like the others.
func (in *input) adoptNewLocale() {
	if in.trimmed("newLabel") == "" && in.trimmed("newDescription") == "" {
		return
	}
	locale, err := refdata.CanonicalLocale(in.trimmed("newLocale"))
	switch {
	case err != nil:
		in.fault("newLocale", "must be a language tag such as fr, ar or zh-Hant")
	case in.trimmed(labelField+locale) != "":
		in.fault("newLocale", "this language has a label above")
	default:
		in.now[labelField+locale] = in.text("newLabel")
		in.now[descriptionField+locale] = in.text("newDescription")
		maps.Copy(in.now, values{"newLocale": "", "newLabel": "", "newDescription": ""})
	}
}

// labels lays the edited labels and descriptions over stored ones. A locale with neither is dropped.
func (in *input) labels(stored []refdata.Label) (labels []refdata.Label, edited bool) {
	byLocale := map[string]refdata.Label{}
	for _, l := range stored {
		byLocale[l.Locale] = l
	}
	for _, locale := range in.now.locales() {
		l := byLocale[locale]
		l.Locale = locale
		if in.edited(labelField + locale) {
			l.Label = in.trimmed(labelField + locale)
			edited = true
		}
		if in.edited(descriptionField + locale) {
			l.Description = in.trimmed(descriptionField + locale)
			edited = true
		}
		byLocale[locale] = l
	}
	labels = []refdata.Label{}
	for _, locale := range slices.Sorted(maps.Keys(byLocale)) {
		if l := byLocale[locale]; l.Label != "" || l.Description != "" {
			labels = append(labels, l)
		}
	}
	return labels, edited
}

// parent refuses the code itself, which the Service would take for "no parent".
func (in *input) parent(code string) string {
	parent := in.trimmed("parent")
	if parent != "" && parent == code {
		in.fault("parent", "a code cannot be its own parent")
	}
	return parent
}

// newCode reads the form of a code that does not exist yet.
func (in *input) newCode(code string) (refdata.CodeInput, error) {
	labels, _ := in.labels(nil)
	metadata, _ := in.metadata("")
	input := refdata.CodeInput{
		Code: code, Parent: in.parent(code), Labels: labels, SortOrder: in.sortOrder(),
		Heading: in.text("heading") == yes, Metadata: metadata, ValidFrom: in.date("validFrom"), ValidTo: in.date("validTo"),
	}
	return input, in.err()
}

// codePatch reads what was edited in the form of a stored period.
func (in *input) codePatch(stored refdata.Period) (refdata.CodePatch, error) {
	p := refdata.CodePatch{
		Parent:    ifEdited(in, "parent", in.parent(stored.Code)),
		SortOrder: ifEdited(in, "sortOrder", in.sortOrder()),
		Heading:   ifEdited(in, "heading", in.text("heading") == yes),
		ValidFrom: ifEdited(in, "validFrom", in.date("validFrom")),
		ValidTo:   ifEdited(in, "validTo", in.date("validTo")),
	}
	if in.edited("sortOrder") && in.trimmed("sortOrder") == "" {
		p.SortOrder = patch.Null[int32]() // an override then follows the baseline
	}
	if labels, edited := in.labels(stored.Labels); edited {
		p.Labels = patch.Value(labels)
	}
	if metadata, edited := in.metadata(stored.Metadata); edited {
		p.Metadata = patch.Value(metadata)
	}
	return p, in.err()
}
