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
	r, at, err := NearestPeriod(ref, set, stored, now)
	if err == nil && !ref.AsOf.IsZero() && len(stored) > 1 && !r.Overlaps(at, at+1) {
		return nil, refuse.With(reftype.ErrNotFound, "code %q has no period that holds %s", ref.Code, ref.AsOf)
	}
	return r, err
}

// NearestPeriod returns the period nearest to the instant that a reference means, and that instant.
func NearestPeriod(ref reftype.CodeRef, set reftype.ValueSet, stored layer.Periods, now layer.Instant) (*layer.Row, layer.Instant, error) {
	if len(stored) == 0 {
		return nil, now, refuse.UnknownCode(set.Key, ref.Code)
	}
	if ref.AsOf.IsZero() {
		return stored.Nearest(now), now, nil
	}
	zone, err := layer.LoadZone(set.TimeZone)
	if err != nil {
		return nil, now, err
	}
	at := layer.StartOf(ref.AsOf, zone)
	return stored.Nearest(at), at, nil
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
	err = cmp.Or(AcceptsCodes(set), admitPeriod(stored, &next))
	if err != nil || len(stored) == 0 {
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
