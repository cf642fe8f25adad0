package rules

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// A Redefinition is a change to a stored set's own fields. What is stored has to allow
// it. Deprecated rows do not count: they are checked when they are restored.
type Redefinition struct {
	Was, Next reftype.ValueSet
}

// TightensSchema reports whether stored metadata may no longer match.
func (r Redefinition) TightensSchema() bool {
	return r.Next.ValidationSchema != "" && r.Next.ValidationSchema != r.Was.ValidationSchema
}

// ConcernsTenants reports whether tenants' rows may no longer be allowed.
func (r Redefinition) ConcernsTenants() bool {
	return r.TightensSchema() || r.forbidsExtensions() || r.forbidsOverrides()
}

func (r Redefinition) forbidsExtensions() bool {
	return r.Was.OverridePolicy.AllowsExtension() && !r.Next.OverridePolicy.AllowsExtension()
}

func (r Redefinition) forbidsOverrides() bool {
	return r.Was.OverridePolicy.AllowsOverride() && !r.Next.OverridePolicy.AllowsOverride()
}

// CheckBaseline names the codes that do not match the new schema.
func (r Redefinition) CheckBaseline(base layer.Layer) error {
	if !r.TightensSchema() {
		return nil
	}
	return checkAgainstSchema(r.Next, base.All())
}

func checkAgainstSchema(set reftype.ValueSet, rows iter.Seq[*layer.Row]) error {
	rules, err := rulesOf(set)
	if err != nil || rules.schema == nil {
		return err
	}
	var f refuse.Faults
	for row := range rows {
		if mismatches := rules.mismatches(row, nil); mismatches != nil {
			f.Add("validationSchema", "is not matched by the metadata of code %q: %s", row.Code, mismatches)
		}
	}
	return f.Err()
}

// mismatches says how a stored row in use fails the schema. base is the row that it overrides.
func (r *codeRules) mismatches(stored, base *layer.Row) reftype.Mismatches {
	if r.schema == nil || stored.IsDeprecated() || base != nil && base.IsDeprecated() {
		return nil
	}
	if base == nil {
		return matchSchema(r.schema, stored.Metadata)
	}
	return matchSchema(r.schema, layer.LayOver(base.Metadata, stored.Metadata))
}

// rowsAfter yields the rows that some changes write.
func rowsAfter(changes []layer.Change) iter.Seq[*layer.Row] {
	return func(yield func(*layer.Row) bool) {
		for _, c := range changes {
			if c.After != nil && !yield(c.After) {
				return
			}
		}
	}
}

// CheckTenants refuses a definition that tenants' rows do not fit. The refusal is for a
// steward, so it names baseline codes, and nothing of a tenant's own.
func (r Redefinition) CheckTenants(base layer.Layer, overlays iter.Seq2[*layer.Overlay, error]) error {
	rules, err := rulesOf(r.Next)
	if err != nil {
		return err
	}
	var forbidden, mismatched tenantUses
	for own, err := range overlays {
		if err != nil {
			return err
		}
		if own.Selected != nil && r.forbidsOverrides() {
			forbidden.selections++
		}
		for row := range own.All() {
			if row.IsDeprecated() {
				continue
			}
			if row.IsOverride() && r.forbidsOverrides() || !row.IsOverride() && r.forbidsExtensions() {
				forbidden.add(row)
			}
			if r.TightensSchema() && rules.mismatches(row, base.Periods(row.Code).Find(row.Origin)) != nil {
				mismatched.add(row)
			}
		}
	}
	var f refuse.Faults
	for _, use := range forbidden.describe() {
		f.Add("overridePolicy", "cannot be narrowed from %s to %s while tenants have %s", r.Was.OverridePolicy, r.Next.OverridePolicy, use)
	}
	for _, use := range mismatched.describe() {
		f.Add("validationSchema", "is not matched by the metadata that tenants have in %s", use)
	}
	return f.Err()
}

// tenantUses is what tenants have in a set, without saying which tenants.
type tenantUses struct {
	overridden             map[string]bool
	extensions, selections int
}

func (u *tenantUses) add(row *layer.Row) {
	if !row.IsOverride() {
		u.extensions++
		return
	}
	if u.overridden == nil {
		u.overridden = map[string]bool{}
	}
	u.overridden[row.Code] = true
}

func (u *tenantUses) describe() (uses []string) {
	if len(u.overridden) > 0 {
		uses = append(uses, "overrides of "+refuse.NameCodes(slices.Sorted(maps.Keys(u.overridden))))
	}
	if u.extensions > 0 {
		uses = append(uses, fmt.Sprintf("codes of their own (%d)", u.extensions))
	}
	if u.selections > 0 {
		uses = append(uses, fmt.Sprintf("selections (%d)", u.selections))
	}
	return uses
}

// PatchValueSet returns a checked set with a patch applied.
func PatchValueSet(set reftype.ValueSet, p reftype.ValueSetPatch) (reftype.ValueSet, error) {
	err := Merge(&set, p)
	var f refuse.Faults
	checkDefinition(&set, &f)
	return set, cmp.Or(err, f.Err())
}

// DefinitionDiffers names the fields in which a set is not what an input would create.
func DefinitionDiffers(set reftype.ValueSet, in reftype.ValueSetInput) (fields []string) {
	wanted := NewValueSet(in, new(refuse.Faults)) // a faulty field differs
	for _, field := range []struct {
		name    string
		differs bool
	}{
		{"name", set.Name != wanted.Name},
		{"description", set.Description != wanted.Description},
		{"overridePolicy", set.OverridePolicy != wanted.OverridePolicy},
		{"validationSchema", set.ValidationSchema != wanted.ValidationSchema},
		{"links", set.Links != wanted.Links},
		{"defaultLocale", set.DefaultLocale != wanted.DefaultLocale},
		{"timeZone", set.TimeZone != wanted.TimeZone},
	} {
		if field.differs {
			fields = append(fields, field.name)
		}
	}
	return fields
}

// Redefine returns a stored set with the fields of an input. It does not look at the set's codes.
func Redefine(stored reftype.ValueSet, in reftype.ValueSetInput) (reftype.ValueSet, error) {
	var f refuse.Faults
	next := NewValueSet(in, &f)
	if next.DefaultLocale != stored.DefaultLocale {
		f.Add("defaultLocale", "is %s, and cannot be changed to %s", stored.DefaultLocale, next.DefaultLocale)
	}
	if next.TimeZone != stored.TimeZone {
		f.Add("timeZone", "is %s, and cannot be changed to %s", stored.TimeZone, next.TimeZone)
	}
	if err := cmp.Or(f.Err(), AcceptsCodes(stored)); err != nil {
		return stored, err
	}
	return InPlaceOf(stored, next), nil
}

// InPlaceOf gives a newly defined set the identity and the counters of a stored one.
func InPlaceOf(stored, next reftype.ValueSet) reftype.ValueSet {
	next.ID = stored.ID
	next.Version = stored.Version
	next.Size = stored.Size
	next.CreatedAt = stored.CreatedAt
	next.UpdatedAt = stored.UpdatedAt
	return next
}
