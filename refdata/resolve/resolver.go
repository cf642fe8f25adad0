package resolve

import (
	"cmp"
	"context"
	"strings"

	"github.com/acuan/acuan/refdata/internal/cache"
	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/paging"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// Resolver answers questions about codes from memory. Beyond the two methods of
// [reftype.ReferenceDataPort] it validates, lists, searches and walks trees. It
// sees committed data only. A refdata.Service embeds one, and [NewStatic] makes one
// without a database.
type Resolver struct{ cache *cache.Cache }

// Over returns the Resolver of a cache. It is for Acuan's own packages, which
// alone can make a cache.
func Over(c *cache.Cache) *Resolver { return &Resolver{cache: c} }

// CacheOf is the reverse of [Over], and also for Acuan's own packages.
func CacheOf(r *Resolver) *cache.Cache { return r.cache }

var _ reftype.ReferenceDataPort = (*Resolver)(nil)

// ResolveCode implements [reftype.ReferenceDataPort]. A code outside the tenant's
// selection still resolves, for the sake of old documents.
func (r *Resolver) ResolveCode(ctx context.Context, tenantID, valueSet, code string, opts reftype.Options) (resolved reftype.ResolvedCode, err error) {
	var v layer.View
	if err := r.cache.Look(ctx, &v, tenantID, valueSet, &opts); err != nil {
		return resolved, err
	}
	if !v.Exists() {
		return resolved, refuse.UnknownSet(valueSet)
	}
	if v.Set.Status == reftype.StatusDeprecated {
		return resolved, refuse.With(reftype.ErrNotFound, "value set %q is deprecated", valueSet)
	}
	m := v.Match(code)
	if !v.Shows(m) {
		return resolved, cmp.Or(v.LoadChain(), notShown(&v, code, m))
	}
	label := m.LabelIn(v.Locale)
	if label == nil {
		if err := v.LoadChain(); err != nil {
			return resolved, err
		}
		label = v.Label(m)
	}
	v.Resolve(m, label, &resolved)
	return resolved, nil
}

func notShown(v *layer.View, code string, m layer.Match) error {
	if m.State == reftype.ReasonUnknownCode {
		return refuse.UnknownCode(v.Set.Key, code)
	}
	return refuse.With(reftype.ErrNotFound, "code %q of value set %q is %s", code, v.Set.Key, strings.ReplaceAll(string(m.State), "_", " "))
}

// Snapshot implements [reftype.ReferenceDataPort].
func (r *Resolver) Snapshot(ctx context.Context, tenantID, valueSet string, opts reftype.Options) (reftype.Snapshot, error) {
	v, err := r.cache.Open(ctx, tenantID, valueSet, opts)
	if err != nil {
		return reftype.Snapshot{}, err
	}
	matches, _ := v.ByOrder(nil, paging.Pager{}, nil)
	return reftype.Snapshot{
		Key: v.Set.Key, Name: v.Set.Name, Status: v.Set.Status, OverridePolicy: v.Set.OverridePolicy,
		Revision: v.Revision, Codes: v.ResolveAll(matches),
	}, nil
}

// Revision returns the revision that an answer would carry. While it stays the
// same, so does every answer to one tenant's same question: it makes an ETag.
// Tenants that see the plain baseline share one, whose second number is 0.
func (r *Resolver) Revision(ctx context.Context, tenantID, valueSet string, opts reftype.Options) (string, error) {
	v, err := r.cache.Open(ctx, tenantID, valueSet, opts)
	if err != nil {
		return "", err
	}
	return v.Revision, nil
}
