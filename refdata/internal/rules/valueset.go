package rules

import (
	"cmp"
	"regexp"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/locales"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// CuratorModule owns every set that no module declares.
const CuratorModule = "reference_data"

var keyPattern = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// ValidKey reports whether a value set could have this key.
func ValidKey(key string) bool { return len(key) <= limits.Key && keyPattern.MatchString(key) }

// NewValueSet applies the defaults and the rules.
func NewValueSet(in reftype.ValueSetInput, f *refuse.Faults) reftype.ValueSet {
	set := reftype.ValueSet{
		Key: in.Key, Name: in.Name, Description: in.Description, ValidationSchema: in.ValidationSchema,
		OverridePolicy: cmp.Or(in.OverridePolicy, reftype.PolicyNone),
		TimeZone:       cmp.Or(in.TimeZone, "UTC"),
		OwnerModule:    CuratorModule, Scope: reftype.ScopePlatform, Status: reftype.StatusActive,
	}
	if !ValidKey(set.Key) {
		f.Add("key", "must be a lower-case letter followed by letters, digits or _, at most %d in all", limits.Key)
	}
	set.Links = NewLinks(in.Links, f)
	checkDefinition(&set, f)
	var err error
	set.DefaultLocale, err = locales.Canonical(cmp.Or(in.DefaultLocale, "en"))
	if err != nil {
		f.Add("defaultLocale", "%v", err)
	}
	if _, err := layer.LoadZone(set.TimeZone); err != nil {
		f.Add("timeZone", "must be an IANA time zone such as Asia/Jakarta")
	}
	return set
}

// checkDefinition checks the fields that can change, and puts them in stored form.
func checkDefinition(set *reftype.ValueSet, f *refuse.Faults) {
	f.Required("name", set.Name, limits.Name)
	f.Text("description", set.Description, limits.SetDescription)
	policy := set.OverridePolicy
	if policy != reftype.PolicyNone && !policy.AllowsExtension() && !policy.AllowsOverride() {
		f.Add("overridePolicy", "must be %s, %s, %s or %s", reftype.PolicyNone, reftype.PolicyExtend, reftype.PolicyOverride, reftype.PolicyExtendAndOverride)
	}
	set.Links = NewLinks(set.Links.Map(), f)
	if set.ValidationSchema != "" {
		var err error
		set.ValidationSchema, err = checkSchema(set.ValidationSchema)
		if err != nil {
			f.Add("validationSchema", "%v", err)
		}
	}
}

// AcceptsCodes refuses changes to the codes of a deprecated set.
func AcceptsCodes(s reftype.ValueSet) error {
	if s.Status == reftype.StatusDeprecated {
		return refuse.With(reftype.ErrValueSetDeprecated, "value set %q is deprecated; restore it first", s.Key)
	}
	return nil
}
