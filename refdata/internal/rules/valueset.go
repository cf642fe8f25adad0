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

func ValidKey(key string) bool { return len(key) <= limits.Key && keyPattern.MatchString(key) }

// NewValueSet applies the defaults and the rules.
func NewValueSet(in reftype.ValueSetInput, f *refuse.Faults) reftype.ValueSet {
	set := reftype.ValueSet{
		Key: in.Key, Name: in.Name, Description: in.Description,
		OverridePolicy: cmp.Or(in.OverridePolicy, reftype.PolicyNone),
		TimeZone:       cmp.Or(in.TimeZone, "UTC"),
		OwnerModule:    CuratorModule, Scope: reftype.ScopePlatform, Status: reftype.StatusActive,
	}
	if !ValidKey(set.Key) {
		f.Add("key", "must be a lower-case letter followed by letters, digits or _, at most %d in all", limits.Key)
	}
	CheckWording(set, f)
	if p := set.OverridePolicy; p != reftype.PolicyNone && !p.AllowsExtension() && !p.AllowsOverride() {
		f.Add("overridePolicy", "must be %s, %s, %s or %s", reftype.PolicyNone, reftype.PolicyExtend, reftype.PolicyOverride, reftype.PolicyExtendAndOverride)
	}
	var err error
	if set.DefaultLocale, err = locales.Canonical(cmp.Or(in.DefaultLocale, "en")); err != nil {
		f.Add("defaultLocale", "%v", err)
	}
	if _, err := layer.LoadZone(set.TimeZone); err != nil {
		f.Add("timeZone", "must be an IANA time zone such as Asia/Jakarta")
	}
	if in.ValidationSchema != "" {
		if set.ValidationSchema, err = checkSchema(in.ValidationSchema); err != nil {
			f.Add("validationSchema", "%v", err)
		}
	}
	return set
}

func CheckWording(s reftype.ValueSet, f *refuse.Faults) {
	f.Required("name", s.Name, limits.Name)
	f.Text("description", s.Description, limits.SetDescription)
}

// AcceptsCodes refuses changes to the codes of a deprecated set.
func AcceptsCodes(s reftype.ValueSet) error {
	if s.Status == reftype.StatusDeprecated {
		return refuse.With(reftype.ErrValueSetDeprecated, "value set %q is deprecated; restore it first", s.Key)
	}
	return nil
}
