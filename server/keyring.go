package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/acuan/acuan/internal/pgpool"
	"github.com/acuan/acuan/refdata/access"
)

const (
	pollInterval = 500 * time.Millisecond
	pollTimeout  = 3 * time.Second
	// pollPause is the least time between polls, however many callers ask for one.
	pollPause = 20 * time.Millisecond
	// freshFor is how old the last poll may be while PostgreSQL is reachable. By then
	// a poll of a silent server has failed, so no request has to wait for one.
	freshFor = pollInterval + pollTimeout + 500*time.Millisecond
)

var errClosed = errors.New("the server is closed")

// keyring holds every unexpired credential in memory and polls for changes. An
// unknown secret only brings the next poll forward, so a flood of them costs
// no memory and a bounded number of queries, and cannot crowd out a new token.
type keyring struct {
	pool        *pgxpool.Pool // one connection, so that it never waits behind requests
	maxStale    time.Duration
	logger      *slog.Logger
	hurry       chan struct{}
	close       func()
	revocations atomic.Pointer[revocationWatch]

	// Only the polling goroutine uses these.
	stored   storedState
	reloaded time.Time

	mu          sync.RWMutex
	credentials map[digest]credential // only the polling goroutine changes it
	polled      time.Time             // when the last good poll began
	failure     error                 // of the last poll
	next        *poll                 // the poll that has yet to begin
}

type poll struct {
	done chan struct{}
	err  error
}

func newPoll() *poll { return &poll{done: make(chan struct{})} }

func openKeyring(ctx context.Context, config Config) (*keyring, error) {
	pool, err := pgpool.Clone(ctx, config.Pool, 1)
	if err != nil {
		return nil, err
	}
	k := &keyring{pool: pool, maxStale: config.Refdata.MaxStaleness, logger: config.Logger, hurry: make(chan struct{}, 1), next: newPoll()}
	k.announceRevocation()
	if err := k.load(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("read the tokens: %w", err)
	}
	polling, stop := context.WithCancel(context.WithoutCancel(ctx))
	var done sync.WaitGroup
	done.Go(func() { k.run(polling) })
	k.close = func() {
		stop()
		done.Wait()
		pool.Close()
		k.announceRevocation()
	}
	return k, nil
}

// A revocationWatch ends when a credential does.
type revocationWatch struct {
	context.Context
	end func()
}

// untilRevocation returns a context that ends when any credential is next revoked.
func (k *keyring) untilRevocation() context.Context { return k.revocations.Load().Context }

func (k *keyring) announceRevocation() {
	ctx, end := context.WithCancel(context.Background())
	if old := k.revocations.Swap(&revocationWatch{Context: ctx, end: end}); old != nil {
		old.end()
	}
}

// lookup returns the credential of a secret of the given kind.
func (k *keyring) lookup(ctx context.Context, kind kind, secret string) (credential, error) {
	if !kind.issued(secret) {
		return credential{}, access.ErrUnauthenticated
	}
	hash := digestOf(secret)
	c, known, current := k.peek(hash)
	if !known || !current {
		err := k.refresh(ctx)
		c, known, current = k.peek(hash)
		if err != nil && (!known || !current) {
			return credential{}, fmt.Errorf("the token cannot be checked: %w", err)
		}
	}
	if !known {
		return credential{}, access.ErrUnauthenticated
	}
	return c, nil
}

// peek answers from memory, and says whether memory may be trusted.
func (k *keyring) peek(hash digest) (c credential, known, current bool) {
	now := time.Now()
	k.mu.RLock()
	defer k.mu.RUnlock()
	c, known = k.credentials[hash]
	known = known && c.inForce(now)
	if known && c.parent != nil {
		token, exists := k.credentials[digest(c.parent)]
		known = exists && token.inForce(now)
	}
	limit := freshFor
	if k.failure != nil {
		limit = k.maxStale + pollInterval
	}
	return c, known, now.Sub(k.polled) < limit
}

// refresh waits for a poll that begins after the call.
func (k *keyring) refresh(ctx context.Context) error {
	k.mu.RLock()
	next := k.next
	k.mu.RUnlock()
	select {
	case k.hurry <- struct{}{}:
	default:
	}
	select {
	case <-next.done:
		return next.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (k *keyring) run(ctx context.Context) {
	for {
		select {
		case <-k.hurry:
		case <-time.After(pollInterval - pollPause):
		case <-ctx.Done():
			k.mu.Lock()
			k.polled = time.Time{}
			k.next.err = errClosed
			close(k.next.done)
			k.mu.Unlock()
			return
		}
		k.mu.Lock()
		this := k.next
		k.next = newPoll()
		k.mu.Unlock()

		bounded, cancel := context.WithTimeout(ctx, pollTimeout)
		this.err = k.load(bounded)
		cancel()

		k.mu.Lock()
		wasFailing := k.failure != nil
		k.failure = this.err
		k.mu.Unlock()
		if this.err != nil && !wasFailing && ctx.Err() == nil {
			k.logger.WarnContext(ctx, "the node is not ready: it cannot read the tokens", "error", this.err)
		}
		close(this.done)
		time.Sleep(pollPause)
	}
}
