package resolve

import (
	"context"
	"slices"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/reftype"
)

// Children returns the codes directly under a code.
func (r *Resolver) Children(ctx context.Context, tenantID, valueSet, code string, opts reftype.Options) ([]reftype.ResolvedCode, error) {
	page, err := r.List(ctx, tenantID, valueSet, reftype.ListQuery{Options: opts, Parent: code, Roots: code == ""})
	return page.Items, err
}

// Ancestors returns a code's parent, that one's parent, and so on to the root.
// One that is not in force is there too, with its Reason.
func (r *Resolver) Ancestors(ctx context.Context, tenantID, valueSet, code string, opts reftype.Options) ([]reftype.ResolvedCode, error) {
	v, m, err := r.openAt(ctx, tenantID, valueSet, code, opts)
	if err != nil {
		return nil, err
	}
	return v.ResolveAll(slices.Collect(v.Ancestors(m))), nil
}

// IsUnder reports whether ancestor is above code, at any distance. A code is
// not under itself.
func (r *Resolver) IsUnder(ctx context.Context, tenantID, valueSet, code, ancestor string, opts reftype.Options) (bool, error) {
	v, m, err := r.openAt(ctx, tenantID, valueSet, code, opts)
	if err != nil {
		return false, err
	}
	return v.IsUnder(m, ancestor), requireCode(v, ancestor)
}

func (r *Resolver) openAt(ctx context.Context, tenant, set, code string, opts reftype.Options) (*layer.View, layer.Match, error) {
	v, err := r.cache.Open(ctx, tenant, set, opts)
	if err != nil {
		return nil, layer.Match{}, err
	}
	m := v.Match(code)
	if !v.Shows(m) {
		return nil, m, notShown(v, code, m)
	}
	return v, m, nil
}
