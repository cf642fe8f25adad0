package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/redis/rueidis"
)

type redisSettings struct {
	CacheEnabled       bool   `setting:"CACHE_ENABLED" help:"Use Redis for replays and locks."`
	RedisHost          string `setting:"REDIS_HOST" default:"localhost" help:"Its host."`
	RedisPort          string `setting:"REDIS_PORT" default:"6379" help:"Its port."`
	RedisPassword      string `setting:"REDIS_PASSWORD" placeholder:"TEXT" help:"Its password."`
	RedisURL           string `setting:"REDIS_URL" placeholder:"URL" help:"In place of host and port; also for TLS, Sentinel and Cluster."`
	SentinelPassword   string `name:"redis-sentinel-password" setting:"REDIS_SENTINEL_PASSWORD" placeholder:"TEXT" help:"The Sentinels' own password."`
	RedisAllowEviction bool   `setting:"REDIS_ALLOW_EVICTION" help:"Accept a Redis that evicts keys, and may so drop a held lock."`
}

func (s redisSettings) options() (rueidis.ClientOption, error) {
	if s.RedisURL == "" {
		if _, err := strconv.ParseUint(s.RedisPort, 10, 16); err != nil {
			return rueidis.ClientOption{}, errors.New("REDIS_PORT is not a port number")
		}
		return rueidis.ClientOption{InitAddress: []string{net.JoinHostPort(s.RedisHost, s.RedisPort)}}, nil
	}
	options, err := rueidis.ParseURL(s.RedisURL)
	// The library's error quotes the URL, password and all.
	if err != nil || splitsPassword(s.RedisURL) {
		return options, errors.New("REDIS_URL cannot be read: write redis://user:password@host:port/0, with special characters percent-encoded")
	}
	options.Sentinel.TLSConfig = options.TLSConfig
	options.Sentinel.Password = s.SentinelPassword
	options.Sentinel.TopologyRefreshInterval = 5 * time.Second // in case the news of a failover is missed
	return options, nil
}

// connect returns nil unless CACHE_ENABLED is true.
func (s redisSettings) connect(p *program) (rueidis.Client, error) {
	if !s.CacheEnabled {
		return nil, nil
	}
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	options.Password = cmp.Or(options.Password, s.RedisPassword)
	options.DisableCache = true // nothing here reads through the client's own cache
	client, err := rueidis.NewClient(options)
	if err != nil {
		return nil, fmt.Errorf("CACHE_ENABLED is true, but Redis at %s cannot be used: %w", strings.Join(options.InitAddress, ", "), err)
	}
	p.onExit(func() error { client.Close(); return nil })
	return client, nil
}
