package cache

import (
	"context"
	"strings"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/rules"
)

// past reports false if there is no such revision.
func (c *Cache) past(ctx context.Context, tenant, set string, at layer.Revision) (layer.Baseline, *layer.Overlay, bool, error) {
	base, own, err := c.present(ctx, tenant, set)
	if err == nil && (base.Set.Version < at.Version || own.Revision < at.Tenant) {
		// Another node may have given the revision out a moment ago.
		c.Changed(layer.Key{Set: set}, at.Version)
		c.Changed(layer.Key{Set: set, Tenant: tenant}, at.Tenant)
		base, own, err = c.present(ctx, tenant, set)
	}
	if err != nil || !base.Exists() {
		return base, own, true, err
	}
	if base.Set.Version < at.Version || own.Revision < at.Tenant {
		return base, own, false, nil
	}
	if base, err = c.pastBaseline(ctx, base, at.Version); err != nil {
		return base, own, false, err
	}
	if at.Tenant == 0 {
		own = layer.NoOverlay
	} else if at.Tenant != own.Revision {
		own, err = c.pastOverlay(ctx, layer.Key{Set: base.Set.Key, Tenant: tenant}, own, at.Tenant)
	}
	return base, own, true, err
}

// pastBaseline caches only what differs from the current table, under that
// table's id, so an old version keeps no retired table alive.
func (c *Cache) pastBaseline(ctx context.Context, current layer.Baseline, version int64) (layer.Baseline, error) {
	if version == current.Set.Version {
		return current, nil
	}
	key := DerivedKey{Kind: "past baseline", Table: current.ID, Number: version}
	then := current.LastPast.Load()
	if then == nil || then.Set.Version != version {
		var err error
		then, err = loadOnce(ctx, c, key, func(ctx context.Context) (*layer.Baseline, int, error) {
			b, err := c.source.PastBaseline(ctx, current, version)
			switch {
			case err != nil:
				return nil, 0, err
			case b.Table == current.Table:
				return &layer.Baseline{Edition: b.Edition}, b.Edition.Size(), nil
			}
			return &b, b.Size(), nil
		})
		if err != nil {
			return layer.NoBaseline, err
		}
		current.LastPast.Store(then)
	}
	if then.Table == nil {
		return layer.Baseline{Table: current.Table, Edition: then.Edition}, nil
	}
	return *then, nil
}

func (c *Cache) pastOverlay(ctx context.Context, of layer.Key, current *layer.Overlay, revision int64) (*layer.Overlay, error) {
	if then := current.LastPast.Load(); then != nil && then.Revision == revision {
		return then, nil
	}
	key := DerivedKey{Kind: "past overlay", Name: of.Set, Tenant: strings.Clone(of.Tenant), Number: revision}
	then, err := loadOnce(ctx, c, key, func(ctx context.Context) (*layer.Overlay, int, error) {
		o, err := c.source.PastOverlay(ctx, of, revision)
		if err != nil {
			return nil, 0, err
		}
		return o, o.Size(), nil
	})
	if err == nil {
		current.LastPast.Store(then)
	}
	return then, err
}

// finalAfter is the age at which an instant is taken to have no write still on
// its way to a commit.
const finalAfter = time.Minute

func (c *Cache) revisionAt(ctx context.Context, tenant, set string, knownAt time.Time) (layer.Revision, error) {
	if err := rules.CheckTenant(tenant); err != nil || !rules.ValidKey(set) {
		return layer.Revision{}, err
	}
	// Times are given out in milliseconds and kept in microseconds; one that was
	// given out must include the change that it dates.
	if knownAt.Equal(knownAt.Truncate(time.Millisecond)) {
		knownAt = knownAt.Add(time.Millisecond - time.Microsecond)
	}
	of := layer.Key{Set: strings.Clone(set), Tenant: strings.Clone(tenant)}
	if time.Since(knownAt) < finalAfter {
		return c.source.RevisionAt(ctx, of, knownAt)
	}
	key := DerivedKey{Kind: "revision at", Name: of.Set, Tenant: of.Tenant, Number: knownAt.UnixMicro()}
	return loadOnce(ctx, c, key, func(ctx context.Context) (layer.Revision, int, error) {
		then, err := c.source.RevisionAt(ctx, of, knownAt)
		return then, 0, err
	})
}
