package idempotency

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"
)

// Defaults for the zero fields of a [Config].
const (
	DefaultTTL              = 24 * time.Hour
	DefaultLease            = 10 * time.Second
	DefaultWait             = 10 * time.Second
	DefaultLinger           = 2 * time.Minute
	DefaultMaxRequestBytes  = 1 << 20
	DefaultMaxResponseBytes = 1 << 20
)

// NoWait as [Config.Wait] refuses a duplicate in flight at once.
const NoWait time.Duration = -1

// Config configures an [Engine]. Only Scope is required.
type Config struct {
	// Scope names the caller to whom a request's key belongs, so that nobody is shown
	// another's response. Return a stable identity (tenant and user, not a token) that outer
	// middleware has authorized; [BuildDeterministicKey] joins several parts safely.
	// An empty scope refuses the request. Use [SingleCaller] if there is only one caller.
	Scope func(*http.Request) string

	// Key finds a key that is not in the Idempotency-Key header, such as a form field.
	// It may read the body, which the handler still gets whole. Empty means no key.
	Key func(*http.Request) string

	// TTL is how long a result is replayed.
	TTL time.Duration
	// Lease is how long a key stays claimed after its process dies, in stores that have
	// leases. It is renewed for as long as the work runs.
	Lease time.Duration
	// Wait is how long a duplicate waits for the first request before it is refused as [InFlight].
	Wait time.Duration
	// Linger is how long a handler in a transaction may go on once its client has hung up.
	// Then its context ends, unless a retry has reached this engine meanwhile.
	Linger time.Duration

	// MaxRequestBytes is the largest request body accepted.
	MaxRequestBytes int64
	// MaxResponseBytes is the largest response body kept. A larger one is still sent,
	// and a retry is refused as [NotReplayable].
	MaxResponseBytes int64
	// TempDir holds bodies that are too large for memory. The default is [os.TempDir].
	TempDir string

	// FailOpen runs the work unprotected when the store fails, instead of refusing it as
	// [Unavailable]. A retry can then repeat the effect.
	FailOpen bool

	// WriteError writes a refusal; the default is [WriteProblem].
	// The Retry-After header is already set where it applies.
	WriteError func(http.ResponseWriter, *http.Request, *Error)
	// Observe is called once for each guarded request or call, on its goroutine.
	Observe func(Event)
	// Logger gets the store's failures. The default is [slog.Default].
	Logger *slog.Logger
}

// SingleCaller is the [Config.Scope] of a service in which every client may see every
// other's responses, and of an Engine that is used only with [Do].
func SingleCaller(*http.Request) string { return "*" }

func (c Config) withDefaults() Config {
	c.TTL = cmp.Or(c.TTL, DefaultTTL)
	c.Lease = cmp.Or(c.Lease, DefaultLease)
	c.Wait = cmp.Or(c.Wait, DefaultWait)
	c.Linger = cmp.Or(c.Linger, DefaultLinger)
	c.MaxRequestBytes = cmp.Or(c.MaxRequestBytes, DefaultMaxRequestBytes)
	c.MaxResponseBytes = cmp.Or(c.MaxResponseBytes, DefaultMaxResponseBytes)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.WriteError == nil {
		c.WriteError = WriteProblem
	}
	return c
}

func (c Config) validate() error {
	switch {
	case c.Scope == nil:
		return errors.New("idempotency: Config.Scope is nil, want a function that names the caller, or SingleCaller")
	case c.TTL < time.Millisecond:
		return fmt.Errorf("idempotency: Config.TTL is %s, want at least 1ms", c.TTL)
	case c.Lease < time.Millisecond:
		return fmt.Errorf("idempotency: Config.Lease is %s, want at least 1ms", c.Lease)
	case c.Wait < 0 && c.Wait != NoWait:
		return fmt.Errorf("idempotency: Config.Wait is %s, want a positive duration or NoWait", c.Wait)
	case c.Linger < 0:
		return fmt.Errorf("idempotency: Config.Linger is %s, want a positive duration", c.Linger)
	case c.MaxRequestBytes < 0:
		return fmt.Errorf("idempotency: Config.MaxRequestBytes is %d, want a positive size", c.MaxRequestBytes)
	case c.MaxResponseBytes < 0:
		return fmt.Errorf("idempotency: Config.MaxResponseBytes is %d, want a positive size", c.MaxResponseBytes)
	}
	return nil
}

// An Outcome is how a request ended: one of the constants, or the [Kind] of its refusal.
// The set is small and fixed, so it can label a metric.
type Outcome string

// The outcomes other than refusals.
const (
	Executed    Outcome = "executed"    // the work succeeded and is recorded
	Replayed    Outcome = "replayed"    // an earlier result was returned
	Failed      Outcome = "failed"      // the work failed or panicked; the key is free, unless it called Keep
	Unprotected Outcome = "unprotected" // the work succeeded with no record: a retry would repeat it
)

// An Event describes a finished request to [Config.Observe].
type Event struct {
	Outcome Outcome
	// Waited is the time spent waiting for another request with the same key.
	Waited time.Duration
	// Err is the refusal, or the store's failure.
	Err error
}
