package cache

import (
	"context"
	"time"

	"github.com/acuan/acuan/refdata/internal/layer"
	"github.com/acuan/acuan/refdata/internal/refuse"
	"github.com/acuan/acuan/refdata/internal/rules"
)

// past gives v the layers of a revision, and reports false if there are none.
func (c *contents) past(ctx context.Context, v *layer.View, key layer.Key, at layer.Revision) (found bool, err error) {
	tooOld := func() bool { return v.Set.Version < at.Version || v.Own.Stamp.Version < at.Tenant }
	err = c.current(ctx, v, key, at)
	if err == nil && tooOld() {
		err = c.current(ctx, v, key, at) // a source may give a stored copy at first, but then has to ask
	}
	if err != nil || tooOld() {
		return false, err
	}
	if at.Version != v.Set.Version {
		v.Baseline, err = c.pastBaseline(ctx, key.Tenant, v.Baseline, at.Version)
	}
	if at.Tenant == 0 {
		v.Own = layer.NoOverlay
	} else if err == nil && at.Tenant != v.Own.Stamp.Version {
		v.Own, err = c.pastOverlay(ctx, key, at.Tenant)
	}
	return true, err
}

// pastBaseline caches only what differs from the current table, under that
// table's id, so an old version keeps no retired table alive.
func (c *contents) pastBaseline(ctx context.Context, tenant string, current layer.Baseline, version int64) (layer.Baseline, error) {
	key := DerivedKey{Kind: "past baseline", Table: current.ID, Number: version}
	then, ok := kept[layer.Baseline](c, key)
	if !ok {
		var err error
		then, err = loadPast(ctx, c, tenant, key, func(ctx context.Context) (layer.Baseline, int, error) {
			b, err := c.source.PastBaseline(ctx, current, version)
			switch {
			case err != nil:
				return b, 0, err
			case b.Table == current.Table:
				return layer.Baseline{Edition: b.Edition}, b.Edition.Size(), nil
			}
			return b, b.Size(), nil
		})
		if err != nil {
			return layer.NoBaseline, err
		}
	}
	if then.Table == nil {
		then.Table = current.Table
	}
	return then, nil
}

func (c *contents) pastOverlay(ctx context.Context, of layer.Key, revision int64) (*layer.Overlay, error) {
	key := DerivedKey{Kind: "past overlay", Name: of.Set, Tenant: of.Tenant, Number: revision}
	if then, ok := kept[*layer.Overlay](c, key); ok {
		return then, nil
	}
	return loadPast(ctx, c, of.Tenant, key, func(ctx context.Context) (*layer.Overlay, int, error) {
		o, err := c.source.PastOverlay(ctx, of, revision)
		if err != nil {
			return nil, 0, err
		}
		return o, o.Size(), nil
	})
}

// loadPast is loadOnce in the turn of the tenant that asks.
func loadPast[V any](ctx context.Context, c *contents, tenant string, key DerivedKey, load func(context.Context) (V, int, error)) (none V, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	done, err := c.pastByTenant.Take(ctx, tenant)
	if err != nil {
		return none, err
	}
	defer done()
	if c.pastLoads.Acquire(ctx, 1) != nil {
		return none, refuse.Interrupted(ctx)
	}
	defer c.pastLoads.Release(1)
	return loadOnce(ctx, c, key, load)
}

// clockMargin is how far the source's clock may be behind this one. What had been
// written by an instant is kept only once that instant has passed there too.
const clockMargin = time.Minute

func (c *contents) revisionAt(ctx context.Context, of layer.Key, knownAt time.Time) (layer.Revision, error) {
	if err := rules.CheckTenant(of.Tenant); err != nil || !rules.ValidKey(of.Set) {
		return layer.Revision{}, err
	}
	if time.Since(knownAt) < clockMargin {
		return c.source.RevisionAt(ctx, of, knownAt)
	}
	key := DerivedKey{Kind: "revision at", Name: of.Set, Tenant: of.Tenant, Number: knownAt.UnixMicro()}
	return loadOnce(ctx, c, key, func(ctx context.Context) (layer.Revision, int, error) {
		then, err := c.source.RevisionAt(ctx, of, knownAt)
		return then, 0, err
	})
}
