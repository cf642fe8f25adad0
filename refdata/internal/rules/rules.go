package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// codeRules are what one value set asks of its codes. Every write path ends in check.
type codeRules struct {
	defaultLocale string
	zone          *time.Location
	schema        *jsonschema.Schema
	matched       reftype.JSON // the last metadata to match, which long lists often repeat
	canonical     reftype.JSON // the last metadata known to be in stored form
}

func rulesOf(set reftype.ValueSet) (*codeRules, error) {
	zone, err := layer.LoadZone(set.TimeZone)
	r := &codeRules{defaultLocale: set.DefaultLocale, zone: zone}
	if err == nil && set.ValidationSchema != "" {
		r.schema, err = compileSchema(string(set.ValidationSchema))
	}
	return r, err
}

// assign gives a row the attributes of an input, unchecked.
func (r *codeRules) assign(to *layer.Row, in reftype.CodeInput) {
	to.Parent = in.Parent
	to.Labels = slices.Clone(in.Labels)
	to.SortOrder = in.SortOrder
	to.Metadata = in.Metadata
	to.Heading = in.Heading
	to.From = layer.StartOf(in.ValidFrom, r.zone)
	to.To = layer.EndOf(in.ValidTo, r.zone)
}

// patched returns a row with a patch applied, unchecked.
func (r *codeRules) patched(stored layer.Row, p reftype.CodePatch) (layer.Row, error) {
	in := reftype.CodeInput{
		Parent: stored.Parent, Labels: stored.Labels, SortOrder: stored.SortOrder, Metadata: stored.Metadata, Heading: stored.Heading,
		ValidFrom: reftype.At(stored.From.Time()), ValidTo: reftype.At(stored.To.Time()),
	}
	if err := Merge(&in, p); err != nil {
		return layer.Row{}, err
	}
	r.assign(&stored, in)
	return stored, nil
}

// Merge is patch.Merge with its faults in this package's form.
func Merge[T, P any](dst *T, p P) error {
	err := patch.Merge(dst, p)
	if refused, ok := err.(*patch.Error); ok { //nolint:errorlint // Merge does not wrap it
		var f refuse.Faults
		for _, fault := range refused.Faults {
			f.Add(fault.Field, "%s", fault.Problem)
		}
		return f.Err()
	}
	return err
}

// collectFaults reports what is wrong with a row and puts it in stored form. base is
// the row that it overrides, if any.
func (r *codeRules) collectFaults(c, base *layer.Row, f *refuse.Faults) {
	CheckCode("code", c.Code, f)
	if c.Parent == c.Code || base != nil && c.Parent == base.Parent {
		c.Parent = ""
	}
	if c.Parent != "" {
		CheckCode("parent", c.Parent, f)
	}
	if base != nil {
		checkOverride(c, f)
	}
	checkLabels(c.Labels, base, f)
	if base == nil && c.LabelIn(r.defaultLocale) == nil {
		f.Add("labels."+r.defaultLocale, "a label in the set's default locale is required")
	}
	checkWindow(c.From, c.To, f)
	r.checkMetadata(c, base, f)
	checkSize(c, f)
}

// checkSize bounds a whole code, since each edit stores it three times more: in the history, and before and after in the journal.
func checkSize(c *layer.Row, f *refuse.Faults) {
	size := min(len(c.Metadata), limits.MetadataBytes) // more is a fault of its own
	for _, l := range c.Labels {
		size += len(l.Label) + len(l.Description)
	}
	if size > limits.CodeBytes {
		f.Add("labels", "with the descriptions and metadata they take %d KiB, and a code may have at most %d", (size+1023)>>10, limits.CodeBytes>>10)
	}
}

// check is collectFaults for a single row.
func (r *codeRules) check(c, base *layer.Row) error {
	var f refuse.Faults
	r.collectFaults(c, base, &f)
	return f.Err()
}

func checkWindow(from, to layer.Instant, f *refuse.Faults) {
	if to <= from {
		f.Add("validTo", "must be later than %s", reftype.FieldName("validFrom"))
	}
}

// CheckCode reports what is wrong with the text of a code.
func CheckCode(field, code string, f *refuse.Faults) {
	switch problem := refuse.TextProblem(code, limits.Code); {
	case code == "":
		f.Add(field, "must not be blank")
	case problem != "":
		f.Add(field, "%s", problem)
	case strings.TrimSpace(code) != code:
		f.Add(field, "must not begin or end with a space")
	case strings.ContainsFunc(code, func(r rune) bool { return !unicode.IsGraphic(r) }):
		f.Add(field, "%+q has a character that does not print", code)
	}
}

// checkLabels puts labels in stored form. Over base, a description can stand without its label.
func checkLabels(labels []reftype.Label, base *layer.Row, f *refuse.Faults) {
	if len(labels) > limits.Locales {
		f.Add("labels", "must be at most %d", limits.Locales)
		return
	}
	for i := range labels {
		l := &labels[i]
		locale, err := locales.Canonical(l.Locale)
		if err != nil {
			f.Add("labels", "the locale %v", err)
			continue
		}
		*l = reftype.Label{Locale: locale, Label: strings.TrimSpace(l.Label), Description: strings.TrimSpace(l.Description)}
		inherited := base != nil && base.LabelIn(locale) != nil && l.Description != ""
		if l.Label == "" && !inherited {
			f.Add("labels."+locale, "must not be blank")
		} else if problem := refuse.TextProblem(l.Label, limits.Label); problem != "" {
			f.Add("labels."+locale, "%s", problem)
		}
		if problem := refuse.TextProblem(l.Description, limits.Description); problem != "" {
			f.Add("descriptions."+locale, "%s", problem)
		}
	}
	slices.SortFunc(labels, func(a, b reftype.Label) int { return cmp.Compare(a.Locale, b.Locale) })
	for i := 1; i < len(labels); i++ {
		if labels[i].Locale == labels[i-1].Locale {
			f.Add("labels", "the locale %.40q is given twice", labels[i].Locale)
		}
	}
}
