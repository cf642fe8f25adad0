package cache

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
)

// The methods here give single layers, for a writer's plan and for remote clients.

// Baseline returns the version of a set that is in memory if it is fresh and enough
// is true for it, or else the version that the source has now.
func (c *Cache) Baseline(ctx context.Context, set string, enough func(layer.Stamp) bool) (layer.Baseline, error) {
	return c.held.Load().baseline(ctx, set, enough)
}

// Overlay is Baseline for a tenant's layer.
func (c *Cache) Overlay(ctx context.Context, key layer.Key, enough func(layer.Stamp) bool) (*layer.Overlay, error) {
	return c.held.Load().overlay(ctx, key, enough)
}

// Exactly accepts one version.
func Exactly(wanted layer.Stamp) func(layer.Stamp) bool {
	return func(s layer.Stamp) bool { return s == wanted }
}

// PastBaseline returns a version before current, in the turn of the tenant that asks.
func (c *Cache) PastBaseline(ctx context.Context, tenant string, current layer.Baseline, version int64) (layer.Baseline, error) {
	return c.held.Load().pastBaseline(ctx, tenant, current, version)
}

// PastOverlay returns a revision before the tenant's current one.
func (c *Cache) PastOverlay(ctx context.Context, key layer.Key, revision int64) (*layer.Overlay, error) {
	return c.held.Load().pastOverlay(ctx, key, revision)
}

// RevisionAt finds what had been written by an instant.
func (c *Cache) RevisionAt(ctx context.Context, key layer.Key, knownAt time.Time) (layer.Revision, error) {
	return c.held.Load().revisionAt(ctx, key, knownAt)
}

// Continuity returns what is known of the source's history, or an error if the cache is too stale to answer.
func (c *Cache) Continuity(ctx context.Context) (layer.Continuity, error) {
	err := c.source.CheckFresh(ctx)
	return c.held.Load().continuity, err
}

// Stamps returns the version of each current layer in memory, and whether a load is under way.
func (c *Cache) Stamps() (stamps map[layer.Key]layer.Stamp, loading bool) {
	held := c.held.Load()
	stamps = map[layer.Key]layer.Stamp{}
	baselineLoading := held.baselines.addStamps(stamps)
	overlayLoading := held.overlays.addStamps(stamps)
	return stamps, baselineLoading || overlayLoading
}

// Drop lets a current layer go.
func (c *Cache) Drop(key layer.Key) {
	held := c.held.Load()
	held.baselines.drop(key)
	held.overlays.drop(key)
}

// ResetPast is [Cache.Reset] that keeps the current layers, for a source that checks each of them.
func (c *Cache) ResetPast(continuity layer.Continuity) {
	next := *c.held.Load()
	next.continuity = continuity
	next.derived = newDerivedCache(c.bytes / 4)
	c.held.Store(&next)
}

// Has reports whether a layer is in memory, fresh and at that very version.
func (c *Cache) Has(key layer.Key, stamp layer.Stamp) bool {
	held := c.held.Load()
	hash := layer.HashOf(key.Set) + layer.HashOf(key.Tenant)
	if key.Tenant == "" {
		l := held.baselines.fresh(key, hash)
		return l != nil && l.stamp == stamp
	}
	l := held.overlays.fresh(key, hash)
	return l != nil && l.stamp == stamp
}
