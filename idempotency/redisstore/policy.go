package redisstore

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/rueidis"
)

// checkServers makes sure that Redis answers, and that no node that does would evict.
// A Cluster's node that is down does not stop the start.
func checkServers(ctx context.Context, client rueidis.Client, cfg Config) error {
	nodes := client.Nodes()
	var failures []error
	for addr, node := range nodes {
		policy, err := evictionPolicy(ctx, node, cfg)
		switch {
		case err != nil:
			failures = append(failures, fmt.Errorf("%s: %w", addr, err))
		case cfg.AllowEviction:
		case policy == "":
			cfg.Logger.WarnContext(ctx, "redisstore: Redis does not tell its maxmemory-policy; make sure that it is noeviction", "addr", addr)
		case policy != "noeviction":
			return fmt.Errorf("redisstore: Redis at %s has maxmemory-policy %s, which can drop a record and let its effect repeat; set noeviction, or Config.AllowEviction", addr, policy)
		}
	}
	if len(failures) == len(nodes) {
		return fmt.Errorf("redisstore: Redis does not answer: %w", errors.Join(failures...))
	}
	return nil
}

// evictionPolicy asks INFO, since managed services disable CONFIG.
// The policy is empty for a server that answers but does not tell.
func evictionPolicy(ctx context.Context, node rueidis.Client, cfg Config) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cfg.Timeout)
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
