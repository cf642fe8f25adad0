package rules

import (
	"cmp"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// admitPeriod refuses a new period that does not fit beside these.
func admitPeriod(p layer.Periods, r *layer.Row) error {
	if other := p.Clash(r); other != nil {
		return refuse.With(reftype.ErrDuplicateCode, "code %q already exists %s; a further period needs a window apart from that", r.Code, other.Window())
	}
	if len(p) >= limits.Periods {
		return refuse.Invalid("code", "%q already has %d periods", r.Code, limits.Periods)
	}
	return nil
}

// Union appends the rows of more that few lacks.
func Union(few, more []layer.Row) []layer.Row {
	return append(slices.DeleteFunc(more, func(r layer.Row) bool { return layer.Periods(few).Index(r.ID) >= 0 }), few...)
}

// PickPeriod returns the period that a reference means.
func PickPeriod(ref reftype.CodeRef, set reftype.ValueSet, stored layer.Periods, now layer.Instant) (*layer.Row, error) {
	if len(stored) == 0 {
		return nil, refuse.UnknownCode(set.Key, ref.Code)
	}
	if ref.AsOf.IsZero() || len(stored) == 1 {
		return stored.Nearest(now), nil
	}
	zone, err := layer.LoadZone(set.TimeZone)
	if err != nil {
		return nil, err
	}
	at := layer.StartOf(ref.AsOf, zone)
	if r := stored.Nearest(at); r.Overlaps(at, at+1) {
		return r, nil
	}
	return nil, refuse.With(reftype.ErrNotFound, "code %q has no period that holds %s", ref.Code, ref.AsOf)
}

// PatchRow returns a checked row with a patch applied. base is the row that it overrides.
func PatchRow(set reftype.ValueSet, stored layer.Row, base *layer.Row, p reftype.CodePatch) (layer.Row, error) {
	rules, err := rulesOf(set)
	if err != nil {
		return stored, err
	}
	next, err := rules.patched(stored, p)
	if err != nil {
		return stored, err
	}
	err = rules.check(&next, base)
	return next, err
}

func DeprecateRow(r layer.Row, reason string, now layer.Instant) (layer.Row, error) {
	if err := CheckReason(reason); err != nil {
		return r, err
	}
	if r.IsDeprecated() {
		return r, refuse.With(reftype.ErrAlreadyDeprecated, "code %q is already deprecated", r.Code)
	}
	r.Deprecated = now
	return r, nil
}

func RestoreRow(r layer.Row) (layer.Row, error) {
	if !r.IsDeprecated() {
		return r, refuse.With(reftype.ErrNotDeprecated, "code %q is not deprecated", r.Code)
	}
	r.Restore()
	return r, nil
}

// NewRow applies the rules for a new baseline code, or a new period beside the stored ones.
func NewRow(in reftype.CodeInput, set reftype.ValueSet, stored layer.Periods) (layer.Row, error) {
	next := layer.BlankRow(in.Code)
	next.Provenance = reftype.ProvenanceManual
	rules, err := rulesOf(set)
	if err != nil {
		return next, err
	}
	rules.assign(&next, in)
	if err := rules.check(&next, nil); err != nil {
		return next, err
	}
	if err := cmp.Or(AcceptsCodes(set), admitPeriod(stored, &next)); err != nil || len(stored) == 0 {
		return next, err
	}
	return next, AcceptsEdits(set, &stored[0])
}

// AcceptsEdits refuses changes to a code that a module declares.
func AcceptsEdits(set reftype.ValueSet, r *layer.Row) error {
	if r.Provenance != reftype.ProvenanceModule {
		return nil
	}
	return refuse.With(reftype.ErrDescriptorManaged,
		"code %q is declared by module %q and changes only with that declaration", r.Code, set.OwnerModule)
}
