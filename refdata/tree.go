package refdata

import (
	"context"
	"iter"
	"slices"
)

// Children returns the codes directly under a code.
func (r *Resolver) Children(ctx context.Context, tenantID, valueSet, code string, opts Options) ([]ResolvedCode, error) {
	page, err := r.List(ctx, tenantID, valueSet, ListQuery{Options: opts, Parent: code, Roots: code == ""})
	return page.Items, err
}

// Ancestors returns a code's parent, that one's parent, and so on to the root.
// One that is not in force is there too, with its Reason.
func (r *Resolver) Ancestors(ctx context.Context, tenantID, valueSet, code string, opts Options) ([]ResolvedCode, error) {
	v, m, err := r.openAt(ctx, tenantID, valueSet, code, opts)
	if err != nil {
		return nil, err
	}
	return v.resolveAll(slices.Collect(v.ancestors(m))), nil
}

// IsUnder reports whether ancestor is above code, at any distance. A code is
// not under itself.
func (r *Resolver) IsUnder(ctx context.Context, tenantID, valueSet, code, ancestor string, opts Options) (bool, error) {
	v, m, err := r.openAt(ctx, tenantID, valueSet, code, opts)
	if err != nil {
		return false, err
	}
	return v.isUnder(m, ancestor), v.requireCode(ancestor)
}

func (r *Resolver) openAt(ctx context.Context, tenant, set, code string, opts Options) (*view, match, error) {
	v, err := r.open(ctx, tenant, set, opts)
	if err != nil {
		return nil, match{}, err
	}
	m := v.match(code)
	if !v.shows(m) {
		return nil, m, v.notShown(code, m)
	}
	return v, m, nil
}

func (v *view) isUnder(m match, ancestor string) bool {
	for above := range v.ancestors(m) {
		if above.main().code == ancestor {
			return true
		}
	}
	return false
}

func (v *view) ancestors(m match) iter.Seq[match] {
	return func(yield func(match) bool) {
		// Neither layer has a cycle, but an extension that shadows a baseline
		// code can close one between them.
		var seen map[string]bool
		if v.own != noOverlay {
			seen = map[string]bool{m.main().code: true}
		}
		for parent := m.main().parent; parent != "" && !seen[parent]; parent = m.main().parent {
			if m = v.match(parent); m.state == ReasonUnknownCode || !yield(m) {
				return
			}
			if seen != nil {
				seen[parent] = true
			}
		}
	}
}
