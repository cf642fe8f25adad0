package resolve

import (
	"context"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Lookup is [Resolver.ResolveCode] for the code whose attribute has a value, as
// [reftype.Where] compares them. Of several, a code in force comes before one that is
// not, and then one in the tenant's selection before one outside it. If that leaves
// more than one, the error is [reftype.ErrAmbiguous] and names them.
func (r *Resolver) Lookup(ctx context.Context, tenantID, valueSet, attribute, value string, opts reftype.Options) (resolved reftype.ResolvedCode, err error) {
	if err := checkAttribute("by", attribute); err != nil {
		return resolved, err
	}
	var v layer.View
	if err := r.lookAtActive(ctx, &v, tenantID, valueSet, &opts); err != nil {
		return resolved, err
	}
	matches := make([]layer.Match, 0, 4)
	if value != "" {
		matches = v.AppendMeeting(matches, r.condition(&v, attribute, value))
	}
	matches = prefer(matches, func(m layer.Match) bool { return m.State == "" })
	matches = prefer(matches, v.Selects)
	switch len(matches) {
	case 0:
		return resolved, refuse.With(reftype.ErrNotFound, "value set %q has no code in force whose %q is %.255q", valueSet, attribute, value)
	case 1:
		v.Resolve(matches[0], v.Label(matches[0]), &resolved)
		return resolved, nil
	}
	codes := make([]string, len(matches))
	for i, m := range matches {
		codes[i] = m.Main().Code
	}
	slices.Sort(codes)
	return resolved, refuse.With(reftype.ErrAmbiguous, "%d codes of value set %q have %.255q as their %q: %s",
		len(codes), valueSet, value, attribute, refuse.NameCodes(codes))
}

// prefer keeps the better matches, if there are any.
func prefer(matches []layer.Match, better func(layer.Match) bool) []layer.Match {
	if len(matches) < 2 || !slices.ContainsFunc(matches, better) {
		return matches
	}
	return slices.DeleteFunc(matches, func(m layer.Match) bool { return !better(m) })
}

// lookAtActive fills v with a set whose codes resolve, ready to give labels.
func (r *Resolver) lookAtActive(ctx context.Context, v *layer.View, tenant, set string, opts *reftype.Options) error {
	if err := r.cache.Look(ctx, v, tenant, set, opts); err != nil {
		return err
	}
	if !v.Exists() {
		return refuse.UnknownSet(set)
	}
	if v.Set.Status == reftype.StatusDeprecated {
		return refuse.With(reftype.ErrNotFound, "value set %q is deprecated", set)
	}
	return v.LoadChain()
}
