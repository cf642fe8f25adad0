// Package cache holds the layers in use, within a bound in bytes, and combines
// them into the view that a question needs. It loads them from a [Source] on first
// use, and again after it is told that they have changed.
//
// Package resolve reads through it. Packages that bring a Source make one and keep
// it fresh. It knows no database.
package cache

import (
	"context"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/reftype"
)

// A Source is where layers come from.
type Source interface {
	// CheckFresh returns an error if the cache may have missed changes for too long.
	CheckFresh(ctx context.Context) error
	// Baseline loads a set's current version, or NoBaseline. known is an earlier one to reuse, or NoBaseline.
	Baseline(ctx context.Context, set string, known layer.Baseline) (layer.Baseline, error)
	// Overlay loads a tenant's current revision, or NoOverlay.
	Overlay(ctx context.Context, key layer.Key) (*layer.Overlay, error)
	// PastBaseline loads a version before later.
	PastBaseline(ctx context.Context, later layer.Baseline, version int64) (layer.Baseline, error)
	// PastOverlay loads a revision before the tenant's current one.
	PastOverlay(ctx context.Context, key layer.Key, revision int64) (*layer.Overlay, error)
	// RevisionAt finds what had been written by an instant. Its Version is 0 if the set did not exist yet.
	RevisionAt(ctx context.Context, key layer.Key, knownAt time.Time) (layer.Revision, error)
}

// DefaultBytes is the size of a cache whose user names none.
const DefaultBytes = 2 << 30

// Cache is safe for concurrent use.
type Cache struct {
	source    Source
	baselines *slots[layer.Baseline]
	overlays  *slots[*layer.Overlay]
	derived   *derivedCache
}

// New gives half of the bytes to baselines, a quarter to overlays and a quarter to what is derived from them.
func New(source Source, bytes int64) *Cache {
	return &Cache{
		source:    source,
		baselines: newSlots[layer.Baseline](bytes / 2),
		overlays:  newSlots[*layer.Overlay](bytes / 4),
		derived:   newDerivedCache(bytes / 4),
	}
}

// Changed makes the next reader load a layer anew, unless the version is here already.
func (c *Cache) Changed(key layer.Key, version int64) {
	if key.Tenant == "" {
		c.baselines.markBelow(key, version)
	} else {
		c.overlays.markBelow(key, version)
	}
}

// Clear drops everything.
func (c *Cache) Clear() {
	c.baselines.clear()
	c.overlays.clear()
	c.derived.InvalidateAll()
}

// Tidy lets evicted layers go. Call it a few times a second.
func (c *Cache) Tidy() {
	c.baselines.dropShortcuts()
	c.overlays.dropShortcuts()
}

func (c *Cache) present(ctx context.Context, tenant, set string) (layer.Baseline, *layer.Overlay, error) {
	if err := c.source.CheckFresh(ctx); err != nil {
		return layer.NoBaseline, nil, err
	}
	base, err := c.Baseline(ctx, set)
	if err != nil || tenant == "" || !base.Exists() || base.Set.OverridePolicy == reftype.PolicyNone {
		return base, layer.NoOverlay, err
	}
	key := layer.Key{Set: base.Set.Key, Tenant: tenant}
	if r := c.overlays.fresh(key, base.ID+layer.HashOf(tenant)); r != nil {
		return base, r.value, nil
	}
	own, err := c.Overlay(ctx, key)
	return base, own, err
}

// Baseline returns the last version of a set that the cache has been told of.
func (c *Cache) Baseline(ctx context.Context, set string) (layer.Baseline, error) {
	if r := c.baselines.fresh(layer.Key{Set: set}, layer.HashOf(set)); r != nil {
		return r.value, nil
	}
	return c.loadBaseline(ctx, set)
}

func (c *Cache) loadBaseline(ctx context.Context, set string) (layer.Baseline, error) {
	if !rules.ValidKey(set) {
		return layer.NoBaseline, nil
	}
	key := layer.Key{Set: strings.Clone(set)} // it may be a slice of a large request
	return c.baselines.refresh(ctx, key, func(last *reading[layer.Baseline]) (reading[layer.Baseline], error) {
		known := layer.NoBaseline
		if last != nil {
			known = last.value
		}
		b, err := c.source.Baseline(ctx, key.Set, known)
		if err != nil {
			return reading[layer.Baseline]{}, err
		}
		return reading[layer.Baseline]{value: b, version: b.Set.Version, bytes: b.Size()}, nil
	})
}

// Overlay returns the last revision of a tenant's layer that the cache has been told of.
func (c *Cache) Overlay(ctx context.Context, key layer.Key) (*layer.Overlay, error) {
	if err := rules.CheckTenant(key.Tenant); err != nil {
		return nil, err
	}
	own := layer.Key{Set: key.Set, Tenant: strings.Clone(key.Tenant)}
	return c.overlays.refresh(ctx, own, func(*reading[*layer.Overlay]) (reading[*layer.Overlay], error) {
		o, err := c.source.Overlay(ctx, own)
		if err != nil {
			return reading[*layer.Overlay]{}, err
		}
		return reading[*layer.Overlay]{value: o, version: o.Revision, bytes: o.Size() + len(own.Tenant)}, nil
	})
}
