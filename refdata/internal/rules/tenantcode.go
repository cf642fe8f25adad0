package rules

import (
	"cmp"
	"slices"

	"github.com/acuan/acuan/patch"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// NewTenantRow applies the rules for a new tenant code. bases are the baseline row that
// it names or else those with its code, and own the tenant's with its code.
func NewTenantRow(in reftype.TenantCodeInput, set reftype.ValueSet, bases, own layer.Periods) (layer.Row, error) {
	rules, err := rulesOf(set)
	if err != nil {
		return layer.Row{}, err
	}
	next := layer.BlankRow(in.Code)
	next.Origin = in.BaseCodeID
	next.Provenance = reftype.ProvenanceManual
	if err := policyAllows(set, &next); err != nil {
		return next, err
	}
	base := bases.Find(in.BaseCodeID)
	if next.IsOverride() && base == nil {
		return next, refuse.With(reftype.ErrNotFound, "%s: value set %q has no code with the id %s",
			reftype.FieldName("baseCodeId"), set.Key, in.BaseCodeID)
	}
	rules.assign(&next, reftype.CodeInput{
		Parent: in.Parent, Labels: in.Labels, Metadata: in.Metadata, Heading: in.Heading, ValidFrom: in.ValidFrom, ValidTo: in.ValidTo,
	})
	setOrder(&next, base, in.SortOrder)
	if err := rules.check(&next, base); err != nil {
		return next, err
	}
	if err := AcceptsCodes(set); err != nil {
		return next, err
	}
	switch {
	case base == nil && len(bases) > 0:
		return next, refuse.With(reftype.ErrCodeCollides, "the baseline has a code %q; override it instead", in.Code)
	case base == nil:
		return next, admitPeriod(own, &next)
	case base.Code != in.Code:
		return next, refuse.With(reftype.ErrCodeMismatch, "an override must have the code of its baseline code, %q", base.Code)
	case slices.ContainsFunc(own, func(r layer.Row) bool { return r.Origin == base.ID }):
		return next, refuse.With(reftype.ErrDuplicateCode, "this tenant already has a code %q; update or restore that one", in.Code)
	}
	return next, admitKind(own, &next)
}

func policyAllows(set reftype.ValueSet, r *layer.Row) error {
	allowed := set.OverridePolicy.AllowsExtension()
	if r.IsOverride() {
		allowed = set.OverridePolicy.AllowsOverride()
	}
	if !allowed {
		return refuse.With(reftype.ErrPolicyForbids, "the policy of value set %q, %s, allows no %s", set.Key, set.OverridePolicy, r.TenantKind())
	}
	return nil
}

// admitKind refuses an override beside an extension of the same code, and the reverse,
// unless the other has been withdrawn. The extension would hide the override.
func admitKind(own layer.Periods, r *layer.Row) error {
	for other := range own.All() {
		if other.IsOverride() != r.IsOverride() && !other.IsDeprecated() {
			return refuse.With(reftype.ErrDuplicateCode, "this tenant has an %s %q; withdraw that one first", other.TenantKind(), r.Code)
		}
	}
	return nil
}

// setOrder gives a tenant's row its sort order. Without a value an override follows
// base, and keeps a copy of its order to show.
func setOrder(r, base *layer.Row, order patch.Field[int32]) {
	value, given := order.Get()
	switch {
	case given || base == nil:
		r.SortOrder = value
		r.InheritsOrder = false
	case !r.InheritsOrder:
		r.SortOrder = base.SortOrder
		r.InheritsOrder = true
	}
}

// checkOverride reports what an override may not set.
func checkOverride(r *layer.Row, f *refuse.Faults) {
	if r.Parent != "" {
		f.Add("parent", "an override keeps the parent of its baseline code")
	}
	if r.Heading {
		f.Add("heading", "an override is a heading only if its baseline code is one")
	}
}

// Extensions returns the rows that are no overrides, earliest first.
func Extensions(own layer.Periods) layer.Periods {
	extensions := slices.DeleteFunc(slices.Clone(own), func(r layer.Row) bool { return r.IsOverride() })
	extensions.Sort()
	return extensions
}

// A TenantEdit is about one of a tenant's stored rows.
type TenantEdit struct {
	Set    reftype.ValueSet
	Own    layer.Periods // all of the tenant's rows of the code
	Picked *layer.Row    // the one that the caller means
	Base   *layer.Row    // the row that it overrides; nil for an extension
	Now    layer.Instant
}

// Patch applies a patch to the picked row.
func (e TenantEdit) Patch(p reftype.CodePatch) ([]layer.Change, error) {
	if e.Picked.IsDeprecated() {
		return nil, refuse.With(reftype.ErrNotFound, "tenant code %q is deprecated; restore it first", e.Picked.Code)
	}
	next := *e.Picked
	if !p.SortOrder.IsAbsent() {
		setOrder(&next, e.Base, p.SortOrder)
		p.SortOrder = patch.Field[int32]{}
	}
	if !p.Labels.IsAbsent() {
		next.WholeLabels = false
	}
	next, err := PatchRow(e.Set, next, e.Base, p)
	return []layer.Change{{Before: e.Picked, After: &next}}, err
}

// periods is the edit as one of a code with periods, which an override is not.
func (e TenantEdit) periods() Edit {
	edit := Edit{Set: e.Set, Periods: Extensions(e.Own), Picked: e.Picked, Now: e.Now}
	if e.Picked.IsOverride() {
		edit.Periods = layer.Periods{*e.Picked}
	}
	return edit
}

// Withdraw deprecates the picked row and, of an extension, the periods after it.
func (e TenantEdit) Withdraw(reason string) ([]layer.Change, error) {
	return e.periods().Deprecate(reftype.Deprecation{Reason: reason}, nil)
}

// Restore undoes Withdraw, if the set's policy and schema still allow the row.
func (e TenantEdit) Restore() ([]layer.Change, error) {
	restored, err := RestoreRow(*e.Picked)
	if err != nil {
		return nil, err
	}
	if err := admitAgain(e.Set, e.Own, &restored, e.Base); err != nil {
		return nil, err
	}
	if restored.IsOverride() {
		return []layer.Change{{Before: e.Picked, After: &restored}}, nil
	}
	return e.periods().Restore()
}

// admitAgain checks a stored row that comes back into use, since the set may have changed meanwhile.
func admitAgain(set reftype.ValueSet, own layer.Periods, r, base *layer.Row) error {
	rules, err := rulesOf(set)
	if err != nil {
		return err
	}
	var f refuse.Faults
	rules.checkMetadata(new(*r), base, &f)
	return cmp.Or(policyAllows(set, r), admitKind(own, r), f.Err())
}
