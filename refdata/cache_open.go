package refdata

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const loadConnections = 3

func openCache(ctx context.Context, host *pgxpool.Pool, config Config) (*cache, error) {
	c := &cache{
		baselines: newSlots[baseline](config.CacheBytes / 2),
		overlays:  newSlots[*overlay](config.CacheBytes / 4),
		derived:   newDerivedCache(config.CacheBytes / 4),
		observe:   config.Observe,
	}
	c.poller = &poller{cache: c, maxStale: config.MaxStaleness, logger: config.Logger, epoch: time.Now(), turn: make(chan struct{}, 1)}
	var err error
	if c.pool, err = poolLike(ctx, host, loadConnections); err != nil {
		return nil, err
	}
	if c.poller.pool, err = poolLike(ctx, host, 1); err != nil {
		c.pool.Close()
		return nil, err
	}
	// Entering a tenant shows now, not on first use, whether this role can be bound.
	err = sendAs(ctx, c.poller.pool, "", func(b *pgx.Batch) { queueWatermark(b, &c.poller.settled, new(int64)) })
	if err != nil {
		c.closePools()
		const noSchema, noFunction = "3F000", "42883"
		if reply, ok := errors.AsType[*pgconn.PgError](err); ok && (reply.Code == noSchema || reply.Code == noFunction) {
			return nil, fmt.Errorf("the database has no reference-data tables; run the migrations first: %w", err)
		}
		return nil, err
	}
	return c, nil
}

func poolLike(ctx context.Context, host *pgxpool.Pool, size int32) (*pgxpool.Pool, error) {
	config := host.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

func (c *cache) closePools() {
	c.pool.Close()
	c.poller.pool.Close()
}
