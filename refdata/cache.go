package refdata

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// cache is the source of a Service: the layers in use, read on demand and
// marked stale by this node's writes and by polling for the others'.
type cache struct {
	// pool is the cache's own. A reader inside a transaction must never wait for
	// a second connection from the host's pool, nor the poll behind handlers.
	pool      *pgxpool.Pool
	baselines *slots[baseline]
	overlays  *slots[*overlay]
	derived   *derivedCache
	poller    *poller
	observe   func(Operation, time.Duration, error)
}

func (c *cache) markBelow(key layerKey, version int64) {
	if key.tenant == "" {
		c.baselines.markBelow(key, version)
	} else {
		c.overlays.markBelow(key, version)
	}
}

func (c *cache) clear() {
	c.baselines.clear()
	c.overlays.clear()
	c.derived.InvalidateAll()
}

func (c *cache) present(ctx context.Context, tenant, set string) (baseline, *overlay, error) {
	if err := c.poller.vouch(ctx); err != nil {
		return noBaseline, nil, err
	}
	base, err := c.baseline(ctx, set)
	if err != nil || tenant == "" || !base.exists() || base.set.OverridePolicy == PolicyNone {
		return base, noOverlay, err
	}
	key := layerKey{base.set.Key, tenant}
	if r := c.overlays.fresh(key, base.id+hashOf(tenant)); r != nil {
		return base, r.value, nil
	}
	own, err := c.readOverlay(ctx, key)
	return base, own, err
}

func (c *cache) baseline(ctx context.Context, key string) (baseline, error) {
	if r := c.baselines.fresh(layerKey{set: key}, hashOf(key)); r != nil {
		return r.value, nil
	}
	return c.readBaseline(ctx, key)
}

func (c *cache) readBaseline(ctx context.Context, key string) (baseline, error) {
	if !validKey(key) {
		return noBaseline, nil
	}
	own := strings.Clone(key)
	return c.baselines.refresh(ctx, layerKey{set: own}, func(last *reading[baseline]) (reading[baseline], error) {
		b := noBaseline
		if last != nil {
			b = last.value
		}
		err := c.read(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			b, err = catchUp(ctx, tx, own, b)
			return err
		})
		if err != nil {
			return reading[baseline]{}, err
		}
		return reading[baseline]{value: b, version: b.set.Version, bytes: b.size()}, nil
	})
}

func (c *cache) readOverlay(ctx context.Context, key layerKey) (*overlay, error) {
	if err := checkTenant(key.tenant); err != nil {
		return nil, err
	}
	own := layerKey{key.set, strings.Clone(key.tenant)}
	return c.overlays.refresh(ctx, own, func(*reading[*overlay]) (reading[*overlay], error) {
		o := noOverlay
		err := c.read(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			o, err = loadOverlay(ctx, tx, own.tenant, own.set)
			return err
		})
		return reading[*overlay]{value: o, version: o.revision, bytes: o.size() + len(own.tenant)}, err
	})
}

// loadTimeout ends a read from a server that has gone silent.
const loadTimeout = time.Minute

// read runs fn on one snapshot of committed data.
func (c *cache) read(ctx context.Context, fn func(context.Context, pgx.Tx) error) error {
	start := time.Now()
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	err := translate(pgx.BeginTxFunc(ctx, c.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error { return fn(ctx, tx) }))
	c.observe(OperationLoad, time.Since(start), err)
	return err
}
