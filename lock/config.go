package lock

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"time"
)

// Config configures a [Locker]. The zero value is usable.
type Config struct {
	// Owner is the default of Request.Owner. Its own default is "host:pid".
	Owner string
	// TTL is the default of Request.TTL. Its own default is DefaultTTL.
	TTL time.Duration
	// StrictOrder gives every waiter a place of its own in the store's queue.
	// A contended key then changes hands several times more slowly.
	StrictOrder bool
	// Observe is told of every Event, for metrics. It must be quick, and safe
	// for concurrent use.
	Observe func(Event)
	// Logger hears of failures that no caller is told of. The default is slog.Default().
	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	if c.Owner == "" {
		host, _ := os.Hostname() // the pid alone still says something
		c.Owner = fmt.Sprintf("%.200s:%d", host, os.Getpid())
	}
	c.TTL = cmp.Or(c.TTL, DefaultTTL)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) validate() error {
	return cmp.Or(checkName("Config.Owner", c.Owner, MaxNameLength), checkTTL("Config.TTL", c.TTL))
}

// Event is the end of an attempt to acquire, or of a lease.
type Event struct {
	Outcome   Outcome
	Namespace string
	// Duration is how long the attempt waited, or the lease was held.
	Duration time.Duration
}

// Outcome says how it ended. Its few values suit a metric's label.
type Outcome string

// An attempt ends as one of the first three outcomes, and a lease as one of the rest.
const (
	Acquired    Outcome = "acquired"
	NotAcquired Outcome = "not_acquired"
	Unavailable Outcome = "unavailable"
	Released    Outcome = "released"
	Detached    Outcome = "detached"
	Expired     Outcome = "expired" // a lease that does not renew ran out
	Lost        Outcome = "lost"
)
