package refdata

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

func (c *cache) past(ctx context.Context, tenant, set string, at revision) (baseline, *overlay, bool, error) {
	base, own, err := c.present(ctx, tenant, set)
	if err == nil && (base.set.Version < at.version || own.revision < at.tenant) {
		// Another node may have given the revision out a moment ago.
		c.markBelow(layerKey{set: set}, at.version)
		c.markBelow(layerKey{set, tenant}, at.tenant)
		base, own, err = c.present(ctx, tenant, set)
	}
	if err != nil || !base.exists() {
		return base, own, true, err
	}
	if base.set.Version < at.version || own.revision < at.tenant {
		return base, own, false, nil
	}
	if base, err = c.pastBaseline(ctx, base, at.version); err != nil {
		return base, own, false, err
	}
	if at.tenant == 0 {
		own = noOverlay
	} else if at.tenant != own.revision {
		own, err = c.pastOverlay(ctx, layerKey{base.set.Key, tenant}, own, at.tenant)
	}
	return base, own, true, err
}

// pastBaseline caches only what differs from the current table, under that
// table's id, so an old version keeps no retired table alive.
func (c *cache) pastBaseline(ctx context.Context, current baseline, version int64) (baseline, error) {
	if version == current.set.Version {
		return current, nil
	}
	key := derivedKey{kind: derivedBaseline, table: current.id, number: version}
	then := current.lastPast.Load()
	if then == nil || then.set.Version != version {
		var err error
		then, err = loadOnce(ctx, c, key, func(ctx context.Context, tx pgx.Tx) (*baseline, int, error) {
			b, err := rewind(ctx, tx, current, version)
			switch {
			case err != nil:
				return nil, 0, err
			case b.table == current.table:
				return &baseline{edition: b.edition}, b.edition.size(), nil
			}
			return &b, b.size(), nil
		})
		if err != nil {
			return noBaseline, err
		}
		current.lastPast.Store(then)
	}
	if then.table == nil {
		return baseline{current.table, then.edition}, nil
	}
	return *then, nil
}

func (c *cache) pastOverlay(ctx context.Context, of layerKey, current *overlay, revision int64) (*overlay, error) {
	if then := current.lastPast.Load(); then != nil && then.revision == revision {
		return then, nil
	}
	key := derivedKey{kind: derivedOverlay, name: of.set, tenant: strings.Clone(of.tenant), number: revision}
	then, err := loadOnce(ctx, c, key, func(ctx context.Context, tx pgx.Tx) (*overlay, int, error) {
		o, err := loadPastOverlay(ctx, tx, of.tenant, of.set, revision)
		return o, o.size(), err
	})
	if err == nil {
		current.lastPast.Store(then)
	}
	return then, err
}

// settledAfter is the age at which an instant is taken to have no write still on
// its way to a commit.
const settledAfter = time.Minute

func (c *cache) revisionAt(ctx context.Context, tenant, set string, knownAt time.Time) (revision, error) {
	if err := checkTenant(tenant); err != nil || !validKey(set) {
		return revision{}, err
	}
	// Times are given out in milliseconds and kept in microseconds; one that was
	// given out must include the change that it dates.
	if knownAt.Equal(knownAt.Truncate(time.Millisecond)) {
		knownAt = knownAt.Add(time.Millisecond - time.Microsecond)
	}
	if time.Since(knownAt) < settledAfter {
		then, err := loadRevisionAt(ctx, c.pool, tenant, set, knownAt)
		return then, translate(err)
	}
	key := derivedKey{kind: derivedRevision, name: strings.Clone(set), tenant: strings.Clone(tenant), number: knownAt.UnixMicro()}
	return loadOnce(ctx, c, key, func(ctx context.Context, tx pgx.Tx) (revision, int, error) {
		then, err := loadRevisionAt(ctx, tx, tenant, set, knownAt)
		return then, 0, err
	})
}

// loadOnce is derive for a read. Others may be waiting for it, so it outlives
// the context of the caller that began it.
func loadOnce[V any](ctx context.Context, c *cache, key derivedKey, load func(context.Context, pgx.Tx) (V, int, error)) (V, error) {
	return derive(context.WithoutCancel(ctx), c.derived, key, func(ctx context.Context) (value V, bytes int, err error) {
		err = c.read(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			value, bytes, err = load(ctx, tx)
			return err
		})
		return value, bytes, err
	})
}
