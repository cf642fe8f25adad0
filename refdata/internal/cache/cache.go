// Package cache holds the layers in use, within a bound in bytes, and combines
// them into the view that a question needs. It loads them from a [Source] on first
// use, and again after it is told that they have changed.
//
// Package resolve reads through it. Packages that bring a Source make one and keep
// it fresh. It knows no database.
package cache

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
	"github.com/acuan/acuan/refdata/internal/turns"
	"github.com/acuan/acuan/refdata/reftype"
)

// A Source is where layers come from.
type Source interface {
	// CheckFresh returns an error if the cache may have missed changes for too long.
	CheckFresh(ctx context.Context) error
	// Baseline loads a set's current version, or NoBaseline. known is NoBaseline, or a
	// version to reuse if it is still part of the set's history.
	Baseline(ctx context.Context, set string, known layer.Baseline) (layer.Baseline, error)
	// Overlay is Baseline for a tenant's layer. known is nil if none is in memory.
	Overlay(ctx context.Context, key layer.Key, known *layer.Overlay) (*layer.Overlay, error)
	// PastBaseline loads a version before later.
	PastBaseline(ctx context.Context, later layer.Baseline, version int64) (layer.Baseline, error)
	// PastOverlay loads a revision before the tenant's current one.
	PastOverlay(ctx context.Context, key layer.Key, revision int64) (*layer.Overlay, error)
	// RevisionAt finds what had been written by an instant. Its Version is 0 if the set did not exist yet.
	RevisionAt(ctx context.Context, key layer.Key, knownAt time.Time) (layer.Revision, error)
}

const (
	// DefaultBytes is the size of a cache whose user names none.
	DefaultBytes = 2 << 30
	// maxWait bounds a reader's wait for a load, its own or another's.
	maxWait = time.Minute
)

// Cache is safe for concurrent use.
type Cache struct {
	source Source
	bytes  int64
	held   atomic.Pointer[contents]

	// A tenant loads one old revision at a time, and all of them a few, so that
	// nobody's questions about the past keep others from the present.
	pastByTenant turns.Table[string]
	pastLoads    *semaphore.Weighted

	subscribers subscribers
}

// contents are all that a Cache holds. They are replaced as a whole, so a load that
// was under way ends in contents that nobody reads any more.
type contents struct {
	*Cache
	continuity layer.Continuity
	baselines  *slots[layer.Baseline]
	overlays   *slots[*layer.Overlay]
	derived    *derivedCache
}

// MaxPastLoads is how many old revisions a cache asks its Source for at once.
const MaxPastLoads = 2

// New gives half of the bytes to baselines, a quarter to overlays and a quarter to what is derived from them.
func New(source Source, bytes int64) *Cache {
	c := &Cache{source: source, bytes: bytes, pastLoads: semaphore.NewWeighted(MaxPastLoads)}
	c.Reset(layer.Continuity{CheckedSince: math.MaxInt64})
	return c
}

// Reset drops everything, and says what is known of the source's history from now on.
func (c *Cache) Reset(continuity layer.Continuity) {
	c.held.Store(&contents{
		Cache:      c,
		continuity: continuity,
		baselines:  newSlots[layer.Baseline](c.bytes / 2),
		overlays:   newSlots[*layer.Overlay](c.bytes / 4),
		derived:    newDerivedCache(c.bytes / 4),
	})
	c.subscribers.tell(resetKey)
}

// Changed makes the next reader load a layer anew, unless the version is here already.
func (c *Cache) Changed(key layer.Key, stamp layer.Stamp) {
	if key.Tenant == "" {
		c.held.Load().baselines.markStale(key, stamp)
	} else {
		c.held.Load().overlays.markStale(key, stamp)
	}
	c.subscribers.tell(key)
}

// Tidy lets evicted values go. Call it a few times a second.
func (c *Cache) Tidy() {
	held := c.held.Load()
	held.baselines.shortcuts.clear()
	held.overlays.shortcuts.clear()
	held.derived.shortcuts.clear()
}

// atLeast accepts a version and any later one.
func atLeast(version int64) func(layer.Stamp) bool {
	return func(s layer.Stamp) bool { return s.Version >= version }
}

// current gives v the current layers. They are loaded if those in memory are stale,
// or older than a revision, which another node may have given out a moment ago.
func (c *contents) current(ctx context.Context, v *layer.View, key layer.Key, least layer.Revision) (err error) {
	v.Own = layer.NoOverlay
	if l := c.baselines.fresh(layer.Key{Set: key.Set}, layer.HashOf(key.Set)); l != nil && l.stamp.Version >= least.Version {
		v.Baseline = l.value
	} else {
		v.Baseline, err = c.baseline(ctx, key.Set, atLeast(least.Version))
	}
	if err != nil || key.Tenant == "" || !v.Exists() {
		return err
	}
	// A set that tenants may not change can still have had another policy at an old revision.
	if v.Set.OverridePolicy == reftype.PolicyNone && least.Tenant == 0 {
		return nil
	}
	key.Set = v.Set.Key
	if l := c.overlays.fresh(key, v.ID+layer.HashOf(key.Tenant)); l != nil && l.stamp.Version >= least.Tenant {
		v.Own = l.value
		return nil
	}
	v.Own, err = c.overlay(ctx, key, atLeast(least.Tenant))
	return err
}

func (c *contents) baseline(ctx context.Context, set string, enough func(layer.Stamp) bool) (layer.Baseline, error) {
	if !rules.ValidKey(set) {
		return layer.NoBaseline, nil
	}
	key := layer.Key{Set: strings.Clone(set)} // it may be a slice of a large request
	return c.baselines.get(ctx, key, enough, func(ctx context.Context, last *loaded[layer.Baseline]) (loaded[layer.Baseline], error) {
		known := layer.NoBaseline
		if last != nil {
			known = last.value
		}
		b, err := c.source.Baseline(ctx, key.Set, known)
		if err != nil {
			return loaded[layer.Baseline]{}, err
		}
		return loaded[layer.Baseline]{value: b, stamp: b.Stamp, bytes: b.Size()}, nil
	})
}

func (c *contents) overlay(ctx context.Context, of layer.Key, enough func(layer.Stamp) bool) (*layer.Overlay, error) {
	if err := rules.CheckTenant(of.Tenant); err != nil || !rules.ValidKey(of.Set) {
		return layer.NoOverlay, err
	}
	key := layer.Key{Set: of.Set, Tenant: strings.Clone(of.Tenant)}
	return c.overlays.get(ctx, key, enough, func(ctx context.Context, last *loaded[*layer.Overlay]) (loaded[*layer.Overlay], error) {
		var known *layer.Overlay
		if last != nil {
			known = last.value
		}
		o, err := c.source.Overlay(ctx, key, known)
		if err != nil {
			return loaded[*layer.Overlay]{}, err
		}
		return loaded[*layer.Overlay]{value: o, stamp: o.Stamp, bytes: o.Size() + len(key.Tenant)}, nil
	})
}
