package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/acuan/acuan/refdata/reftype"
	"github.com/acuan/acuan/refdata/resolve"
)

// Port has every method of the server's Resolver, and gives the same answers and
// revisions. It is safe for concurrent use. One serves a whole program.
type Port struct {
	*resolve.Resolver
	source *source
	close  func()
}

var _ reftype.ReferenceDataPort = (*Port)(nil)

// New returns a Port that follows the server until Close. It fails if the server refuses
// the token, or if it cannot be reached and CacheDir has nothing recent from it.
func New(ctx context.Context, config Config) (*Port, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	s := newSource(ctx, config)
	var watching sync.WaitGroup
	p := &Port{Resolver: resolve.Over(s.cache), source: s}
	p.close = sync.OnceFunc(func() {
		s.api.close()
		watching.Wait()
		s.close()
	})
	err = s.open(ctx)
	if err == nil {
		err = p.preload(ctx, config)
	}
	if err != nil {
		p.Close()
		return nil, fmt.Errorf("remote: %w", err)
	}
	watching.Go(s.watch)
	return p, nil
}

func (p *Port) preload(ctx context.Context, config Config) error {
	tenants := append([]string{p.source.caller.Tenant}, config.PreloadTenants...)
	for _, set := range config.Preload {
		for _, tenant := range tenants {
			_, err := p.Revision(ctx, tenant, set, reftype.Options{})
			// Without the server, a program starts with what it has.
			if err != nil && (p.Status().Connected || !errors.Is(err, reftype.ErrUnavailable)) {
				return fmt.Errorf("preloading %q: %w", set, err)
			}
		}
	}
	return nil
}

// Close ends the Port's request and goroutine. Every answer is then [reftype.ErrUnavailable].
func (p *Port) Close() { p.close() }

// Status is how a Port stands with its server.
type Status struct {
	// Connected says that the last request for changes succeeded, so that changes arrive as they are made.
	Connected bool
	// Age is the time since the server last confirmed the copies. It stays under half a minute while Connected.
	Age time.Duration
	// Err says why the Port is not Connected.
	Err error
}

// Status suits a health check or a metric.
func (p *Port) Status() Status {
	err := p.source.lastFailure()
	return Status{Connected: err == nil, Age: p.source.age(), Err: err}
}
