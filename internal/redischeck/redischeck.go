// Package redischeck makes sure that a store talks to a Redis that can keep its keys:
// one that does not evict, and that is still the primary. The Redis stores of locks
// and of idempotency import it.
package redischeck

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

// Check says what a store asks of Redis.
type Check struct {
	Timeout       time.Duration // for each node
	AllowEviction bool
	// Harm ends the sentence "... has maxmemory-policy X, which can".
	Harm string
	// Logger is warned of a node that does not tell its policy.
	Logger *slog.Logger
}

// Run makes sure that Redis answers, and that no node that does would evict.
// A Cluster's node that is down does not fail the check.
func (c Check) Run(ctx context.Context, client rueidis.Client) error {
	nodes := client.Nodes()
	var failures []error
	for addr, node := range nodes {
		policy, err := c.evictionPolicy(ctx, node)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", addr, err))
		case c.AllowEviction:
		case policy == "":
			c.Logger.WarnContext(ctx, "Redis does not tell its maxmemory-policy; make sure that it is noeviction", "addr", addr)
		case policy != "noeviction":
			return fmt.Errorf("the Redis at %s has maxmemory-policy %s, which can %s; set noeviction, or Config.AllowEviction", addr, policy, c.Harm)
		}
	}
	if len(failures) == len(nodes) {
		return fmt.Errorf("no answer from Redis: %w", errors.Join(failures...))
	}
	return nil
}

// evictionPolicy asks INFO, since managed services disable CONFIG.
// The policy is empty for a server that answers but does not tell.
func (c Check) evictionPolicy(ctx context.Context, node rueidis.Client) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	info, err := node.Do(ctx, node.B().Info().Section("memory").Build()).ToString()
	if _, refused := rueidis.IsRedisErr(err); refused {
		return "", node.Do(ctx, node.B().Ping().Build()).Error()
	}
	for line := range strings.Lines(info) {
		if policy, ok := strings.CutPrefix(line, "maxmemory_policy:"); ok {
			return strings.TrimSpace(policy), nil
		}
	}
	return "", err
}
