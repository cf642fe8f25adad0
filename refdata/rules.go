package refdata

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/acuan/acuan/patch"
)

// rules are what one value set asks of its codes. Every write path ends in check.
type rules struct {
	defaultLocale string
	zone          *time.Location
	schema        *jsonschema.Schema
	matched       JSON // the last metadata to match, which long lists often repeat
}

func rulesOf(set ValueSet) (*rules, error) {
	zone, err := loadZone(set.TimeZone)
	r := &rules{defaultLocale: set.DefaultLocale, zone: zone}
	if err == nil && set.ValidationSchema != "" {
		r.schema, err = compileSchema(string(set.ValidationSchema))
	}
	return r, err
}

// assign gives a row the attributes of an input, unchecked.
func (r *rules) assign(to *row, in CodeInput) {
	to.parent, to.labels, to.sortOrder, to.metadata = in.Parent, slices.Clone(in.Labels), in.SortOrder, in.Metadata
	to.from, to.to = in.ValidFrom.start(r.zone), in.ValidTo.end(r.zone)
}

// patched returns a row with a patch applied, unchecked.
func (r *rules) patched(stored row, p CodePatch) (row, error) {
	in := CodeInput{
		Parent: stored.parent, Labels: stored.labels, SortOrder: stored.sortOrder, Metadata: stored.metadata,
		ValidFrom: At(stored.from.time()), ValidTo: At(stored.to.time()),
	}
	if err := merge(&in, p); err != nil {
		return row{}, err
	}
	r.assign(&stored, in)
	return stored, nil
}

// merge is patch.Merge with its faults in this package's form.
func merge[T, P any](dst *T, p P) error {
	err := patch.Merge(dst, p)
	if refused, ok := err.(*patch.Error); ok { //nolint:errorlint // Merge does not wrap it
		var f faults
		for _, fault := range refused.Faults {
			f.add(fault.Field, "%s", fault.Problem)
		}
		return f.err()
	}
	return err
}

// check reports what is wrong with a row and puts it in stored form. base is
// the row that it overrides, if any.
func (r *rules) check(c, base *row, f *faults) {
	checkCode("code", c.code, f)
	if c.parent == c.code || base != nil && c.parent == base.parent {
		c.parent = ""
	}
	if c.parent != "" {
		checkCode("parent", c.parent, f)
		if base != nil {
			f.add("parent", "an override keeps the parent of its baseline code")
		}
	}
	checkLabels(c.labels, f)
	if base == nil && c.labelIn(r.defaultLocale) == nil {
		f.add("labels."+r.defaultLocale, "a label in the set's default locale is required")
	}
	checkWindow(c.from, c.to, f)
	r.checkMetadata(c, base, f)
}

// checked is check for a single row.
func (r *rules) checked(c, base *row) error {
	var f faults
	r.check(c, base, &f)
	return f.err()
}

func checkWindow(from, to instant, f *faults) {
	if to <= from {
		f.add("validTo", "must be later than validFrom")
	}
}

func checkCode(field, code string, f *faults) {
	switch problem := textProblem(code, maxCode); {
	case code == "":
		f.add(field, "must not be blank")
	case problem != "":
		f.add(field, "%s", problem)
	case strings.TrimSpace(code) != code:
		f.add(field, "must not begin or end with a space")
	case strings.ContainsFunc(code, func(r rune) bool { return !unicode.IsGraphic(r) }):
		f.add(field, "%+q has a character that does not print", code)
	}
}

func checkLabels(labels []Label, f *faults) {
	if len(labels) > maxLocales {
		f.add("labels", "must be at most %d", maxLocales)
		return
	}
	for i := range labels {
		l := &labels[i]
		locale, err := CanonicalLocale(l.Locale)
		if err != nil {
			f.add("labels", "the locale %v", err)
			continue
		}
		*l = Label{Locale: locale, Label: strings.TrimSpace(l.Label), Description: strings.TrimSpace(l.Description)}
		if l.Label == "" {
			f.add("labels."+locale, "must not be blank")
		} else if problem := textProblem(l.Label, maxLabel); problem != "" {
			f.add("labels."+locale, "%s", problem)
		}
		if problem := textProblem(l.Description, maxDescription); problem != "" {
			f.add("descriptions."+locale, "%s", problem)
		}
	}
	slices.SortFunc(labels, func(a, b Label) int { return cmp.Compare(a.Locale, b.Locale) })
	for i := 1; i < len(labels); i++ {
		if labels[i].Locale == labels[i-1].Locale {
			f.add("labels", "the locale %.40q is given twice", labels[i].Locale)
		}
	}
}

func (r *rules) checkMetadata(c, base *row, f *faults) {
	metadata, err := canonicalObject(c.metadata, maxMetadataDepth)
	if err != nil {
		f.add("metadata", "%v", err)
		return
	}
	if c.metadata = metadata; len(metadata) > maxMetadataBytes {
		f.add("metadata", "must be at most %d KiB as JSON", maxMetadataBytes>>10)
		return
	}
	if r.schema == nil {
		return
	}
	if base != nil {
		metadata = layOver(base.metadata, metadata)
	}
	if metadata != r.matched {
		if err := matchSchema(r.schema, metadata); err != nil {
			f.add("metadata", "%v", err)
			return
		}
		r.matched = metadata
	}
}

// layOver gives the members of top, and those of under that top lacks.
func layOver(under, top JSON) JSON {
	members := under.members()
	maps.Copy(members, top.members())
	return objectOf(members)
}

func checkReason(reason string) error {
	var f faults
	f.required("reason", reason, maxReason)
	return f.err()
}

// checkTenant accepts "" too, which readers give for the baseline alone.
func checkTenant(tenant string) error {
	if len(tenant) > maxTenantBytes || !storable(tenant) {
		return invalid("tenantId", "must be valid UTF-8 of at most %d bytes, without NUL characters", maxTenantBytes)
	}
	return nil
}

func requireTenant(tenant string) error {
	if tenant == "" {
		return invalid("tenantId", "must not be empty")
	}
	return checkTenant(tenant)
}
