package redisstore

import (
	"context"
	"encoding/hex"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/redis/rueidis"

	"github.com/acuan/acuan/idempotency"
)

const (
	generationBytes = 8
	scanCount       = 1000
	scanTimeout     = 10 * time.Second
	purgeRetry      = 5 * time.Second
)

// A generation is the copies that the cache may replay: those under one prefix, until a time.
type generation struct {
	prefix     string
	validUntil time.Time
	stopPurge  context.CancelFunc
}

// currentPrefix reports false while the store behind has not confirmed that it still has its records.
func (c *Cache) currentPrefix() (string, bool) {
	if !c.followsGenerations.Load() {
		return c.programPrefix, true
	}
	current := c.generation.Load()
	if current == nil || time.Now().After(current.validUntil) {
		return "", false
	}
	return current.prefix, true
}

// follow does nothing after its first call.
func (c *Cache) follow(source idempotency.GenerationSource) {
	if !c.followsGenerations.Swap(true) {
		source.WatchGeneration(c.confirm)
	}
}

// confirm is what the store behind calls. A new generation has keys of its own, so older
// copies are out of reach at once, and can be deleted at leisure.
func (c *Cache) confirm(ctx context.Context, confirmed idempotency.Generation) {
	next := &generation{
		prefix:     c.config.Prefix + hex.EncodeToString(confirmed.ID[:generationBytes]) + "/",
		validUntil: confirmed.ValidUntil,
	}
	last := c.generation.Load()
	if last != nil && last.prefix == next.prefix {
		next.stopPurge = last.stopPurge
		c.generation.Store(next)
		return
	}
	if last != nil {
		last.stopPurge()
		c.config.Logger.Info("redisstore: the store behind the cache has restarted, been restored or erased records; dropping the copies")
	}
	ctx, next.stopPurge = context.WithCancel(ctx)
	c.generation.Store(next)
	go c.purge(ctx, next.prefix)
}

// purge deletes the copies of other generations, which may hold what has been erased.
// A node does it when it starts too, since no node may have been running at the time.
func (c *Cache) purge(ctx context.Context, keep string) {
	// A copy that is on its way to Redis arrives within the timeout.
	for pause := min(c.config.Timeout, time.Second); ; pause = purgeRetry {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		var err error
		for _, node := range c.client.Nodes() {
			err = errors.Join(err, c.purgeNode(ctx, node, keep))
		}
		if err == nil {
			return
		}
	}
}

func (c *Cache) purgeNode(ctx context.Context, node rueidis.Client, keep string) error {
	pattern := globSpecial.ReplaceAllString(c.config.Prefix, `\$0`) + "*"
	for cursor, first := uint64(0), true; first || cursor != 0; first = false {
		bounded, cancel := context.WithTimeout(ctx, scanTimeout)
		page, err := node.Do(bounded, node.B().Scan().Cursor(cursor).Match(pattern).Count(scanCount).Build()).AsScanEntry()
		if err == nil {
			err = c.deleteCopies(bounded, page.Elements, keep)
		}
		cancel()
		if err != nil {
			return err
		}
		cursor = page.Cursor
	}
	return nil
}

var (
	globSpecial = regexp.MustCompile(`[*?\[\]\\]`)
	copyName    = regexp.MustCompile(`^[0-9a-f]{16}/[0-9a-f]{32}$`)
	// A key without a generation is a copy by the first release, or a Store's only record.
	// Under the cache's default prefix it can only be the former.
	plainName = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

// deleteCopies goes by the whole form of a key, since this prefix may begin a longer one.
func (c *Cache) deleteCopies(ctx context.Context, keys []string, keep string) error {
	var deletions rueidis.Commands
	for _, key := range keys {
		name := strings.TrimPrefix(key, c.config.Prefix)
		isCopy := copyName.MatchString(name) || (plainName.MatchString(name) && strings.HasPrefix(key, DefaultCachePrefix))
		if isCopy && !strings.HasPrefix(key, keep) {
			deletions = append(deletions, c.client.B().Unlink().Key(key).Build())
		}
	}
	for _, reply := range c.client.DoMulti(ctx, deletions...) {
		if err := reply.Error(); err != nil {
			return err
		}
	}
	return nil
}
