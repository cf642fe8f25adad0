package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/limits"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/reftype"
)

// ResolveAll is [Resolver.ResolveCode] for up to [reftype.MaxBatch] items, in order. A
// code that does not resolve has a reason, and is no error. Items that name no
// revision see their set at the same one.
func (r *Resolver) ResolveAll(ctx context.Context, tenantID string, items []reftype.Item) ([]reftype.Resolution, error) {
	groups, err := groupBatch(items, func(item *reftype.Item) viewKey {
		return viewKey{set: item.ValueSet, revision: item.Revision, knownAt: item.KnownAt.UTC()}
	})
	if err != nil {
		return nil, err
	}
	results := make([]reftype.Resolution, len(items))
	codes := make([]reftype.ResolvedCode, len(items))
	for _, group := range groups {
		shared, err := r.viewOf(ctx, tenantID, group.key)
		if err != nil {
			return nil, blameItem(group.items[0], err)
		}
		for _, i := range group.items {
			results[i], err = resolveItem(shared, &items[i], &codes[i])
			if err != nil {
				return nil, blameItem(i, err)
			}
		}
	}
	return results, nil
}

// resolveItem puts the code into a place that the caller has made for it.
func resolveItem(v layer.View, item *reftype.Item, code *reftype.ResolvedCode) (reftype.Resolution, error) {
	if !v.Exists() {
		return reftype.Resolution{Reason: reftype.ReasonUnknownSet}, nil
	}
	if !item.AsOf.IsZero() {
		v.DateAsOf(item.AsOf)
	}
	v.Locale = cmp.Or(item.Locale, v.Locale)
	v.IncludeDeprecated = item.IncludeDeprecated
	if err := v.LoadChain(); err != nil {
		return reftype.Resolution{}, err
	}
	if v.Set.Status == reftype.StatusDeprecated {
		return reftype.Resolution{Reason: reftype.ReasonDeprecated}, nil
	}
	m := v.Match(item.Code)
	if !v.Shows(m) {
		return reftype.Resolution{Reason: m.State}, nil
	}
	v.Resolve(m, v.Label(m), code)
	return reftype.Resolution{Code: code, Reason: m.State}, nil
}

// viewKey names the layers that an item reads.
type viewKey struct {
	set, revision string
	knownAt       time.Time
}

func (r *Resolver) viewOf(ctx context.Context, tenant string, key viewKey) (v layer.View, err error) {
	if ctx.Err() != nil {
		return v, refuse.Interrupted(ctx)
	}
	err = r.cache.Look(ctx, &v, tenant, key.set, &reftype.Options{Revision: key.revision, KnownAt: key.knownAt})
	return v, err
}

// An itemGroup is the places in a batch of the items that read the same layers.
type itemGroup struct {
	key   viewKey
	items []int
}

// groupBatch lets a batch hold one view at a time, however many old revisions it names.
func groupBatch[T any](items []T, keyOf func(*T) viewKey) ([]*itemGroup, error) {
	if len(items) > reftype.MaxBatch {
		return nil, refuse.Invalid("items", "must be at most %d, not %d", reftype.MaxBatch, len(items))
	}
	var groups []*itemGroup
	var group *itemGroup
	byKey := map[viewKey]*itemGroup{}
	for i := range items {
		key := keyOf(&items[i])
		if group == nil || group.key != key {
			group = byKey[key]
		}
		if group == nil {
			if len(groups) == limits.BatchSets {
				return nil, refuse.Invalid("items", "must name at most %d value sets, each revision of one counted", limits.BatchSets)
			}
			group = &itemGroup{key: key}
			groups = append(groups, group)
			byKey[key] = group
		}
		group.items = append(group.items, i)
	}
	return groups, nil
}

// blameItem says which item a fault is in.
func blameItem(i int, err error) error {
	if refusal, ok := errors.AsType[*reftype.Error](err); ok && len(refusal.Faults) == 1 {
		fault := refusal.Faults[0]
		return refuse.Invalid(fmt.Sprintf("items[%d].%s", i, fault.Field), "%s", fault.Problem)
	}
	return err
}
